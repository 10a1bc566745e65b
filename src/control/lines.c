#include "control/lines.h"

#include <string.h>

static bool is_continuation_byte(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* Gives out pieces until at most the longest is left, and returns how much it gave. */
static size_t emit_pieces(struct lines *lines, const char *bytes, size_t length)
{
    size_t done = 0;
    while (length - done > lines->longest_bytes) {
        size_t piece = lines->longest_bytes;
        for (int i = 0; i < 3 && is_continuation_byte(bytes[done + piece]); i++)
            piece--;
        lines->on_line(lines->context, bytes + done, piece);
        done += piece;
    }
    return done;
}

static void emit(struct lines *lines, const char *line, size_t length)
{
    length -= length > 0 && line[length - 1] == '\r';
    size_t done = emit_pieces(lines, line, length);
    lines->on_line(lines->context, line + done, length - done);
}

static void emit_partial(struct lines *lines)
{
    if (lines->partial.length > 0)
        emit(lines, lines->partial.data, lines->partial.length);
    dora__text_clear(&lines->partial);
}

/* With no memory to join them, the two parts go out as two lines. */
static void extend_partial(struct lines *lines, const char *bytes, size_t length)
{
    struct text *partial = &lines->partial;
    dora__text_append(partial, bytes, length);
    if (partial->failed) {
        emit_partial(lines);
        emit(lines, bytes, length);
    }
    dora__text_consume(partial, emit_pieces(lines, partial->data, partial->length));
}

void lines_feed(struct lines *lines, const char *bytes, size_t length)
{
    const char *stop = bytes + length;
    for (const char *end; (end = memchr(bytes, '\n', (size_t)(stop - bytes))); bytes = end + 1) {
        if (lines->partial.length == 0) {
            emit(lines, bytes, (size_t)(end - bytes));
            continue;
        }
        extend_partial(lines, bytes, (size_t)(end - bytes));
        emit_partial(lines);
    }
    if (bytes < stop)
        extend_partial(lines, bytes, (size_t)(stop - bytes));
}

void lines_finish(struct lines *lines)
{
    emit_partial(lines);
    dora__text_free(&lines->partial);
}
