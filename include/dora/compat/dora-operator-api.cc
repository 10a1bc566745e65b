/* Connects an operator written against "dora-operator-api.h" to the host. It is compiled with the
 * operator, whose folder must be on the include path. */
#include "operator.h"

#include <dora/compat/dora-operator-api.h>
#include <dora/operator.hpp>

namespace
{
namespace bridge
{

/* Each pair calls an optional callback if "operator.h" declares it, since the 0 that callers pass
 * fits `int` best, and otherwise does what its absence means. */

template <class Target>
auto input_closed(int, Target &target, rust::Str id, OutputSender &sender)
    -> decltype(on_input_closed(target, id, sender))
{
    return on_input_closed(target, id, sender);
}

template <class Target> DoraOnInputResult input_closed(long, Target &, rust::Str, OutputSender &)
{
    return {};
}

template <class Target>
auto stop(int, Target &target, OutputSender &sender) -> decltype(on_stop(target, sender))
{
    return on_stop(target, sender);
}

template <class Target> DoraOnInputResult stop(long, Target &, OutputSender &)
{
    return {};
}

template <class Target>
auto unreadable(int, Target &target, rust::Str id, rust::Str error, OutputSender &sender)
    -> decltype(on_input_parse_error(target, id, error, sender))
{
    return on_input_parse_error(target, id, error, sender);
}

template <class Target>
DoraOnInputResult unreadable(long, Target &, rust::Str, rust::Str error, OutputSender &)
{
    return {std::string(error), false};
}

class Adapter
{
public:
    Adapter() : target_(new_operator())
    {
        if (!target_)
            throw std::runtime_error("new_operator() returned no operator");
    }

    dora::OperatorStatus on_event(const dora::Event &event, dora::NodeRef node)
    {
        sender_.node = node;
        DoraOnInputResult result = call(event);
        if (!result.error.empty())
            throw std::runtime_error(std::string(result.error));
        return result.stop ? dora::OperatorStatus::stop : dora::OperatorStatus::proceed;
    }

private:
    DoraOnInputResult call(const dora::Event &event)
    {
        rust::Str id = dora_event_id(event.native_handle());
        switch (event.type()) {
        case dora::EventType::input:
            return input(id, event);
        case dora::EventType::input_closed:
            return input_closed(0, *target_, id, sender_);
        case dora::EventType::stop:
            return stop(0, *target_, sender_);
        default:
            return {};
        }
    }

    DoraOnInputResult input(rust::Str id, const dora::Event &event)
    {
        dora::compat::Bytes data;
        rust::String error = dora::compat::error_of([&] { data = dora::compat::bytes_of(event); });
        return error.empty() ? on_input(*target_, id, data, sender_)
                             : unreadable(0, *target_, id, error, sender_);
    }

    /* First, so that it outlives an operator that has kept a pointer to it. */
    OutputSender sender_ = {dora::NodeRef(nullptr)};
    std::unique_ptr<Operator> target_;
};

} // namespace bridge
} // namespace

DORA_OPERATOR(bridge::Adapter)
