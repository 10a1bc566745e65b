/* A node as dora 0.1 had them, where every event is an input. */
#include <stdio.h>

#include "node_api.h"

int main(void)
{
    void *context = init_dora_context_from_env();
    for (void *input; (input = dora_next_input(context)); free_dora_input(input)) {
        char *data;
        size_t length;
        read_dora_input_data(input, &data, &length);
        printf("[%.*s]\n", (int)length, data ? data : "");
    }
    free_dora_context(context);
    return !context;
}
