/* Log records: JSON lines on stdout, which the supervisor tells apart from plain lines. */
#ifndef DORA_NODE_LOG_H
#define DORA_NODE_LOG_H

#include "base/level.h"
#include "node/node.h"

/* The level that a text names, or LEVEL_INFO. */
enum level dora__record_level(struct span name);
/* `more_members` is NULL, or JSON that starts with a comma: ,"target":"x" */
int dora__log_record(const char *node_id, enum level level, struct span message,
                     const char *more_members);

#endif
