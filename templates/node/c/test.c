/* Sends the node two ticks, and expects the counts 1 and 2. test.yml wires it up. */
#include <stdio.h>

#include <dora/dora.h>

#define PATIENCE_NS INT64_C(30000000000)

/* Each of these returns what is wrong, or NULL. */

static const char *check_count(const dora_event *event, int64_t expected)
{
    dora_array array;
    if (!dora_event_is_input(event, "count"))
        return "a tick got no answer";
    if (dora_event_array(event, &array) < 0 || array.type != DORA_INT64 || array.count != 1)
        return "a count is not one int64";
    return *(const int64_t *)array.data == expected ? NULL : "a count is wrong";
}

static const char *check_tick(dora_node *node, int64_t expected)
{
    dora_event *event;
    if (dora_send(node, "tick", "", 0, NULL) < 0 || dora_node_next(node, PATIENCE_NS, &event) < 0)
        return dora_last_error();
    const char *fault = check_count(event, expected);
    dora_event_free(event);
    return fault;
}

int main(void)
{
    dora_node *node;
    const char *fault = dora_node_open(&node) < 0 ? dora_last_error() : NULL;
    for (int64_t count = 1; !fault && count <= 2; count++)
        fault = check_tick(node, count);
    if (fault)
        fprintf(stderr, "failed: %s\n", fault);
    else
        puts("passed");
    dora_node_close(node);
    return fault != NULL;
}
