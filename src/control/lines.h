/* Cutting a byte stream into lines. */
#ifndef DORA_CONTROL_LINES_H
#define DORA_CONTROL_LINES_H

#include "base/text.h"

struct lines {
    /* The line has no line end, and is not terminated. */
    void (*on_line)(void *context, const char *line, size_t length);
    void *context;
    size_t longest_bytes; /* a longer line comes in pieces */
    struct text partial;
};

void lines_feed(struct lines *lines, const char *bytes, size_t length);
/* Gives out a last line that has no end, and frees the buffer. */
void lines_finish(struct lines *lines);

#endif
