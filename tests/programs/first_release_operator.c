/* An operator as dora 0.1 had them: open structs, no helpers, and buffers that the host frees. */
#include <stdlib.h>
#include <string.h>

#include "operator_api.h"

static Vec_uint8_t copy_of(const void *bytes, size_t length)
{
    uint8_t *copy = malloc(length + 1);
    return (Vec_uint8_t){copy && length ? memcpy(copy, bytes, length) : copy, length, length + 1};
}

DoraInitResult_t dora_init_operator(void)
{
    return (DoraInitResult_t){.operator_context = NULL};
}

DoraResult_t dora_drop_operator(void *context)
{
    (void)context;
    return (DoraResult_t){NULL};
}

OnInputResult_t dora_on_input(const Input_t *input, const SendOutput_t *send, void *context)
{
    (void)context;
    const Vec_uint8_t *trace = &input->metadata.open_telemetry_context;
    Output_t output = {copy_of("out", 3),
                       copy_of(input->data.ptr, input->data.len),
                       {copy_of(trace->ptr, trace->len)}};
    return (OnInputResult_t){send->send_output.call(send->send_output.env_ptr, output),
                             DORA_STATUS_CONTINUE};
}
