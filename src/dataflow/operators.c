/* A node's `operator` or `operators`, each of which is an endpoint. */
#include <string.h>

#include "base/memory.h"
#include "dataflow/fields.h"
#include "dataflow/keys.h"
#include "dataflow/programs.h"
#include "dataflow/settings.h"
#include "dataflow/stages.h"
#include "dataflow/words.h"

#define DEFAULT_OPERATOR_ID "op"

static void read_python(struct loader *loader, const struct entry *field,
                        struct flow_operator *hosted)
{
    hosted->kind = OPERATOR_PYTHON;
    if (field->value->kind != VALUE_MAP) {
        hosted->is_url = location_read(loader, field, &hosted->source);
        return;
    }
    const struct value *fields = keys_check(loader, field->value, IN_PYTHON);
    if (!fields)
        return;
    if (!tree_find(fields, "source"))
        problems_error(loader->problems, field->position,
                       "\"python\" has no source; add \"source: file.py\"");
    hosted->is_url = location_read(loader, tree_find(fields, "source"), &hosted->source);
    hosted->conda_env = field_text(loader, tree_find(fields, "conda_env"));
}

static void read_code(struct loader *loader, const struct value *fields,
                      struct flow_operator *hosted)
{
    const struct entry *python = tree_find(fields, "python");
    const struct entry *library = tree_find(fields, "shared-library");
    hosted->kind = OPERATOR_NATIVE;
    if (python && library)
        problems_error(loader->problems, library->position,
                       "an operator has \"python\" or \"shared-library\", not both; remove one");
    else if (python)
        read_python(loader, python, hosted);
    else if (library)
        hosted->is_url = location_read(loader, library, &hosted->source);
    else if (!tree_find(fields, "wasm"))
        problems_error(
            loader->problems, fields->position,
            "this operator has no code; add \"python: file.py\" or \"shared-library: name\"");
}

/* One process has one interpreter. */
static void share_conda_env(struct loader *loader, struct flow_node *node, struct flow_text wanted)
{
    if (wanted.value && node->conda_env.value && strcmp(wanted.value, node->conda_env.value) != 0)
        problems_error(
            loader->problems, wanted.position,
            "another operator of this node uses the conda environment %s; give this one a "
            "node of its own",
            quote(node->conda_env.value).text);
    else if (wanted.value)
        node->conda_env = wanted;
}

static void append_build(struct loader *loader, struct flow_node *node, const struct entry *field)
{
    struct flow_command *own = NULL;
    size_t count = 0;
    words_read_build(loader, field, &own, &count);
    if (!own || count == 0)
        return;
    /* Room doubles, so that many operators with a build each cost linear time. */
    size_t total = node->build_count + count;
    if (total > loader->build_room) {
        struct flow_command *all = loader_allocate(loader, 2 * total, sizeof *all);
        if (!all)
            return;
        if (node->build_count > 0)
            memcpy(all, node->build, node->build_count * sizeof *all);
        node->build = all;
        loader->build_room = 2 * total;
    }
    memcpy(node->build + node->build_count, own, count * sizeof *own);
    node->build_count = total;
}

/* The name by which sources find an operator of `operators`. NULL after a mistake. */
static const char *register_name(struct loader *loader, const struct flow_node *node,
                                 struct flow_text id)
{
    struct text text = {0};
    dora__text_format(&text, "%s/%s", node->id ? node->id : "", id.value);
    const char *name = loader_keep(loader, &text);
    if (!name)
        return NULL;
    if (dora__names_find(&loader->operator_names, name) == NO_INDEX)
        return loader_index(loader, &loader->operator_names, name, loader->dataflow->endpoint_count)
                   ? name
                   : NULL;
    problems_error(loader->problems, id.position,
                   "this node already has an operator %s; give this one another id",
                   quote(id.value).text);
    return NULL;
}

