/* Multiplies samples by ten, writing the result straight into shared memory. */
#include <dora/operator.h>

DoraInitResult_t dora_init_operator(void)
{
    return (DoraInitResult_t){.operator_context = NULL};
}

DoraResult_t dora_drop_operator(void *context)
{
    (void)context;
    return (DoraResult_t){NULL};
}

static DoraResult_t amplify(dora_node *node, const dora_event *event)
{
    dora_array in;
    dora_loan *loan;
    int rc = dora_event_array(event, &in);
    if (rc == DORA_OK && in.type != DORA_FLOAT32)
        return dora_operator_error("the samples must be float32");
    if (rc == DORA_OK)
        rc = dora_loan_array(node, "samples", &in, &loan);
    if (rc != DORA_OK)
        return dora_operator_result(rc);
    float *out = dora_loan_data(loan);
    for (size_t i = 0; i < in.count; i++)
        out[i] = 10 * ((const float *)in.data)[i];
    return dora_operator_result(dora_loan_send(loan, dora_event_metadata(event)));
}

OnEventResult_t dora_on_event(RawEvent_t *event, const SendOutput_t *send, void *context)
{
    (void)context;
    OnEventResult_t result = {.status = DORA_STATUS_CONTINUE};
    if (event->input)
        result.result = amplify(dora_operator_node(send), dora_operator_event(event));
    return result;
}
