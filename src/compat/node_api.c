#include <dora/compat/node_api.h>

#include <stdio.h>

#include <dora/compat/support.h>

#include "base/text.h"
#include "base/units.h"
#include "node/log.h"

/* This interface has no way to return a reason. */
static void report_failure(void)
{
    (void)fprintf(stderr, "dora: %s\n", dora_last_error());
}

void *init_dora_context_from_env(void)
{
    dora_node *node;
    if (dora_compat_open(&node) < 0)
        report_failure();
    return node;
}

void free_dora_context(void *dora_context)
{
    dora_node_close(dora_context);
}

void *dora_next_event(void *dora_context)
{
    dora_event *event;
    int rc = dora_node_next(dora_context, DORA_FOREVER, &event);
    if (rc < 0 && rc != DORA_E_ENDED && dora_context)
        report_failure();
    return event;
}

void free_dora_event(void *event)
{
    dora_event_free(event);
}

void *dora_next_input(void *dora_context)
{
    for (dora_event *event; (event = dora_next_event(dora_context)); dora_event_free(event))
        if (dora_event_type(event) == DORA_EVENT_INPUT)
            return event;
    return NULL;
}

void free_dora_input(void *input)
{
    dora_event_free(input);
}

enum DoraEventType read_dora_event_type(void *event)
{
    switch (dora_event_type(event)) {
    case DORA_EVENT_INPUT:
        return DoraEventType_Input;
    case DORA_EVENT_INPUT_CLOSED:
        return DoraEventType_InputClosed;
    case DORA_EVENT_STOP:
        return DoraEventType_Stop;
    case DORA_EVENT_ERROR:
        return DoraEventType_Error;
    default:
        return DoraEventType_Unknown;
    }
}

static void lend(const void *bytes, size_t size, char **out_ptr, size_t *out_len)
{
    if (out_ptr)
        *out_ptr = size ? (char *)bytes : NULL;
    if (out_len)
        *out_len = size;
}

void read_dora_input_id(void *event, char **out_ptr, size_t *out_len)
{
    const char *id = dora_event_type(event) == DORA_EVENT_INPUT ? dora_event_id(event) : "";
    lend(id, strlen(id), out_ptr, out_len);
}

void read_dora_input_data(void *event, char **out_ptr, size_t *out_len)
{
    /* On failure these are NULL and 0. */
    const void *data;
    size_t size;
    (void)dora_event_bytes(event, &data, &size);
    lend(data, size, out_ptr, out_len);
}

unsigned long long read_dora_input_timestamp(void *event)
{
    uint64_t unix_ns = (uint64_t)dora_event_timestamp_ns(event);
    return unix_ns / NS_PER_S << 32 | (unix_ns % NS_PER_S << 32) / NS_PER_S;
}

int dora_send_output(void *dora_context, const char *id_ptr, size_t id_len, const char *data_ptr,
                     size_t data_len)
{
    if (!dora_context || !id_ptr || (!data_ptr && data_len > 0))
        return -1;
    const char *output;
    int rc = dora_compat_output(dora_context, id_ptr, id_len, &output);
    if (rc == DORA_OK && output)
        rc = dora_send(dora_context, output, data_ptr, data_len, NULL);
    if (rc == DORA_OK || rc == DORA_E_STOPPED)
        return 0;
    report_failure();
    return -1;
}

int dora_log(void *dora_context, const char *level_ptr, size_t level_len, const char *msg_ptr,
             size_t msg_len)
{
    if (!dora_context || !level_ptr || !msg_ptr || !dora__is_utf8(level_ptr, level_len) ||
        !dora__is_utf8(msg_ptr, msg_len))
        return -1;
    enum level level = dora__record_level((struct span){level_ptr, level_len});
    return dora__log_record(dora_node_id(dora_context), level, (struct span){msg_ptr, msg_len},
                            NULL) < 0
               ? -1
               : 0;
}
