/* The operator's side of "operator_api.h" and <dora/operator.h>. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "compat/operator_call.h"

char *dora_read_input_id(const Input_t *input)
{
    return input && input->id.ptr ? dora__copy_text((const char *)input->id.ptr, input->id.len)
                                  : NULL;
}

void dora_free_input_id(char *input_id)
{
    free(input_id);
}

Vec_uint8_t dora_read_data(Input_t *input)
{
    if (!input || !input->data.ptr)
        return (Vec_uint8_t){0};
    size_t length = input->data.len;
    uint8_t *copy = (uint8_t *)dora__copy_text((const char *)input->data.ptr, length);
    input->data = (Vec_uint8_t){0};
    return copy ? (Vec_uint8_t){copy, length, length + 1} : (Vec_uint8_t){0};
}

void dora_free_data(Vec_uint8_t data)
{
    free(data.ptr);
}

DoraResult_t dora_send_operator_output(const SendOutput_t *send_output, const char *id,
                                       const uint8_t *data_ptr, size_t data_len)
{
    if (!send_output || !id || (!data_ptr && data_len > 0))
        return dora_operator_error("cannot send: the sender, the id or the data is NULL");
    /* With a capacity of 0 they stay ours, which saves a copy. */
    Output_t output = {.id = {(uint8_t *)id, strlen(id), 0},
                       .data = {(uint8_t *)data_ptr, data_len, 0}};
    return send_output->send_output.call(send_output->send_output.env_ptr, output);
}

static bool is_usable(const char *host_version)
{
    if (!host_version)
        dora__set_error("the event or the sender is NULL");
    else if (strcmp(host_version, DORA_VERSION) != 0)
        dora__set_error("the operator was linked with dora %s, and is run by dora %s; rebuild it",
                        DORA_VERSION, host_version);
    else
        return true;
    return false;
}

dora_node *dora_operator_node(const SendOutput_t *send_output)
{
    const struct hosted_sender *hosted = (const struct hosted_sender *)send_output;
    return is_usable(hosted ? hosted->version : NULL) ? send_output->send_output.env_ptr : NULL;
}

const dora_event *dora_operator_event(const RawEvent_t *event)
{
    const struct hosted_event *hosted = (const struct hosted_event *)event;
    return is_usable(hosted ? hosted->version : NULL) ? hosted->event : NULL;
}

DoraResult_t dora_operator_result(int code)
{
    if (code >= 0 || code == DORA_E_STOPPED)
        return (DoraResult_t){NULL};
    return dora_operator_error("%s", *dora_last_error() ? dora_last_error() : dora_strerror(code));
}

DoraResult_t dora_operator_error(const char *format, ...)
{
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    if (format)
        dora__text_vformat(&text, format, arguments);
    va_end(arguments);
    Vec_uint8_t *error = malloc(sizeof *error);
    if (!error) {
        /* A failure must not turn into a success. */
        static Vec_uint8_t no_memory = {(uint8_t *)"out of memory", sizeof "out of memory" - 1,
                                        STATIC_ERROR_MARK};
        dora__text_free(&text);
        return (DoraResult_t){&no_memory};
    }
    *error = (Vec_uint8_t){(uint8_t *)text.data, text.length, text.capacity};
    return (DoraResult_t){error};
}
