#ifndef DORA_NODE_UUID_H
#define DORA_NODE_UUID_H

#include "base/units.h"

/* A version 7 UUID (RFC 9562), which sorts by the time of its making. */
int dora__new_uuid(struct label *uuid);

#endif
