/* Counts ticks and sends the count, up to three. */
#include <inttypes.h>
#include <stdio.h>

#include <dora/dora.h>

enum { LAST_COUNT = 3 };

static int send_count(dora_node *node, int64_t count)
{
    printf("count %" PRId64 "\n", count);
    dora_array array = {.type = DORA_INT64, .data = &count, .count = 1};
    return dora_send_array(node, "count", &array, NULL);
}

static int run(dora_node *node)
{
    int rc = DORA_OK;
    for (int64_t count = 0; rc == DORA_OK && count < LAST_COUNT;) {
        dora_event *event = NULL;
        rc = dora_node_next(node, DORA_FOREVER, &event);
        if (rc == DORA_OK && dora_event_is_input(event, "tick"))
            rc = send_count(node, ++count);
        dora_event_free(event);
    }
    return rc == DORA_E_ENDED || rc == DORA_E_STOPPED ? DORA_OK : rc;
}

int main(void)
{
    dora_node *node;
    int rc = dora_node_open(&node);
    if (rc == DORA_OK)
        rc = run(node);
    if (rc < 0)
        fprintf(stderr, "%s\n", dora_last_error());
    dora_node_close(node);
    return rc < 0;
}
