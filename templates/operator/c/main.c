/* Counts ticks and sends the count, up to three. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <dora/operator.h>

enum { LAST_COUNT = 3 };

struct state {
    int64_t count;
};

DoraInitResult_t dora_init_operator(void)
{
    struct state *state = calloc(1, sizeof *state);
    if (!state)
        return (DoraInitResult_t){.result = dora_operator_error("out of memory")};
    return (DoraInitResult_t){.operator_context = state};
}

DoraResult_t dora_drop_operator(void *context)
{
    free(context);
    return dora_operator_result(DORA_OK);
}

OnEventResult_t dora_on_event(RawEvent_t *event, const SendOutput_t *send, void *context)
{
    struct state *state = context;
    int rc = DORA_OK;
    if (dora_event_is_input(dora_operator_event(event), "tick")) {
        state->count++;
        printf("count %" PRId64 "\n", state->count);
        dora_array array = {.type = DORA_INT64, .data = &state->count, .count = 1};
        rc = dora_send_array(dora_operator_node(send), "count", &array, NULL);
    }
    DoraStatus_t status = state->count < LAST_COUNT ? DORA_STATUS_CONTINUE : DORA_STATUS_STOP;
    return (OnEventResult_t){dora_operator_result(rc), status};
}
