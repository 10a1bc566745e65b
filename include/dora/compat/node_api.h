/* The C node interface of dora-rs, for programs written against it. New programs are better
 * served by <dora/dora.h>; a context here is a dora_node, and an event a dora_event.
 *
 * Every function is safe on NULL, and readers then give NULL and 0. */
#ifndef DORA_NODE_API_H
#define DORA_NODE_API_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum DoraEventType {
    DoraEventType_Stop,
    DoraEventType_Input,
    DoraEventType_InputClosed,
    DoraEventType_Error,
    DoraEventType_Unknown
} DoraEventType;

/* Prints the reason on stderr and returns NULL on failure. */
void *init_dora_context_from_env(void);
void free_dora_context(void *dora_context);

/* Blocks. The caller frees the event. NULL means that the stream has ended. */
void *dora_next_event(void *dora_context);
void free_dora_event(void *dora_event);

/* The same two in dora-rs 0.1, where every event is an input. */
void *dora_next_input(void *dora_context);
void free_dora_input(void *input);

enum DoraEventType read_dora_event_type(void *dora_event);

/* Both lend memory of the event's, and give NULL and 0 unless it is an input. The data is also
 * NULL when it is empty or is not an array of UInt8. */
void read_dora_input_id(void *dora_event, char **out_ptr, size_t *out_len);
void read_dora_input_data(void *dora_event, char **out_ptr, size_t *out_len);
/* Seconds since the Unix epoch, in 32.32 fixed point. */
unsigned long long read_dora_input_timestamp(void *dora_event);

/* Both return 0 or -1. An undeclared output is dropped with one warning, and returns 0. */
int dora_send_output(void *dora_context, const char *id_ptr, size_t id_len, const char *data_ptr,
                     size_t data_len);
int dora_log(void *dora_context, const char *level_ptr, size_t level_len, const char *msg_ptr,
             size_t msg_len);

#ifdef __cplusplus
}
#endif
#endif
