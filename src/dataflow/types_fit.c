/* Whether what an output sends suits an input: parameters, and the rules that widen a type. */
#include <string.h>

#include "base/memory.h"
#include "dataflow/fields.h"
#include "dataflow/types.h"

enum { MOST_STEPS = 3 };

struct widening {
    struct type *to;
    struct widening *next;
};

static const char *const built_in_rules[][2] = {
    {"std/core/v1/UInt8", "std/core/v1/UInt32"},
    {"std/core/v1/UInt32", "std/core/v1/UInt64"},
    {"std/core/v1/Int32", "std/core/v1/Int64"},
    {"std/core/v1/Float32", "std/core/v1/Float64"},
};

static void add_rule(struct typing *typing, struct type *from, struct type *to)
{
    struct widening *rule = from && to ? loader_allocate(typing->loader, 1, sizeof *rule) : NULL;
    if (rule) {
        *rule = (struct widening){to, from->widenings};
        from->widenings = rule;
    }
}

static struct type *read_rule_end(struct typing *typing, const struct entry *rule, const char *key)
{
    const struct entry *field = tree_find(rule->value, key);
    if (!field)
        problems_error(typing->loader->problems, rule->position,
                       "this rule has no \"%s\"; write \"{from: TYPE, to: TYPE}\"", key);
    struct flow_text urn = field_text(typing->loader, field);
    /* Upstream lets a rule name an unknown type, even when types are strict. */
    bool is_strict = typing->is_strict;
    typing->is_strict = false;
    struct type *type = catalogue_annotate(typing, urn).type;
    typing->is_strict = is_strict;
    return type;
}

void fit_read_rules(struct typing *typing, const struct entry *field)
{
    struct loader *loader = typing->loader;
    for (size_t i = 0; i < COUNT_OF(built_in_rules); i++)
        add_rule(typing, type_table_find(&typing->types, built_in_rules[i][0]),
                 type_table_find(&typing->types, built_in_rules[i][1]));
    if (!field_is(loader, field, VALUE_LIST, "write \"- {from: TYPE, to: TYPE}\" for each rule"))
        return;
    if (field->value->count > MOST_TYPE_RULES) {
        problems_error(loader->problems, field->position,
                       "more than %d type rules; remove those that no edge needs", MOST_TYPE_RULES);
        return;
    }
    for (size_t i = 0; i < field->value->count; i++) {
        const struct entry *rule = &field->value->entries[i];
        if (!field_is(loader, rule, VALUE_MAP, "write \"{from: TYPE, to: TYPE}\""))
            continue;
        struct type *from = read_rule_end(typing, rule, "from");
        add_rule(typing, from, read_rule_end(typing, rule, "to"));
    }
}

/* Breadth first, so each rule is followed at most once. */
static bool widens_to(struct typing *typing, struct type *from, const struct type *to)
{
    struct type *reached[1 + COUNT_OF(built_in_rules) + MOST_TYPE_RULES];
    size_t count = 0;
    size_t next = 0;
    reached[count++] = from;
    from->last_search = ++typing->search_count;
    for (int step = 0; step < MOST_STEPS; step++) {
        for (size_t end = count; next < end; next++) {
            for (struct widening *rule = reached[next]->widenings; rule; rule = rule->next) {
                if (rule->to->last_search != typing->search_count)
                    reached[count++] = rule->to;
                rule->to->last_search = typing->search_count;
            }
        }
    }
    return to->last_search == typing->search_count;
}

struct word {
    const char *text;
    size_t length;
};

struct parameter {
    struct word key;
    struct word value;
};

/* Reads from behind the delimiter at `*at` up to the next one. */
static struct word next_word(const char **at)
{
    const char *start = *at + 1 + strspn(*at + 1, " ");
    size_t length = strcspn(start, "[=,]");
    *at = start + length;
    while (length > 0 && start[length - 1] == ' ')
        length--;
    return (struct word){start, length};
}

/* `*at` is at the "[" or "," before the parameter. False at the end, and at a malformed one. */
static bool next_parameter(const char **at, struct parameter *parameter)
{
    if (!*at || (**at != '[' && **at != ','))
        return false;
    const char *end = *at;
    parameter->key = next_word(&end);
    if (*end != '=')
        return false;
    parameter->value = next_word(&end);
    if (!parameter->key.length || !parameter->value.length || *end == '[')
        return false;
    *at = end;
    return true;
}

bool fit_parameters_are_sound(const char *parameters)
{
    struct parameter parameter;
    while (next_parameter(&parameters, &parameter))
        continue;
    return !parameters || strcmp(parameters, "]") == 0;
}

static bool are_equal(struct word a, struct word b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static bool parameters_agree(const char *sent, const char *expected)
{
    struct parameter ours;
    struct parameter theirs;
    for (const char *a = strchr(sent, '['); next_parameter(&a, &ours);)
        for (const char *b = strchr(expected, '['); next_parameter(&b, &theirs);)
            if (are_equal(ours.key, theirs.key) && !are_equal(ours.value, theirs.value))
                return false;
    return true;
}

bool fit_allows(struct typing *typing, const struct annotation *sent,
                const struct annotation *expected)
{
    if (strcmp(expected->type->urn, "std/core/v1/Bytes") == 0)
        return true;
    if (sent->type == expected->type)
        return parameters_agree(sent->text, expected->text);
    return widens_to(typing, sent->type, expected->type);
}
