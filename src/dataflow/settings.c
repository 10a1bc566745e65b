#include "dataflow/settings.h"

#include <string.h>

#include "base/memory.h"
#include "dataflow/bounds.h"
#include "dataflow/fields.h"
#include "dataflow/keys.h"
#include "dataflow/modules.h"
#include "dataflow/numbers.h"
#include "dataflow/variables.h"

enum { DEFAULT_ROTATED_FILES = 5 };

/* NULL if the field is absent or no map. */
static const struct value *check_section(struct loader *loader, const struct entry *field,
                                         enum key_place place, const char *advice)
{
    return field_is(loader, field, VALUE_MAP, advice) ? keys_check(loader, field->value, place)
                                                      : NULL;
}

/* Returns the machine, or NULL. */
static const char *read_deploy(struct loader *loader, const struct entry *field)
{
    static const char *const ways[] = {"local", "scp", "http"};
    const struct value *fields =
        check_section(loader, field, IN_DEPLOY, "write \"machine: name\" below it");
    if (!fields)
        return NULL;
    const struct entry *labels = tree_find(fields, "labels");
    if (field_is(loader, labels, VALUE_MAP, "write \"name: value\" on each line below it"))
        for (size_t i = 0; i < labels->value->count; i++)
            field_text(loader, &labels->value->entries[i]);
    field_text(loader, tree_find(fields, "working_dir"));
    field_choice(loader, tree_find(fields, "distribute"),
                 &(struct choices){"way to distribute", ways, COUNT_OF(ways)});
    return field_text(loader, tree_find(fields, "machine")).value;
}

static void check_debug(struct loader *loader, const struct entry *field)
{
    const struct value *fields =
        check_section(loader, field, IN_DEBUG, "write \"enable_debug_inspection: true\" below it");
    if (fields)
        field_bool(loader, tree_find(fields, "enable_debug_inspection"), &(bool){false});
}

static void check_health_interval(struct loader *loader, const struct entry *field)
{
    int64_t interval_ns = -1;
    field_seconds(loader, field, &interval_ns);
    if (field && interval_ns == 0)
        problems_error(loader->problems, field->value->position,
                       "%s cannot be %s; write seconds above 0, such as 5", field->key,
                       quote(field->value->text).text);
}

void settings_read_root(struct loader *loader, const struct value *fields)
{
    struct dataflow *dataflow = loader->dataflow;
    variables_read(loader, tree_find(fields, "env"), &dataflow->env, &dataflow->env_count);
    field_bool(loader, tree_find(fields, "exit_when_nodes_finish"),
               &dataflow->exit_when_nodes_finish);
    check_health_interval(loader, tree_find(fields, "health_check_interval"));
    check_debug(loader, tree_find(fields, "debug"));
    read_deploy(loader, tree_find(fields, "deploy"));
}

static void check_restarts(struct loader *loader, const struct value *fields)
{
    static const char *const policies[] = {"never", "on-failure", "always"};
    static const char *const times[] = {"restart_delay", "max_restart_delay", "restart_window",
                                        "health_check_timeout", "startup_timeout"};
    field_choice(loader, tree_find(fields, "restart_policy"),
                 &(struct choices){"restart policy", policies, COUNT_OF(policies)});
    field_count(loader, tree_find(fields, "max_restarts"), UINT32_MAX, &(uint32_t){0});
    for (size_t i = 0; i < COUNT_OF(times); i++)
        field_seconds(loader, tree_find(fields, times[i]), &(int64_t){0});
}

static void read_cpus(struct loader *loader, const struct entry *field, struct flow_node *node)
{
    if (!field_is(loader, field, VALUE_LIST, "write \"cpu_affinity: [0, 1]\""))
        return;
    const struct value *list = field->value;
    node->cpus = loader_allocate(loader, list->count, sizeof *node->cpus);
    for (size_t i = 0; node->cpus && i < list->count; i++) {
        struct entry item = list->entries[i];
        item.key = "a CPU";
        field_count(loader, &item, MOST_CPU_NUMBER, &node->cpus[node->cpu_count++]);
    }
}

void settings_read_logs(struct loader *loader, const struct value *fields, struct flow_node *node)
{
    choose_level(loader, field_text(loader, tree_find(fields, "min_log_level")),
                 &node->min_log_level);
    field_size(loader, tree_find(fields, "max_log_size"), &node->max_log_bytes);
    field_count(loader, tree_find(fields, "max_rotated_files"), MOST_ROTATED_FILES,
                &node->max_rotated_files);
}

void settings_read_node(struct loader *loader, const struct value *fields, struct flow_node *node)
{
    node->min_log_level = LEVEL_STDOUT;
    node->max_rotated_files = DEFAULT_ROTATED_FILES;
    node->finish_grace_ns = -1;

    node->name = field_text(loader, tree_find(fields, "name")).value;
    node->description = field_text(loader, tree_find(fields, "description")).value;
    node->module = field_text(loader, tree_find(fields, MODULE_INSTANCE_KEY)).value;
    const char *machine = read_deploy(loader, tree_find(fields, "deploy"));
    node->machine = machine ? machine : loader->default_machine;
    variables_read(loader, tree_find(fields, "env"), &node->env, &node->env_count);
    settings_read_logs(loader, fields, node);
    read_cpus(loader, tree_find(fields, "cpu_affinity"), node);
    field_size(loader, tree_find(fields, "shared_memory_pool_size"), &node->pool_bytes);
    field_seconds(loader, tree_find(fields, "finish_grace_secs"), &node->finish_grace_ns);
    check_restarts(loader, fields);
}

void settings_check_log_names(struct loader *loader)
{
    const struct dataflow *dataflow = loader->dataflow;
    for (const struct flow_node *node = dataflow->nodes;
         node && node < dataflow->nodes + dataflow->node_count; node++) {
        const char *dot = node->id ? strrchr(node->id, '.') : NULL;
        uint64_t age;
        if (!dot || dot[1] == '0' || !parse_whole_number(dot + 1, &age))
            continue;
        const char *stem = loader_copy(loader, node->id, (size_t)(dot - node->id));
        size_t other = stem ? dora__names_find(&loader->node_ids, stem) : NO_INDEX;
        if (other != NO_INDEX && dataflow->nodes[other].max_log_bytes > 0 &&
            age <= dataflow->nodes[other].max_rotated_files)
            problems_error(loader->problems, node->position,
                           "this node's log file has the name of a rotated one of %s; give one of "
                           "them another id",
                           quote(stem).text);
    }
}
