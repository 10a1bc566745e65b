/* Walking through text by character, and telling what a person would see of each. */
#ifndef DORA_DATAFLOW_CHARACTERS_H
#define DORA_DATAFLOW_CHARACTERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "dataflow/problems.h"

/* Stands for one byte that is not UTF-8. */
#define NOT_A_CHARACTER UINT32_MAX

struct cursor {
    const char *at;
    const char *end;
    struct position position;
};

struct cursor cursor_start(const char *text, size_t length);
/* The character at the cursor, or 0 at the end. */
uint32_t cursor_peek(const struct cursor *cursor);
/* The same, and moves past it. */
uint32_t cursor_next(struct cursor *cursor);
/* Moves forward to `position`, or as near as the line and the text allow. */
void cursor_seek(struct cursor *cursor, struct position position);
bool cursor_at_line_end(const struct cursor *cursor);

size_t count_characters(const char *text, size_t length);

/* Looks like a space, or like nothing, but is an ordinary letter to YAML. */
bool is_false_space(uint32_t character);
/* Would steer a terminal, or reorder the text on it. */
bool is_control(uint32_t character);
/* The columns that most terminals give it. */
unsigned display_width(uint32_t character);

#endif
