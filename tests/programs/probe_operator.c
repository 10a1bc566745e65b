/* An operator in the style of dora-rs, which does what its input's text says, and otherwise passes
 * the text on with "+c" behind it. It appends its life's events to the file that PROBE_LOG names.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "operator_api.h"

static void note(const char *text)
{
    const char *path = getenv("PROBE_LOG");
    FILE *file = path ? fopen(path, "a") : NULL;
    if (file) {
        fprintf(file, "c %s\n", text);
        fclose(file);
    }
}

static DoraResult_t failure(const char *text)
{
    Vec_uint8_t *error = malloc(sizeof *error);
    if (error)
        *error = (Vec_uint8_t){(uint8_t *)strdup(text), strlen(text), strlen(text) + 1};
    return (DoraResult_t){error};
}

DoraInitResult_t dora_init_operator(void)
{
    if (getenv("PROBE_FAILS"))
        return (DoraInitResult_t){.result = failure("no device")};
    note("init");
    return (DoraInitResult_t){.operator_context = malloc(1)};
}

DoraResult_t dora_drop_operator(void *context)
{
    note("drop");
    free(context);
    return getenv("PROBE_DROP_FAILS") ? failure("this is ignored") : (DoraResult_t){NULL};
}

static OnEventResult_t obey(const char *text, const SendOutput_t *send)
{
    if (strcmp(text, "stop") == 0)
        return (OnEventResult_t){.status = DORA_STATUS_STOP};
    if (strcmp(text, "stop all") == 0)
        return (OnEventResult_t){.status = DORA_STATUS_STOP_ALL};
    if (strcmp(text, "fail") == 0)
        return (OnEventResult_t){failure("told to fail"), DORA_STATUS_STOP_ALL};
    char reply[128];
    int length = snprintf(reply, sizeof reply, "%.80s+c%d", text, (int)getpid());
    return (OnEventResult_t){
        dora_send_operator_output(send, "out", (uint8_t *)reply, (size_t)length),
        DORA_STATUS_CONTINUE};
}

OnEventResult_t dora_on_event(RawEvent_t *event, const SendOutput_t *send, void *context)
{
    (void)context;
    if (!event->input) {
        note(event->stop ? "stop" : (const char *)event->input_closed.ptr);
        return (OnEventResult_t){.status = DORA_STATUS_CONTINUE};
    }
    char *id = dora_read_input_id(event->input);
    Vec_uint8_t data = dora_read_data(event->input);
    OnEventResult_t result = dora_read_data(event->input).ptr
                                 ? (OnEventResult_t){.result = failure("the data was read twice")}
                                 : obey(data.ptr ? (const char *)data.ptr : id, send);
    dora_free_data(data);
    dora_free_input_id(id);
    return result;
}
