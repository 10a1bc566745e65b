#include "cli/summary.h"

#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "control/request.h"

/* Past this many, only the inputs that lost something are shown. */
enum { MOST_UNEVENTFUL_ROWS = 30, MOST_FOLLOWERS_NAMED = 10 };

static long long number(const json_t *input, const char *key)
{
    return json_integer_value(json_object_get(input, key));
}

static const char *text(const json_t *object, const char *key)
{
    const char *value = json_text(object, key);
    return value ? value : "";
}

static struct label latency(const json_t *input, const char *key)
{
    return number(input, key) < 0 ? (struct label){"-"} : dora__format_duration(number(input, key));
}

static bool is_shown(const json_t *input, size_t index)
{
    return index < MOST_UNEVENTFUL_ROWS || number(input, "dropped") || number(input, "unread");
}

void summary_print_inputs(const json_t *result, FILE *stream)
{
    const json_t *inputs = json_object_get(result, "inputs");
    int width = (int)strlen("input");
    bool has_unread = false;
    size_t hidden = 0;
    size_t index;
    const json_t *input;
    if (json_array_size(inputs) == 0)
        return;
    json_array_foreach (inputs, index, input) {
        if (is_shown(input, index))
            width = MAX_OF(width, (int)strlen(text(input, "name")));
        hidden += !is_shown(input, index);
        has_unread |= number(input, "unread") > 0;
    }
    fprintf(stream, "\n%-*s  %9s  %7s%s  %11s  %8s  %8s\n", width, "input", "delivered", "dropped",
            has_unread ? "   unread" : "", "latency p50", "p99", "max");
    json_array_foreach (inputs, index, input) {
        if (!is_shown(input, index))
            continue;
        fprintf(stream, "%-*s  %9lld  %7lld", width, text(input, "name"),
                number(input, "delivered"), number(input, "dropped"));
        if (has_unread)
            fprintf(stream, "  %7lld", number(input, "unread"));
        fprintf(stream, "  %11s  %8s  %8s\n", latency(input, "p50_ns").text,
                latency(input, "p99_ns").text, latency(input, "max_ns").text);
    }
    if (hidden > 0)
        fprintf(stream, "and %zu more, which lost nothing\n", hidden);
}

static void print_failure(const json_t *failure, FILE *stream)
{
    const char *lines = text(failure, "stderr");
    fprintf(stream, "\nerror: node \"%s\" %s%s\n", text(failure, "node"), text(failure, "reason"),
            *lines ? ":" : "");
    while (*lines) {
        int length = (int)strcspn(lines, "\n");
        fprintf(stream, "    %.*s\n", length, lines);
        lines += length + (lines[length] != '\0');
    }
    if (json_text(failure, "hint"))
        fprintf(stream, "%s\n", text(failure, "hint"));
}

void summary_print_failures(const json_t *result, FILE *stream)
{
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(result, "failures"), index, item)
        print_failure(item, stream);
    const json_t *followers = json_object_get(result, "followers");
    size_t count = json_array_size(followers);
    for (index = 0; index < MIN_OF(count, MOST_FOLLOWERS_NAMED); index++)
        fprintf(stream, "%s%s", index ? ", " : "\nBecause of that, these could not start: ",
                json_string_value(json_array_get(followers, index)));
    if (count > MOST_FOLLOWERS_NAMED)
        fprintf(stream, " and %zu more", count - MOST_FOLLOWERS_NAMED);
    if (count > 0)
        fputc('\n', stream);
}
