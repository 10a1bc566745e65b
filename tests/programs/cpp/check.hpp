/* Checks for the C++ test programs. A failure names its line and ends the process. */
#ifndef TESTS_CHECK_HPP
#define TESTS_CHECK_HPP

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <string_view>

#include <dora/error.hpp>

inline void check_at(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    std::fprintf(stderr, "line %d: %s\n", line, condition);
    std::abort();
}

template <class Action> bool throws(int code, std::string_view text, Action action)
{
    try {
        action();
    } catch (const dora::Error &error) {
        if (error.code() == code && std::string_view(error.what()).find(text) != text.npos)
            return true;
        std::fprintf(stderr, "threw %d: %s\n", error.code(), error.what());
    }
    return false;
}

#define CHECK(...) check_at(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define CHECK_THROWS(code, text, ...) CHECK(throws(code, text, [&] { (void)(__VA_ARGS__); }))

/* For the harness's wait_for_done. */
inline void signal_done(const std::string &name)
{
    CHECK(std::ofstream(name + ".done"));
}

struct Scenario {
    std::string_view name;
    void (*run)();
};

/* Runs the scenario that the program's argument names. */
inline int run_scenario(int argc, char **argv, std::initializer_list<Scenario> scenarios)
{
    try {
        for (const Scenario &scenario : scenarios) {
            if (argc == 2 && scenario.name == argv[1]) {
                scenario.run();
                return EXIT_SUCCESS;
            }
        }
    } catch (const std::exception &error) {
        std::fprintf(stderr, "uncaught: %s\n", error.what());
    }
    return EXIT_FAILURE;
}

#endif
