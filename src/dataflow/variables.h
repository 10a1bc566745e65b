/* Environment variables: those that a file sets, and those that it refers to. */
#ifndef DORA_DATAFLOW_VARIABLES_H
#define DORA_DATAFLOW_VARIABLES_H

#include "dataflow/tree.h"

/* Gives the variables in the order of the map, without the reserved ones. */
void variables_read(struct loader *loader, const struct entry *field,
                    struct flow_variable **variables, size_t *count);

/* Expands the variables in a path, where any other "$" is literal. NULL after an error. */
const char *variables_expand_path(struct loader *loader, const struct value *path);

#endif
