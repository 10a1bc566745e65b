/* What a node runs, and where that comes from. */
#ifndef DORA_DATAFLOW_PROGRAMS_H
#define DORA_DATAFLOW_PROGRAMS_H

#include "dataflow/tree.h"

/* Reads `path`, `args`, `path_sha256` and the git keys. */
void program_read(struct loader *loader, const struct value *fields, struct flow_node *node);
/* Reads a URL, or a path with its variables expanded. Returns whether it is a URL. */
bool location_read(struct loader *loader, const struct entry *field, struct flow_text *location);

#endif
