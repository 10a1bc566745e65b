/* A node as dora-rs's users write them. It prints what it gets, and echoes bytes in capitals. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "node_api.h"

static int echo(void *context, void *event)
{
    char *id;
    char *data;
    size_t id_length;
    size_t length;
    read_dora_input_id(event, &id, &id_length);
    read_dora_input_data(event, &data, &length);
    long long age_s = (long long)time(NULL) - (long long)(read_dora_input_timestamp(event) >> 32);
    printf("%.*s %zu %.5s%s\n", (int)id_length, id, length, data ? data : "NULL",
           age_s < -1 || age_s > 60 ? " at a wrong time" : "");
    for (size_t i = 0; data && i < length; i++)
        data[i] = (char)toupper((unsigned char)data[i]);
    return dora_send_output(context, "out of a longer string", strlen("out"), data, length);
}

int main(void)
{
    void *context = init_dora_context_from_env();
    if (!context)
        return 3;
    int failed = dora_send_output(context, "other", 5, NULL, 0) != 0 ||
                 dora_send_output(context, "a b", 3, NULL, 0) != -1 ||
                 dora_log(context, "Warning", 7, "say \"hi\"", 8) != 0;
    for (void *event; (event = dora_next_event(context)); free_dora_event(event)) {
        if (read_dora_event_type(event) == DoraEventType_Input)
            failed |= echo(context, event);
        else
            printf("event %d\n", read_dora_event_type(event));
    }
    free_dora_context(context);
    return failed;
}
