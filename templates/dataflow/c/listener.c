/* Prints each number that it gets. */
#include <inttypes.h>
#include <stdio.h>

#include <dora/dora.h>

static int print_number(const dora_event *event)
{
    dora_array array;
    int rc = dora_event_array(event, &array);
    if (rc == DORA_OK && array.type == DORA_INT64 && array.count > 0)
        printf("heard %" PRId64 "\n", *(const int64_t *)array.data);
    return rc;
}

int main(void)
{
    dora_node *node;
    dora_event *event;
    int rc = dora_node_open(&node);
    while (rc == DORA_OK && (rc = dora_node_next(node, DORA_FOREVER, &event)) == DORA_OK) {
        if (dora_event_is_input(event, "number"))
            rc = print_number(event);
        dora_event_free(event);
    }
    if (rc != DORA_E_ENDED)
        fprintf(stderr, "%s\n", dora_last_error());
    dora_node_close(node);
    return rc != DORA_E_ENDED;
}
