#include <stdio.h>
#include <stdlib.h>

#include <dora/operator.h>

DoraInitResult_t dora_init_operator(void)
{
    int *left = malloc(sizeof *left);
    if (!left)
        return (DoraInitResult_t){.result = dora_operator_error("out of memory")};
    *left = 3;
    return (DoraInitResult_t){.operator_context = left};
}

DoraResult_t dora_drop_operator(void *left)
{
    free(left);
    return (DoraResult_t){NULL};
}

OnEventResult_t dora_on_event(RawEvent_t *event, const SendOutput_t *send, void *context)
{
    int *left = context;
    int rc = DORA_OK;
    if (event->input && *left > 0)
        printf("%d\n", (*left)--);
    else if (event->input)
        rc = dora_node_stop_all(dora_operator_node(send), "the countdown is over");
    return (OnEventResult_t){dora_operator_result(rc), DORA_STATUS_CONTINUE};
}
