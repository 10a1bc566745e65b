/* Counts ticks and sends the count, up to three. */
#include <iostream>

#include <dora/dora.hpp>

constexpr int64_t last_count = 3;

static void run(dora::Node &node)
{
    int64_t count = 0;
    for (const dora::Event &event : node) {
        if (!event.is_input("tick"))
            continue;
        std::cout << "count " << ++count << '\n';
        node.send("count", count);
        if (count == last_count)
            break;
    }
}

int main()
{
    try {
        dora::Node node;
        run(node);
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
