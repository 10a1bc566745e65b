/* Passes text on with "+cpp" and its pid behind it, and notes its life's events as the C probe
 * does. */
#include <cstdio>
#include <cstdlib>
#include <string>

#include <unistd.h>

#include <dora/dora.hpp>

class Probe
{
public:
    Probe()
    {
        note("init");
    }

    ~Probe()
    {
        note("drop");
    }

    void on_event(const dora::Event &event, dora::NodeRef node)
    {
        if (event.is_input("in"))
            node.send("out", std::string(event.text()) + "+cpp" + std::to_string(getpid()));
    }

private:
    static void note(const char *text) noexcept
    {
        const char *path = std::getenv("PROBE_LOG");
        if (std::FILE *file = path ? std::fopen(path, "a") : nullptr) {
            std::fprintf(file, "cpp %s\n", text);
            std::fclose(file);
        }
    }
};

DORA_OPERATOR(Probe)
