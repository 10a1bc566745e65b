/* The operator of tests/test_cpp_compatible.py. It answers each input with a count and the data. */
#include "operator.h"

#include <cstdlib>
#include <iostream>

Operator::~Operator()
{
    std::cout << "destroyed\n";
}

std::unique_ptr<Operator> new_operator()
{
    return std::getenv("MAKE_NONE") ? nullptr : std::make_unique<Operator>();
}

DoraOnInputResult on_input(Operator &op, rust::Str id, rust::Slice<const uint8_t> data,
                           OutputSender &sender)
{
    std::string order(data.begin(), data.end());
    if (id == "tick") {
        std::cout << id.data() << " of " << data.size() << " bytes\n";
        return {"", true};
    }
    if (order == "throw")
        throw std::runtime_error("thrown as asked");
    if (order == "malformed")
        return {send_output(sender, "no good", data).error, true};

    std::vector<uint8_t> reply = {++op.count};
    reply.insert(reply.end(), data.begin(), data.end());
    DoraSendOutputResult sent =
        send_output(sender, order == "astray" ? "astray" : "out", {reply.data(), reply.size()});
    return {sent.error, order == "stop"};
}

#ifndef ONLY_INPUTS
DoraOnInputResult on_input_closed(Operator &, rust::Str id, OutputSender &)
{
    std::cout << "closed " << id << '\n';
    return {rust::String(), false};
}

DoraOnInputResult on_stop(Operator &, OutputSender &)
{
    std::cout << "stopped\n";
    return {rust::String(), false};
}

DoraOnInputResult on_input_parse_error(Operator &, rust::Str id, rust::Str error, OutputSender &)
{
    std::cout << id << ": " << error << '\n';
    return {rust::String(), false};
}
#endif
