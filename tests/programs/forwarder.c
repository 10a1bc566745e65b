/* Passes every input on: numbers with their shape, and anything else as Arrow. */
#include <stdio.h>

#include <dora/dora.h>

static int forward(dora_node *node, const dora_event *event)
{
    dora_array numbers;
    if (dora_event_array(event, &numbers) == DORA_OK)
        return dora_send_array(node, "out", &numbers, dora_event_metadata(event));
    struct ArrowArray array;
    struct ArrowSchema schema;
    int rc = dora_event_arrow(event, &array, &schema);
    if (rc < 0)
        return rc;
    rc = dora_send_arrow(node, "out", &array, &schema, dora_event_metadata(event));
    array.release(&array);
    schema.release(&schema);
    return rc;
}

int main(void)
{
    dora_node *node;
    dora_event *event;
    int rc = dora_node_open(&node);
    printf("forwarding\n");
    while (rc == DORA_OK && (rc = dora_node_next(node, DORA_FOREVER, &event)) == DORA_OK) {
        if (dora_event_is_input(event, "in"))
            rc = forward(node, event);
        dora_event_free(event);
    }
    if (rc != DORA_E_ENDED)
        dora_node_log(node, DORA_LOG_ERROR, "%s", dora_last_error());
    dora_node_close(node);
    return rc != DORA_E_ENDED;
}
