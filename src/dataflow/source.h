/* From the bytes of a file to text that is fit for the YAML parser. */
#ifndef DORA_DATAFLOW_SOURCE_H
#define DORA_DATAFLOW_SOURCE_H

#include <stdbool.h>

#include "dataflow/problems.h"

/* Fills the `path` and `source` of `problems`. Reads the file once, so it may be a pipe. */
bool source_read(const char *path, struct problems *problems);

#endif