static struct flow_text read_id(struct loader *loader, const struct flow_node *node,
                                const struct value *fields)
{
    const struct entry *field = tree_find(fields, "id");
    struct flow_text id = field_text(loader, field);
    if (!field && node->names_operators)
        problems_error(loader->problems, fields->position,
                       "this operator has no id; add \"id: name\"");
    else if (!field)
        id.value = DEFAULT_OPERATOR_ID;
    else if (id.value && !check_id(loader, id.value, id.position, ID_NODE))
        id.value = NULL;
    return id;
}

static void read_operator(struct loader *loader, const struct entry *item, size_t node_index)
{
    struct flow_node *node = &loader->dataflow->nodes[node_index];
    const struct value *fields = NULL;
    if (field_is(loader, item, VALUE_MAP, "write its keys, such as \"python: file.py\", below it"))
        fields = keys_check(loader, item->value, IN_OPERATOR);
    struct flow_text id = fields ? read_id(loader, node, fields) : (struct flow_text){0};
    const char *name =
        id.value && node->names_operators ? register_name(loader, node, id) : node->id;
    loader->operator_names_in_doubt |= !id.value || !name;
    if (!fields)
        return;
    struct flow_endpoint *endpoint = endpoint_read(loader, fields, node_index, name);
    struct flow_operator *hosted = &endpoint->hosted;
    hosted->id = id.value;
    field_text(loader, tree_find(fields, "name"));
    endpoint->description = field_text(loader, tree_find(fields, "description")).value;
    read_code(loader, fields, hosted);
    share_conda_env(loader, node, hosted->conda_env);
    append_build(loader, node, tree_find(fields, "build"));
    settings_read_logs(loader, fields, node);
}

static void refuse_program_keys(struct loader *loader, const struct value *fields)
{
    static const char move_it[] = "move it into the operator";
    static const char use_url[] = "give the operator's file as a path or a URL";
    static const char *const advice[][2] = {
        {"path", "give the program a node of its own"},
        {"args", "pass values with \"env\""},
        {"git", use_url},
        {"branch", use_url},
        {"tag", use_url},
        {"rev", use_url},
        {"path_sha256", "it verifies only a \"path\", so remove it"},
        {"inputs", move_it},
        {"outputs", move_it},
        {"input_types", move_it},
        {"output_types", move_it},
        {"output_metadata", move_it},
        {"output_framing", move_it},
        {"pattern", move_it},
        {"send_stdout_as", move_it},
        {"send_logs_as", move_it},
    };
    for (size_t i = 0; i < COUNT_OF(advice); i++) {
        const struct entry *field = tree_find(fields, advice[i][0]);
        if (field)
            problems_error(loader->problems, field->position,
                           "a node with operators has no \"%s\"; %s", advice[i][0], advice[i][1]);
    }
}

size_t operators_count(const struct value *node_fields)
{
    const struct entry *list = node_fields ? tree_find(node_fields, "operators") : NULL;
    return list && list->value->kind == VALUE_LIST ? MAX_OF(list->value->count, 1) : 1;
}

bool operators_read(struct loader *loader, const struct value *fields, size_t node_index)
{
    const struct entry *single = tree_find(fields, "operator");
    const struct entry *list = tree_find(fields, "operators");
    if (!single && !list)
        return false;
    refuse_program_keys(loader, fields);
    words_read_args(loader, NULL, &loader->dataflow->nodes[node_index].args);
    loader->build_room = 0;
    loader->dataflow->nodes[node_index].names_operators = list;
    if (single && list)
        problems_error(
            loader->problems, single->position,
            "a node has \"operator\" or \"operators\", not both; move this one into the list");
    if (!list) {
        read_operator(loader, single, node_index);
    } else if (field_is(loader, list, VALUE_LIST, "start each operator with \"- id: name\"")) {
        if (list->value->count == 0)
            problems_error(loader->problems, list->position,
                           "this node has no operators; list at least one");
        for (size_t i = 0; i < list->value->count; i++)
            read_operator(loader, &list->value->entries[i], node_index);
    }
    return true;
}
