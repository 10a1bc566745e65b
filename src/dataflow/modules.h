/* Modules, as a pass from tree to tree: each instance gives way to its module's nodes, so later
 * stages see plain nodes, whose positions point into the module's file. */
#ifndef DORA_DATAFLOW_MODULES_H
#define DORA_DATAFLOW_MODULES_H

#include "dataflow/tree.h"

/* The key, added to each node of a module, that holds the id of its innermost instance. */
#define MODULE_INSTANCE_KEY "\x01module"

/* Leaves out whatever a reported mistake has made meaningless. NULL if that leaves nothing. */
const struct value *modules_expand(struct loader *loader, const struct value *root);

#endif
