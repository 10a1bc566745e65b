#include <iostream>
#include <numeric>

#include <dora/dora.hpp>

static void report(const dora::Event &event)
{
    dora::View<const uint8_t> image = event.view<uint8_t>();
    double mean =
        std::accumulate(image.begin(), image.end(), 0.0) / static_cast<double>(image.size());
    std::cout << image.shape()[1] << 'x' << image.shape()[0] << " at "
              << event.metadata().get<int>("exposure_ms") << " ms: brightness " << mean << '\n';
}

int main()
{
    try {
        dora::Node node;
        for (const dora::Event &event : node)
            if (event.is_input("image"))
                report(event);
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
