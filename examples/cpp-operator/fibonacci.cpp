#include <utility>

#include <dora/dora.hpp>

class Fibonacci
{
public:
    void on_event(const dora::Event &event, dora::NodeRef node)
    {
        if (!event.is_input("tick"))
            return;
        node.send("number", current_);
        current_ += std::exchange(previous_, current_);
        if (current_ > 20)
            node.stop();
    }

private:
    int previous_ = 0;
    int current_ = 1;
};

DORA_OPERATOR(Fibonacci)
