#include "dataflow/characters.h"

#include <string.h>

#include "base/memory.h"

struct range {
    uint32_t first;
    uint32_t last;
};

struct cursor cursor_start(const char *text, size_t length)
{
    return (struct cursor){text, text + length, {1, 1}};
}

uint32_t cursor_next(struct cursor *cursor)
{
    if (cursor->at == cursor->end)
        return 0;
    size_t size = dora__utf8_character_size(cursor->at, (size_t)(cursor->end - cursor->at));
    uint32_t character = (unsigned char)*cursor->at++;
    if (size > 1)
        character &= 0x7FU >> size;
    for (size_t i = 1; i < size; i++)
        character = character << 6 | ((unsigned char)*cursor->at++ & 0x3F);

    if (character == '\n')
        cursor->position = (struct position){cursor->position.line + 1, 1};
    else
        cursor->position.column++;
    return size ? character : NOT_A_CHARACTER;
}

uint32_t cursor_peek(const struct cursor *cursor)
{
    struct cursor ahead = *cursor;
    return cursor_next(&ahead);
}

bool cursor_at_line_end(const struct cursor *cursor)
{
    return cursor->at == cursor->end || *cursor->at == '\n';
}

void cursor_seek(struct cursor *cursor, struct position position)
{
    while (cursor->position.line < position.line) {
        const char *line_end = memchr(cursor->at, '\n', (size_t)(cursor->end - cursor->at));
        cursor->at = line_end ? line_end + 1 : cursor->end;
        cursor->position =
            (struct position){line_end ? cursor->position.line + 1 : position.line, 1};
    }
    while (cursor->position.column < position.column && !cursor_at_line_end(cursor))
        cursor_next(cursor);
}

size_t count_characters(const char *text, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += ((unsigned char)text[i] & 0xC0) != 0x80;
    return count;
}

/* The ranges ascend. */
static bool is_among(uint32_t character, const struct range *ranges, size_t count)
{
    for (size_t i = 0; i < count && character >= ranges[i].first; i++)
        if (character <= ranges[i].last)
            return true;
    return false;
}

bool is_false_space(uint32_t character)
{
    static const struct range spaces[] = {{0xA0, 0xA0},     {0x2000, 0x200B}, {0x202F, 0x202F},
                                          {0x205F, 0x2060}, {0x3000, 0x3000}, {0xFEFF, 0xFEFF}};
    return is_among(character, spaces, COUNT_OF(spaces));
}

bool is_control(uint32_t character)
{
    static const struct range controls[] = {
        {0, 0x1F}, {0x7F, 0x9F}, {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2066, 0x2069}};
    return is_among(character, controls, COUNT_OF(controls));
}

unsigned display_width(uint32_t character)
{
    static const struct range combining[] = {{0x300, 0x36F},   {0x200B, 0x200D}, {0x20D0, 0x20FF},
                                             {0x3099, 0x309A}, {0xFE00, 0xFE0F}, {0xFEFF, 0xFEFF}};
    static const struct range wide[] = {{0x1100, 0x115F},   {0x2E80, 0xA4CF},  {0xAC00, 0xD7A3},
                                        {0xF900, 0xFAFF},   {0xFE30, 0xFE6F},  {0xFF00, 0xFF60},
                                        {0x1F300, 0x1FAFF}, {0x20000, 0x3FFFD}};
    if (is_among(character, combining, COUNT_OF(combining)))
        return 0;
    return is_among(character, wide, COUNT_OF(wide)) ? 2 : 1;
}
