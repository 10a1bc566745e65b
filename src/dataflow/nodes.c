#include <inttypes.h>
#include <string.h>

#include "dataflow/bounds.h"
#include "dataflow/fields.h"
#include "dataflow/keys.h"
#include "dataflow/ports.h"
#include "dataflow/stages.h"
#include "dataflow/variables.h"
#include "dataflow/words.h"

static void doubt_outputs(struct loader *loader, const struct flow_node *node)
{
    for (size_t i = 0; i < node->endpoint_count; i++)
        loader->endpoint_notes[node->first_endpoint + i].outputs_in_doubt = true;
}

static void register_id(struct loader *loader, size_t index, struct position position)
{
    const struct flow_node *nodes = loader->dataflow->nodes;
    const char *id = nodes[index].id;
    size_t first = dora__names_find(&loader->node_ids, id);
    if (first == NO_INDEX) {
        loader_index(loader, &loader->node_ids, id, index);
        return;
    }
    problems_error(loader->problems, position,
                   "the node on line %" PRIu32 " already has the id %s; give this one another",
                   nodes[first].position.line, quote(id).text);
    doubt_outputs(loader, &nodes[first]);
    loader->operator_names_in_doubt = true;
}

static void read_id(struct loader *loader, const struct value *fields, size_t index)
{
    struct flow_node *node = &loader->dataflow->nodes[index];
    const struct entry *field = tree_find(fields, "id");
    if (!field)
        problems_error(loader->problems, node->position, "this node has no id; add \"id: name\"");
    struct flow_text id = field_text(loader, field);
    if (!field || !id.value) {
        loader->node_ids_in_doubt = true;
        return;
    }
    node->id = id.value;
    if (!check_id(loader, id.value, id.position, ID_NODE) || field->repeated)
        loader->node_ids_in_doubt = true;
    register_id(loader, index, id.position);
}

static void read_path(struct loader *loader, const struct value *fields, struct flow_node *node)
{
    const struct entry *field = tree_find(fields, "path");
    node->path = field_text(loader, field);
    if (!field || (node->path.value && !*node->path.value))
        problems_error(loader->problems, node->position,
                       "this node has no path; add \"path:\" with the program to run");
    else if (node->path.value && !refuse_path(loader, node->path))
        node->path.value = variables_expand_path(loader, field->value);
}

void log_level_read(struct loader *loader, const struct entry *field, enum level *level)
{
    struct flow_text text = field_text(loader, field);
    if (!text.value || dora__parse_level(text.value, strlen(text.value), level))
        return;
    const char *names[LEVEL_STDOUT + 1];
    for (enum level known = LEVEL_ERROR; known <= LEVEL_STDOUT; known++)
        names[known] = dora__level_name(known);
    choose_word(loader, text.value, text.position,
                &(struct choices){"log level", names, LEVEL_STDOUT + 1});
}

static void read_settings(struct loader *loader, const struct value *fields, struct flow_node *node)
{
    field_text(loader, tree_find(fields, "name"));
    field_text(loader, tree_find(fields, "description"));
    words_read_args(loader, tree_find(fields, "args"), &node->args);
    words_read_build(loader, tree_find(fields, "build"), &node->build, &node->build_count);
    variables_read(loader, tree_find(fields, "env"), &node->env, &node->env_count);
    log_level_read(loader, tree_find(fields, "min_log_level"), &node->min_log_level);
    field_size(loader, tree_find(fields, "shared_memory_pool_size"), &node->pool_bytes);
    field_seconds(loader, tree_find(fields, "finish_grace_secs"), &node->finish_grace_ns);
}

struct flow_endpoint *endpoint_read(struct loader *loader, const struct value *fields, size_t node,
                                    const char *name)
{
    struct dataflow *dataflow = loader->dataflow;
    struct endpoint_notes *notes = &loader->endpoint_notes[dataflow->endpoint_count];
    struct flow_endpoint *endpoint = &dataflow->endpoints[dataflow->endpoint_count++];
    dataflow->nodes[node].endpoint_count++;
    *endpoint = (struct flow_endpoint){
        .name = name, .node = node, .stdout_output = NO_INDEX, .logs_output = NO_INDEX};
    notes->fields = fields;
    inputs_read(loader, endpoint, notes);
    outputs_read(loader, endpoint, notes);
    return endpoint;
}

static const struct value *check_node(struct loader *loader, const struct entry *item)
{
    const struct value *fields = NULL;
    if (field_is(loader, item, VALUE_MAP, "write a node as \"- id: name\", with its keys below"))
        fields = keys_check(loader, item->value, IN_NODE);
    loader->node_ids_in_doubt |= !fields;
    return fields;
}

static void read_node(struct loader *loader, const struct entry *item, const struct value *fields)
{
    struct dataflow *dataflow = loader->dataflow;
    size_t index = dataflow->node_count++;
    struct flow_node *node = &dataflow->nodes[index];
    *node = (struct flow_node){.position = item->position,
                               .first_endpoint = dataflow->endpoint_count,
                               .min_log_level = LEVEL_STDOUT,
                               .finish_grace_ns = -1};
    loader->node_fields[index] = fields;

    read_id(loader, fields, index);
    read_settings(loader, fields, node);
    if (operators_read(loader, fields, index))
        return;
    endpoint_read(loader, fields, index, node->id);
    if (keys_replace_path(fields))
        doubt_outputs(loader, node);
    else
        read_path(loader, fields, node);
}

void nodes_read(struct loader *loader, const struct value *list)
{
    struct dataflow *dataflow = loader->dataflow;
    if (list->count > MOST_NODES) {
        problems_error(loader->problems, list->entries[MOST_NODES].position,
                       "more than %d nodes; split the dataflow", MOST_NODES);
        return;
    }
    dataflow->nodes = loader_allocate(loader, list->count, sizeof *dataflow->nodes);
    loader->node_fields = loader_allocate(loader, list->count, sizeof(const struct value *));
    const struct value **checked =
        loader_allocate(loader, list->count, sizeof(const struct value *));
    if (!dataflow->nodes || !loader->node_fields || !checked)
        return;
    size_t most_endpoints = 0;
    for (size_t i = 0; i < list->count; i++) {
        checked[i] = check_node(loader, &list->entries[i]);
        most_endpoints += operators_count(checked[i]);
    }
    dataflow->endpoints = loader_allocate(loader, most_endpoints, sizeof *dataflow->endpoints);
    loader->endpoint_notes =
        loader_allocate(loader, most_endpoints, sizeof *loader->endpoint_notes);
    for (size_t i = 0; dataflow->endpoints && loader->endpoint_notes && i < list->count; i++)
        if (checked[i])
            read_node(loader, &list->entries[i], checked[i]);
}
