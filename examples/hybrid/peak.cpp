#include <algorithm>
#include <cstdio>

#include <dora/dora.hpp>

struct Peak {
    void on_event(const dora::Event &event, dora::NodeRef)
    {
        if (!event.is_input("samples"))
            return;
        float peak = 0;
        for (float sample : event.view<float>())
            peak = std::max(peak, sample);
        std::printf("peak: %.0f\n", peak);
    }
};

DORA_OPERATOR(Peak)
