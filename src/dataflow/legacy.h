/* The spellings of dora 0.1 to 0.5. They end here: no other file knows one, and each gets one
 * hint in a file. Where an old version and 1.1 read the same text differently, 1.1 wins. */
#ifndef DORA_DATAFLOW_LEGACY_H
#define DORA_DATAFLOW_LEGACY_H

#include "dataflow/tree.h"

/* Each takes a map, and returns it as it would be written today; never NULL. */
const struct value *legacy_root(struct loader *loader, const struct value *map);
const struct value *legacy_node(struct loader *loader, const struct value *map);

/* Whether to accept a port id that breaks today's rule. `remedy` ends the hint. */
bool legacy_allows_port(struct loader *loader, const char *id, struct position position,
                        const char *remedy);
/* Whether to expand, in a path, a variable that 1.1 leaves alone there. */
bool legacy_expands_in_path(struct loader *loader, const char *name, bool has_default,
                            struct position position);

#endif
