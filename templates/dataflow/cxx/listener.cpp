/* Prints each number that it gets. */
#include <iostream>

#include <dora/dora.hpp>

int main()
{
    try {
        dora::Node node;
        for (const dora::Event &event : node)
            if (event.is_input("number"))
                for (int64_t number : event.view<int64_t>())
                    std::cout << "heard " << number << '\n';
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
