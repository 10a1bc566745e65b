/* A diagram in Graphviz's language. */
#include "cli/graph/diagram.h"

/* For use between quotes, where Graphviz reads both backslashes and entities. */
static void add_text(struct text *out, const char *string)
{
    for (; *string; string++) {
        if (*string == '\n')
            dora__text_add(out, "\\n");
        else if (*string == '&')
            dora__text_add(out, "&amp;");
        else if (*string == '"' || *string == '\\')
            dora__text_format(out, "\\%c", *string);
        else
            dora__text_append(out, string, 1);
    }
}

static void add_quoted(struct text *out, const char *first_line, const char *more_lines)
{
    dora__text_add(out, "\"");
    add_text(out, first_line);
    dora__text_add(out, *more_lines ? "\\n" : "");
    add_text(out, more_lines);
    dora__text_add(out, "\"");
}

static void add_shape(struct text *out, const struct shape *shape, int indent)
{
    static const char *const looks[] = {
        [SHAPE_NODE] = "",
        [SHAPE_OPERATOR] = ", shape=component, style=solid",
        [SHAPE_TIMER] = ", shape=ellipse",
        [SHAPE_LOGS] = ", shape=note, style=solid",
    };
    dora__text_format(out, "%*s", indent, "");
    add_quoted(out, shape->name, "");
    dora__text_add(out, " [label=");
    add_quoted(out, shape->title, shape->description);
    dora__text_format(out, "%s];\n", looks[shape->kind]);
}

static void add_members(struct text *out, const struct diagram *diagram, size_t index, int indent)
{
    static const char *const styles[] = {
        [GROUP_MACHINE] = "bold", [GROUP_MODULE] = "dashed", [GROUP_OPERATORS] = "rounded"};
    const struct group *parent = &diagram->groups[index];
    for (size_t i = parent->first_shape; i != NO_INDEX; i = diagram->shapes[i].next)
        add_shape(out, &diagram->shapes[i], indent);
    for (size_t i = parent->first_group; i != NO_INDEX; i = diagram->groups[i].next) {
        const struct group *group = &diagram->groups[i];
        dora__text_format(out, "%*ssubgraph cluster_%zu {\n%*sgraph [style=%s, label=", indent, "",
                          i, indent + 2, "", styles[group->kind]);
        add_quoted(out, group->title, group->description);
        dora__text_add(out, "];\n");
        add_members(out, diagram, i, indent + 2);
        dora__text_format(out, "%*s}\n", indent, "");
    }
}

static void add_link(struct text *out, const struct diagram *diagram, const struct link *link)
{
    struct text label = {0};
    link_describe(link, &label);
    dora__text_add(out, "  ");
    add_quoted(out, diagram->shapes[link->from].name, "");
    dora__text_add(out, " -> ");
    add_quoted(out, diagram->shapes[link->to].name, "");
    dora__text_add(out, " [label=");
    add_quoted(out, dora__text_string(&label), "");
    if (link->input->kind != INPUT_OUTPUT)
        dora__text_add(out, ", style=dashed");
    else if (link->input->waits)
        dora__text_add(out, ", style=bold");
    dora__text_add(out, "];\n");
    out->failed |= label.failed;
    dora__text_free(&label);
}

void dot_write(const struct diagram *diagram, struct text *out)
{
    dora__text_add(out, "digraph dataflow {\n"
                        "  graph [fontname=Helvetica, labeljust=l];\n"
                        "  node [fontname=Helvetica, shape=box, style=rounded];\n"
                        "  edge [fontname=Helvetica, fontsize=10];\n");
    add_members(out, diagram, ROOT_GROUP, 2);
    for (size_t i = diagram->endpoint_count; i < diagram->shape_count; i++)
        add_shape(out, &diagram->shapes[i], 2);
    for (size_t i = 0; i < diagram->link_count; i++)
        add_link(out, diagram, &diagram->links[i]);
    dora__text_add(out, "}\n");
}
