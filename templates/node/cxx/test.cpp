/* Sends the node two ticks, and expects the counts 1 and 2. test.yml wires it up. */
#include <chrono>
#include <iostream>
#include <optional>
#include <stdexcept>

#include <dora/dora.hpp>

static void check_tick(dora::Node &node, int64_t expected)
{
    node.send("tick");
    std::optional<dora::Event> event = node.next(std::chrono::seconds(30));
    if (!event || !event->is_input("count"))
        throw std::runtime_error("a tick got no answer");
    dora::View<const int64_t> count = event->view<int64_t>();
    if (count.size() != 1 || count[0] != expected)
        throw std::runtime_error("a count is wrong");
}

int main()
{
    try {
        dora::Node node;
        check_tick(node, 1);
        check_tick(node, 2);
        std::cout << "passed\n";
    } catch (const std::exception &error) {
        std::cerr << "failed: " << error.what() << '\n';
        return 1;
    }
}
