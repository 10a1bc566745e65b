/* Counts ticks and sends the count, up to three. */
#include <iostream>

#include <dora/dora.hpp>

class Counter
{
public:
    dora::OperatorStatus on_event(const dora::Event &event, dora::NodeRef node)
    {
        if (event.is_input("tick")) {
            std::cout << "count " << ++count_ << '\n';
            node.send("count", count_);
        }
        return count_ < last_count ? dora::OperatorStatus::proceed : dora::OperatorStatus::stop;
    }

private:
    static constexpr int64_t last_count = 3;

    int64_t count_ = 0;
};

DORA_OPERATOR(Counter)
