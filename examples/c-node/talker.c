/* Sends the first three squares. */
#include <stdio.h>

#include <dora/dora.h>

int main(void)
{
    dora_node *node;
    int rc = dora_node_open(&node);
    for (int32_t i = 1; rc == DORA_OK && i <= 3 && !dora_node_stopping(node); i++) {
        int32_t square = i * i;
        rc = dora_send_array(node, "square",
                             &(dora_array){.type = DORA_INT32, .data = &square, .count = 1}, NULL);
    }
    if (rc < 0)
        fprintf(stderr, "%s\n", dora_last_error());
    dora_node_close(node);
    return rc < 0;
}
