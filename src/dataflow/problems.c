#include "dataflow/problems.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "dataflow/bounds.h"
#include "dataflow/characters.h"

/* In characters: how much of a line is shown, and how much of that may precede the caret. */
enum { WINDOW = 100, WINDOW_BEFORE_CARET = 70 };

/* A problem, or a remark on them all, as it is shown. */
struct finding {
    const char *path;
    struct position position; /* with the column as an editor counts it */
    bool warns;
    const char *message;
    struct cursor window; /* where the part of the line that is shown begins */
};

typedef void show_function(struct text *out, const struct finding *finding);

struct further_file *problems_add_file(struct problems *problems, const char *path)
{
    char *copy = dora__copy_string(path);
    if (!copy || dora__reserve(&problems->files, &problems->file_capacity, problems->file_count + 1,
                               sizeof *problems->files) < 0) {
        free(copy);
        problems_no_memory(problems);
        return NULL;
    }
    struct further_file *file = &problems->files[problems->file_count++];
    *file = (struct further_file){.path = copy, .margin = (uint32_t)(MOST_FILE_MIB * MIB * 2)};
    /* Columns run from 0, for the whole file, to one past the last character. */
    if (file > problems->files)
        file->margin = file[-1].margin + (uint32_t)file[-1].source.length + 2;
    return file;
}

/* 0 for the main file, and from 1 for the further ones. */
static size_t file_number(const struct problems *problems, struct position position)
{
    size_t low = 0;
    for (size_t high = problems->file_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (problems->files[middle].margin <= position.column)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct further_file file_at(const struct problems *problems, struct position position)
{
    size_t number = file_number(problems, position);
    if (number > 0)
        return problems->files[number - 1];
    return (struct further_file){.path = problems->path, .source = problems->source};
}

const char *problems_path(const struct problems *problems, struct position position)
{
    const char *path = file_at(problems, position).path;
    return path ? path : "dataflow";
}

static bool is_before(const struct problems *problems, struct position a, struct position b)
{
    if (a.line == b.line || file_number(problems, a) != file_number(problems, b))
        return a.column < b.column;
    return a.line < b.line;
}

static bool is_listed(const struct problem_list *list, size_t end, struct problem problem)
{
    for (; end > 0; end--) {
        const struct problem *other = &list->items[end - 1];
        if (other->position.line != problem.position.line ||
            other->position.column != problem.position.column)
            break;
        if (strcmp(other->message, problem.message) == 0)
            return true;
    }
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
    while (at > 0 && is_before(problems, position, list->items[at - 1].position))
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

static void add_excerpt(struct text *out, struct cursor cursor, struct position position)
{
    uint32_t first = cursor.position.column;
    size_t line_start = out->length;
    dora__text_format(out, "%5" PRIu32, position.line);
    int margin = (int)(out->length - line_start);
    const char *cut = first > 1 ? "..." : "";
    dora__text_format(out, " | %s", cut);

    unsigned indent = (unsigned)strlen(cut);
    while (!cursor_at_line_end(&cursor) && cursor.position.column < first + WINDOW) {
        bool before_caret = cursor.position.column < position.column;
        unsigned width = add_line_character(out, &cursor);
        indent += before_caret ? width : 0;
    }
    dora__text_format(out, "%s\n%*s | %*s^\n", cursor_at_line_end(&cursor) ? "" : "...", margin, "",
                      (int)indent, "");
}

static void show_as_text(struct text *out, const struct finding *finding)
{
    struct position position = finding->position;
    add_visibly(out, finding->path);
    if (position.line > 0)
        dora__text_format(out, ":%" PRIu32 ":%" PRIu32, position.line, position.column);
    dora__text_add(out, finding->warns ? ": warning: " : ": ");
    add_visibly(out, finding->message);
    dora__text_add(out, "\n");
    if (position.line > 0)
        add_excerpt(out, finding->window, position);
}

/* The user's own text comes earlier in a message, so the last such question is the real one. */
static void add_json_suggestion(struct text *out, const char *message)
{
    static const char question[] = "did you mean \"";
    const char *name = NULL;
    for (const char *at = message; (at = strstr(at, question)) != NULL; name = at)
        at += strlen(question);
    const char *end = name ? strstr(name, "\"?") : NULL;
    dora__text_json(out, end ? name : NULL, end ? (size_t)(end - name) : 0);
}

static void add_json_excerpt(struct text *out, struct cursor window)
{
    struct cursor end = window;
    cursor_seek(&end, (struct position){window.position.line, window.position.column + WINDOW});
    dora__text_json(out, window.at, (size_t)(end.at - window.at));
}

static void show_as_json(struct text *out, const struct finding *finding)
{
    struct position position = finding->position;
    dora__text_add(out, "{\"file\":");
    dora__text_json_string(out, finding->path);
    if (position.line > 0)
        dora__text_format(out, ",\"line\":%" PRIu32 ",\"column\":%" PRIu32, position.line,
                          position.column);
    else
        dora__text_add(out, ",\"line\":null,\"column\":null");
    dora__text_format(out,
                      ",\"severity\":\"%s\",\"message\":", finding->warns ? "warning" : "error");
    dora__text_json_string(out, finding->message);
    dora__text_add(out, ",\"suggestion\":");
    add_json_suggestion(out, finding->message);
    dora__text_add(out, ",\"excerpt\":");
    if (position.line > 0)
        add_json_excerpt(out, finding->window);
    else
        dora__text_add(out, "null");
    dora__text_add(out, "}\n");
}

/* Problems come in order, so the window only ever moves forward through a file. */
static void move_to(struct finding *finding, const struct problems *problems,
                    struct position position)
{
    struct further_file file = file_at(problems, position);
    const char *path = problems_path(problems, position);
    if (path != finding->path)
        finding->window = cursor_start(dora__text_string(&file.source), file.source.length);
    finding->path = path;
    position.column -= file.margin;
    finding->position = position;
    position.column = position.column > WINDOW ? position.column - WINDOW_BEFORE_CARET : 1;
    if (position.line > 0)
        cursor_seek(&finding->window, position);
}

static void render(const struct problems *problems, struct text *out, show_function *show)
{
    const char *path = problems_path(problems, WHOLE_FILE);
    if (problems->out_of_memory) {
        show(out,
             &(struct finding){.path = path, .message = "out of memory; free some and try again"});
        return;
    }
    const struct problem *error = problems->errors.items;
    const struct problem *errors_end = error + problems->errors.count;
    const struct problem *warning = problems->warnings.items;
    const struct problem *warnings_end = warning + problems->warnings.count;
    for (struct finding finding = {0}; error < errors_end || warning < warnings_end;) {
        finding.warns =
            error == errors_end ||
            (warning < warnings_end && is_before(problems, warning->position, error->position));
        const struct problem *next = finding.warns ? warning++ : error++;
        finding.message = next->message;
        move_to(&finding, problems, next->position);
        show(out, &finding);
    }
    if (problems->warnings.overflowed)
        show(out, &(struct finding){
                      .path = path, .warns = true, .message = "more warnings are not shown"});
    if (problems->errors.overflowed)
        show(out, &(struct finding){.path = path,
                                    .message = "more errors are not shown; mend these first"});
}

void problems_render(struct problems *problems, struct text *out)
{
    render(problems, out, show_as_text);
}

void problems_render_json(struct problems *problems, struct text *out)
{
    render(problems, out, show_as_json);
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
    for (size_t i = 0; i < problems->file_count; i++) {
        free(problems->files[i].path);
        dora__text_free(&problems->files[i].source);
    }
    free(problems->files);
    *problems = (struct problems){0};
}
