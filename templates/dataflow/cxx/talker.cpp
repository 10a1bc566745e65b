/* Sends a number on each of three ticks. */
#include <iostream>

#include <dora/dora.hpp>

int main()
{
    try {
        dora::Node node;
        int64_t number = 0;
        for (const dora::Event &event : node) {
            if (event.is_input("tick"))
                node.send("number", ++number);
            if (number == 3)
                break;
        }
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
