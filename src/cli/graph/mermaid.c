/* A diagram as a Mermaid flowchart. */
#include <string.h>

#include "base/memory.h"
#include "cli/graph/diagram.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

static bool is_among(char character, const char *set)
{
    return character && strchr(set, character);
}

static bool is_plain_id(const char *name)
{
    /* Mermaid's keywords, and the members of every JavaScript object, which trip its layout. */
    static const char *const reserved[] = {
        "accdescr",  "acctitle",       "call",     "class",       "classdef",
        "click",     "constructor",    "default",  "end",         "flowchart",
        "graph",     "hasownproperty", "href",     "interpolate", "isprototypeof",
        "linkstyle", "root",           "style",    "subgraph",    "propertyisenumerable",
        "swimlane",  "tolocalestring", "tostring", "v",           "valueof"};
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (dora__is_word(name, length, reserved[i]))
            return false;
    return is_among(*name, LETTERS) && strspn(name, LETTERS DIGITS "_") == length &&
           !dora__ends_with(name, "direction");
}

/* No plain id starts with "_", and the number keeps the made-up ones apart. */
static void add_made_up_id(struct text *out, const char *name, const char *series, size_t number)
{
    dora__text_add(out, "__");
    for (size_t i = 0; name[i] && i < 40; i++)
        dora__text_append(out, is_among(name[i], LETTERS DIGITS) ? &name[i] : "_", 1);
    dora__text_format(out, "_%s%zu", series, number);
}

static void add_shape_id(struct text *out, const struct diagram *diagram, size_t index)
{
    const char *name = diagram->shapes[index].name;
    if (is_plain_id(name))
        dora__text_add(out, name);
    else
        add_made_up_id(out, name, "", index);
}

/* Whether a character means nothing to Mermaid, Markdown or HTML where it stands. */
static bool is_inert(const char *start, const char *at)
{
    static const char keyword[] = "direction"; /* which counts even between quotes */
    size_t before = (size_t)(at - start);
    if ((unsigned char)*at >= 0x80 || is_among(*at, LETTERS DIGITS ",/()[]=?'"))
        return *at != '(' || before == 0 || at[-1] != ']';
    if (before == 0)
        return false;
    if (*at == ' ')
        return before < strlen(keyword) ||
               memcmp(at - strlen(keyword), keyword, strlen(keyword)) != 0;
    return is_among(*at, "_.-") && is_among(at[-1], LETTERS DIGITS) &&
           (is_among(at[1], LETTERS DIGITS) || (*at == '.' && is_among(at[-1], LETTERS)));
}

/* For use between quotes. */
static void add_text(struct text *out, const char *string)
{
    for (const char *at = string; *at; at++) {
        if (*at == '\n')
            dora__text_add(out, "<br/>");
        else if (is_inert(string, at))
            dora__text_append(out, at, 1);
        else
            dora__text_format(out, "#%d;", *at);
    }
}

/* With no emphasis and no rule, whose markup some versions of Mermaid show as it is written. */
static void add_label(struct text *out, const char *title, const char *description)
{
    dora__text_add(out, "\"");
    add_text(out, title);
    dora__text_add(out, *description ? "<br/>" : "");
    add_text(out, description);
    dora__text_add(out, "\"");
}

/* A source narrows towards its outputs, and a sink widens from its inputs. */
static void add_shape(struct text *out, const struct diagram *diagram, size_t index, int indent)
{
    const struct shape *shape = &diagram->shapes[index];
    dora__text_format(out, "%*s", indent, "");
    add_shape_id(out, diagram, index);
    dora__text_add(out, !shape->has_inputs ? "[\\" : !shape->has_outputs ? "[/" : "[");
    add_label(out, shape->title, shape->description);
    dora__text_add(out, !shape->has_inputs ? "/]\n" : !shape->has_outputs ? "\\]\n" : "]\n");
}

static void add_members(struct text *out, const struct diagram *diagram, size_t index, int depth)
{
    const struct group *parent = &diagram->groups[index];
    for (size_t i = parent->first_shape; i != NO_INDEX; i = diagram->shapes[i].next)
        add_shape(out, diagram, i, 2 * MAX_OF(depth, 1));
    for (size_t i = parent->first_group; i != NO_INDEX; i = diagram->groups[i].next) {
        const struct group *group = &diagram->groups[i];
        dora__text_format(out, "%*ssubgraph ", 2 * depth, "");
        if (group->kind == GROUP_OPERATORS && is_plain_id(group->name))
            dora__text_add(out, group->name);
        else
            add_made_up_id(out, group->name, "g", i);
        dora__text_add(out, " [");
        add_label(out, group->title, group->description);
        dora__text_add(out, "]\n");
        add_members(out, diagram, i, depth + 1);
        dora__text_format(out, "%*send\n", 2 * depth, "");
    }
}

static void add_built_in_sources(struct text *out, const struct diagram *diagram)
{
    if (diagram->shape_count == diagram->endpoint_count)
        return;
    dora__text_add(out, "subgraph ___dora___ [dora]\n");
    size_t timer_count = 0;
    for (size_t i = diagram->endpoint_count; i < diagram->shape_count; i++) {
        if (diagram->shapes[i].kind != SHAPE_TIMER)
            continue;
        if (timer_count++ == 0)
            dora__text_add(out, "  subgraph ___timer_timer___ [timer]\n");
        add_shape(out, diagram, i, 4);
    }
    if (timer_count > 0)
        dora__text_add(out, "  end\n");
    for (size_t i = diagram->endpoint_count; i < diagram->shape_count; i++)
        if (diagram->shapes[i].kind == SHAPE_LOGS)
            add_shape(out, diagram, i, 2);
    dora__text_add(out, "end\n");
}

static void add_link(struct text *out, const struct diagram *diagram, const struct link *link)
{
    struct text buffer = {0};
    link_describe(link, &buffer);
    const char *label = dora__text_string(&buffer);
    bool is_bare = strspn(label, LETTERS DIGITS "_ ") == buffer.length;
    dora__text_add(out, "  ");
    add_shape_id(out, diagram, link->from);
    dora__text_add(out, " -- ");
    if (is_bare)
        add_text(out, label);
    else
        add_label(out, label, "");
    dora__text_add(out, " --> ");
    add_shape_id(out, diagram, link->to);
    dora__text_add(out, "\n");
    out->failed |= buffer.failed;
    dora__text_free(&buffer);
}

void mermaid_write(const struct diagram *diagram, struct text *out)
{
    dora__text_add(out, "flowchart TB\n");
    add_members(out, diagram, ROOT_GROUP, 0);
    add_built_in_sources(out, diagram);
    for (size_t i = 0; i < diagram->link_count; i++)
        add_link(out, diagram, &diagram->links[i]);
}
