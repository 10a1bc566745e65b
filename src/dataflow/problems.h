/* The errors and warnings found in one file, each with its place. */
#ifndef DORA_DATAFLOW_PROBLEMS_H
#define DORA_DATAFLOW_PROBLEMS_H

#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

/* Counted from 1, the column in characters. Line 0 means the file as a whole. */
struct position {
    uint32_t line;
    uint32_t column;
};

struct problems {
    size_t error_count;
};

void problems_error(struct problems *problems, struct position position, const char *format, ...)
    DORA_PRINTF(3, 4);
void problems_warning(struct problems *problems, struct position position, const char *format, ...)
    DORA_PRINTF(3, 4);

/* Appends every problem in the order of the file, each with its line shown. */
void problems_render(struct problems *problems, struct text *out);
void problems_free(struct problems *problems);

#endif
