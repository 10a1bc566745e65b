/* The C++ operator interface of dora-rs, for operators written against it. New ones are better
 * served by <dora/dora.hpp>.
 *
 * The operator's own "operator.h" defines `class Operator`, and declares
 *
 *     std::unique_ptr<Operator> new_operator();
 *     DoraOnInputResult on_input(Operator &, rust::Str id, rust::Slice<const uint8_t> data,
 *                                OutputSender &);
 *
 * and any of
 *
 *     DoraOnInputResult on_input_closed(Operator &, rust::Str id, OutputSender &);
 *     DoraOnInputResult on_stop(Operator &, OutputSender &);
 *     DoraOnInputResult on_input_parse_error(Operator &, rust::Str id, rust::Str error,
 *                                            OutputSender &);
 *
 * A tick reaches on_input as empty data. An input that is not bytes goes to on_input_parse_error,
 * or fails the operator if it has none.
 *
 * dora-operator-api.cc, compiled into the same library, connects them to the host. */
#ifndef DORA_CXX_OPERATOR_API_H
#define DORA_CXX_OPERATOR_API_H

#include <dora/compat/cxx/bytes.hpp>

/* An error, unless it is empty, outranks `stop` and fails the node. */
struct DoraOnInputResult {
    rust::String error;
    bool stop = false;
};

struct DoraSendOutputResult {
    rust::String error;
};

struct OutputSender {
    dora::NodeRef node;
};

/* An undeclared output is dropped with one warning, and is no error. */
inline DoraSendOutputResult send_output(OutputSender &sender, rust::Str id,
                                        rust::Slice<const uint8_t> data)
{
    return {dora::compat::error_of([&] { dora::compat::send(sender.node, id, data); })};
}

#endif
