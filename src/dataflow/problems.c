#include "dataflow/problems.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "dataflow/characters.h"

/* In characters: how much of a line is shown, and how much of that may precede the caret. */
enum { WINDOW = 100, WINDOW_BEFORE_CARET = 70 };

static bool is_before(struct position a, struct position b)
{
    return a.line != b.line ? a.line < b.line : a.column < b.column;
}

static bool is_listed(const struct problem_list *list, size_t end, struct problem problem)
{
    for (; end > 0 && !is_before(list->items[end - 1].position, problem.position); end--)
        if (strcmp(list->items[end - 1].message, problem.message) == 0)
            return true;
    return false;
}

static void insert(struct problem_list *list, size_t at, struct problem problem)
{
    if (list->count == MOST_PROBLEMS_SHOWN) {
        list->overflowed = true;
        free(list->items[--list->count].message);
    }
    memmove(&list->items[at + 1], &list->items[at], (list->count - at) * sizeof problem);
    list->items[at] = problem;
    list->count++;
}

/* Returns false for a problem that is already there. */
DORA_PRINTF(4, 0)
static bool add(struct problems *problems, struct problem_list *list, struct position position,
                const char *format, va_list arguments)
{
    size_t at = list->count;
    while (at > 0 && is_before(position, list->items[at - 1].position))
        at--;
    if (at == MOST_PROBLEMS_SHOWN && list->overflowed)
        return true;

    struct text text = {0};
    dora__text_vformat(&text, format, arguments);
    struct problem problem = {position, dora__text_take(&text)};
    if (!problem.message) {
        problems_no_memory(problems);
        return false;
    }
    bool is_new = !is_listed(list, at, problem);
    if (is_new && at < MOST_PROBLEMS_SHOWN) {
        insert(list, at, problem);
    } else {
        list->overflowed |= is_new;
        free(problem.message);
    }
    return is_new;
}

void problems_error(struct problems *problems, struct position position, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (add(problems, &problems->errors, position, format, arguments))
        problems->error_count++;
    va_end(arguments);
}

void problems_warning(struct problems *problems, struct position position, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(problems, &problems->warnings, position, format, arguments);
    va_end(arguments);
}

void problems_no_memory(struct problems *problems)
{
    problems->error_count += !problems->out_of_memory;
    problems->out_of_memory = true;
}

/* Spells out whatever would be invisible, or would steer the terminal. */
static void add_visibly(struct text *out, const char *string)
{
    for (struct cursor cursor = cursor_start(string, strlen(string)); cursor.at < cursor.end;) {
        const char *bytes = cursor.at;
        uint32_t character = cursor_next(&cursor);
        if (character == NOT_A_CHARACTER)
            dora__text_format(out, "<0x%02X>", (unsigned char)*bytes);
        else if (is_control(character) || is_false_space(character))
            dora__text_format(out, "<U+%04" PRIX32 ">", character);
        else
            dora__text_append(out, bytes, (size_t)(cursor.at - bytes));
    }
}

/* Shows one character of a line as one character, and returns its width. */
static unsigned add_line_character(struct text *out, struct cursor *cursor)
{
    const char *bytes = cursor->at;
    uint32_t character = cursor_next(cursor);
    if (character == NOT_A_CHARACTER || is_control(character)) {
        dora__text_add(out, character == '\t' ? " " : "\xEF\xBF\xBD");
        return 1;
    }
    dora__text_append(out, bytes, (size_t)(cursor->at - bytes));
    return display_width(character);
}

/* Problems come in order, so `window` only ever moves forward through the file. */
static void add_excerpt(struct text *out, struct cursor *window, struct position position)
{
    uint32_t first = position.column > WINDOW ? position.column - WINDOW_BEFORE_CARET : 1;
    cursor_seek(window, (struct position){position.line, first});

    size_t line_start = out->length;
    dora__text_format(out, "%5" PRIu32, position.line);
    int margin = (int)(out->length - line_start);
    const char *cut = first > 1 ? "..." : "";
    dora__text_format(out, " | %s", cut);

    unsigned indent = (unsigned)strlen(cut);
    struct cursor cursor = *window;
    while (!cursor_at_line_end(&cursor) && cursor.position.column < first + WINDOW) {
        bool before_caret = cursor.position.column < position.column;
        unsigned width = add_line_character(out, &cursor);
        indent += before_caret ? width : 0;
    }
    dora__text_format(out, "%s\n%*s | %*s^\n", cursor_at_line_end(&cursor) ? "" : "...", margin, "",
                      (int)indent, "");
}

static void add_heading(struct text *out, const struct problems *problems, struct position position,
                        const char *severity, const char *message)
{
    add_visibly(out, problems->path ? problems->path : "dataflow");
    if (position.line > 0)
        dora__text_format(out, ":%" PRIu32 ":%" PRIu32, position.line, position.column);
    dora__text_format(out, ": %s", severity);
    add_visibly(out, message);
    dora__text_add(out, "\n");
}

void problems_render(struct problems *problems, struct text *out)
{
    if (problems->out_of_memory) {
        add_heading(out, problems, WHOLE_FILE, "", "out of memory; free some and try again");
        return;
    }
    struct cursor window =
        cursor_start(dora__text_string(&problems->source), problems->source.length);
    const struct problem *error = problems->errors.items;
    const struct problem *errors_end = error + problems->errors.count;
    const struct problem *warning = problems->warnings.items;
    const struct problem *warnings_end = warning + problems->warnings.count;
    while (error < errors_end || warning < warnings_end) {
        bool warns = error == errors_end ||
                     (warning < warnings_end && is_before(warning->position, error->position));
        const struct problem *next = warns ? warning++ : error++;
        add_heading(out, problems, next->position, warns ? "warning: " : "", next->message);
        if (next->position.line > 0)
            add_excerpt(out, &window, next->position);
    }
    if (problems->warnings.overflowed)
        add_heading(out, problems, WHOLE_FILE, "warning: ", "more warnings are not shown");
    if (problems->errors.overflowed)
        add_heading(out, problems, WHOLE_FILE, "", "more errors are not shown; mend these first");
}

static void free_list(struct problem_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].message);
}

void problems_forget_warnings(struct problems *problems)
{
    free_list(&problems->warnings);
    problems->warnings = (struct problem_list){0};
}

void problems_free(struct problems *problems)
{
    free_list(&problems->errors);
    free_list(&problems->warnings);
    free(problems->path);
    dora__text_free(&problems->source);
    *problems = (struct problems){0};
}
