/* An operator as dora-rs has them. ONLY_INPUTS makes it one of 0.5 and before. */
#ifndef TESTS_OPERATOR_H
#define TESTS_OPERATOR_H

#include <memory>

#include "operator/operator_api.h"

class Operator
{
public:
    ~Operator();

    uint8_t count = 0;
};

#include "dora-operator-api.h"

std::unique_ptr<Operator> new_operator();

DoraOnInputResult on_input(Operator &op, rust::Str id, rust::Slice<const uint8_t> data,
                           OutputSender &sender);

#ifndef ONLY_INPUTS
DoraOnInputResult on_input_closed(Operator &op, rust::Str id, OutputSender &sender);
DoraOnInputResult on_stop(Operator &op, OutputSender &sender);
DoraOnInputResult on_input_parse_error(Operator &op, rust::Str id, rust::Str error,
                                       OutputSender &sender);
#endif

#endif
