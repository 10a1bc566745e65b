/* Sends a number on each of three ticks. */
#include <stdio.h>

#include <dora/dora.h>

int main(void)
{
    dora_node *node;
    dora_event *event;
    int64_t number = 0;
    dora_array array = {.type = DORA_INT64, .data = &number, .count = 1};
    int rc = dora_node_open(&node);
    while (rc == DORA_OK && number < 3 &&
           (rc = dora_node_next(node, DORA_FOREVER, &event)) == DORA_OK) {
        if (dora_event_is_input(event, "tick")) {
            number++;
            rc = dora_send_array(node, "number", &array, NULL);
        }
        dora_event_free(event);
    }
    bool has_failed = rc < 0 && rc != DORA_E_ENDED && rc != DORA_E_STOPPED;
    if (has_failed)
        fprintf(stderr, "%s\n", dora_last_error());
    dora_node_close(node);
    return has_failed;
}
