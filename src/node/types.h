/* Holding messages against the types that their ports are annotated with. Only the outermost
 * Arrow type is compared, and plain bytes fit anything. */
#ifndef DORA_NODE_TYPES_H
#define DORA_NODE_TYPES_H

#include "node/node.h"

/* From DORA_RUNTIME_TYPE_CHECK. */
int dora__type_check_read(enum type_check *check);
int dora__port_type_read(const struct control_message *port, struct port_type *type);
void dora__port_type_free(struct port_type *type);

/* Warns once, or fails, as the node's check says. The caller does not hold the sender's lock. */
int dora__check_contents(dora_node *node, struct output *output, const struct contents *contents);
/* Warns of a misfit, and forgets the input's type. The caller holds the receiver's lock. */
void dora__check_first_message(dora_node *node, struct input *input, const struct message *message);

#endif
