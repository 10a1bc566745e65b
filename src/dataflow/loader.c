#include "dataflow/loader.h"

#include <stdio.h>
#include <string.h>

#include "dataflow/pool.h"

/* In characters compared: enough for every error that is shown, among thousands of names. */
enum { MOST_SUGGESTION_WORK = 100 * 1000 * 1000, LONGEST_MISTYPED = 64 };

void *loader_allocate(struct loader *loader, size_t count, size_t item_size)
{
    void *items = pool_allocate(loader->pool, count, item_size);
    if (!items)
        problems_no_memory(loader->problems);
    return items;
}

char *loader_copy(struct loader *loader, const char *bytes, size_t length)
{
    char *copy = loader_allocate(loader, length + 1, 1);
    if (copy)
        memcpy(copy, bytes, length);
    return copy;
}

const char *loader_keep(struct loader *loader, struct text *text)
{
    const char *copy = NULL;
    if (text->failed)
        problems_no_memory(loader->problems);
    else
        copy = loader_copy(loader, dora__text_string(text), text->length);
    dora__text_free(text);
    return copy;
}

bool loader_index(struct loader *loader, struct names *names, const char *name, size_t index)
{
    if (dora__names_set(names, name, index) == DORA_OK)
        return true;
    problems_no_memory(loader->problems);
    return false;
}

bool loader_first_mention(struct loader *loader, const char *topic)
{
    return dora__names_find(&loader->mentioned, topic) == NO_INDEX &&
           loader_index(loader, &loader->mentioned, topic, 0);
}

bool loader_suggest(struct loader *loader, struct suggestion *suggestion, const char *candidate)
{
    size_t length = strlen(suggestion->typed);
    if (length > LONGEST_MISTYPED || loader->suggestion_work > MOST_SUGGESTION_WORK)
        return false;
    loader->suggestion_work += LONGEST_MISTYPED + length * length + strlen(candidate);
    dora__suggest(suggestion, candidate);
    return true;
}

void loader_unknown(struct loader *loader, struct position position, const char *noun,
                    const struct suggestion *suggestion, const char *advice)
{
    if (suggestion->best)
        problems_error(loader->problems, position, "unknown %s %s; did you mean %s?", noun,
                       quote(suggestion->typed).text, quote(suggestion->best).text);
    else
        problems_error(loader->problems, position, "unknown %s %s; %s", noun,
                       quote(suggestion->typed).text, advice);
}

struct quote quote(const char *text)
{
    struct quote quoted;
    int length = 0;
    while (text[length] && length < (int)(sizeof quoted.text - sizeof "\"...\""))
        length++;
    while (length > 0 && ((unsigned char)text[length] & 0xC0) == 0x80)
        length--;
    snprintf(quoted.text, sizeof quoted.text, "\"%.*s%s\"", length, text,
             text[length] ? "..." : "");
    return quoted;
}
