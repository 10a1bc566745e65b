/* Prints each number that it gets. */
#include <inttypes.h>
#include <stdio.h>

#include <dora/dora.h>

int main(void)
{
    dora_node *node;
    dora_event *event;
    int rc = dora_node_open(&node);
    while (rc == DORA_OK && (rc = dora_node_next(node, DORA_FOREVER, &event)) == DORA_OK) {
        dora_array numbers;
        if (dora_event_array(event, &numbers) == DORA_OK && numbers.type == DORA_INT32)
            for (size_t i = 0; i < numbers.count; i++)
                printf("%s: %" PRId32 "\n", dora_event_id(event),
                       ((const int32_t *)numbers.data)[i]);
        dora_event_free(event);
    }
    if (rc != DORA_E_ENDED)
        fprintf(stderr, "%s\n", dora_last_error());
    dora_node_close(node);
    return rc != DORA_E_ENDED;
}
