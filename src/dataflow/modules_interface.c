/* Where a module meets the file that uses it: its header, and the keys of an instance. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "dataflow/fields.h"
#include "dataflow/modules_parts.h"

/* An output of a node within a module. */
struct product {
    const char *name;
    const struct member *member;
    const char *source; /* as the module's other nodes would spell it; NULL after a mistake */
    const struct member *rival;
};

struct products {
    struct product *items;
    size_t count;
    size_t capacity;
    struct names names;
    bool in_doubt;
};

/* `known` ends with NULL. Returns whether all is well. */
static bool check_keys(struct loader *loader, const struct value *map, const char *const *known,
                       const char *advice)
{
    bool all_known = true;
    for (const struct entry *entry = map->entries; entry < map->entries + map->count; entry++) {
        const char *const *key = known;
        while (*key && strcmp(*key, entry->key) != 0)
            key++;
        if (*key || strncmp(entry->key, "x-", 2) == 0)
            continue;
        struct suggestion name = {.typed = entry->key};
        for (key = known; *key; key++)
            loader_suggest(loader, &name, *key);
        loader_unknown(loader, entry->position, "key", &name, advice);
        all_known = false;
    }
    return all_known;
}

size_t port_find(struct editor *editor, const struct ports *ports, const char *name,
                 struct position position, const char *noun, const char *advice)
{
    size_t index = dora__names_find(&ports->names, name);
    if (index != NO_INDEX)
        return index;
    struct suggestion port = {.typed = name};
    for (size_t i = 0; i < ports->count; i++)
        if (!loader_suggest(editor->loader, &port, ports->items[i].key))
            break;
    loader_unknown(editor->loader, position, noun, &port, advice);
    return NO_INDEX;
}

/* Adds to the ports. Returns false if a mistake may have hidden some. */
static bool read_ports(struct editor *editor, const struct entry *field, struct ports *ports)
{
    struct loader *loader = editor->loader;
    if (!field_is(loader, field, VALUE_LIST, "list the names, as in \"[one, two]\""))
        return !field;
    size_t taken = ports->count;
    struct entry *items = edit_allocate(editor, taken + field->value->count, sizeof *items);
    if (!items)
        return false;
    if (taken > 0)
        memcpy(items, ports->items, taken * sizeof *items);
    ports->items = items;

    bool sound = true;
    for (size_t i = 0; i < field->value->count; i++) {
        struct entry item = field->value->entries[i];
        item.key = field_text(loader, &item).value;
        if (!item.key || !check_id(loader, item.key, item.position, ID_PORT)) {
            sound = false;
            continue;
        }
        size_t first = dora__names_find(&ports->names, item.key);
        if (first < taken)
            problems_error(loader->problems, item.position,
                           "the input %s is both required and optional; remove one",
                           quote(item.key).text);
        else if (first != NO_INDEX)
            problems_warning(loader->problems, item.position, "%s is listed twice; remove one",
                             quote(item.key).text);
        else if (edit_index(editor, &ports->names, item.key, ports->count))
            items[ports->count++] = item;
    }
    return sound;
}

static bool read_interface(struct editor *editor, struct module *module, const struct entry *header)
{
    static const char *const keys[] = {"name", "inputs", "inputs_optional", "outputs", NULL};
    struct loader *loader = editor->loader;
    if (!header ||
        !field_is(loader, header, VALUE_MAP, "write \"name:\" and the module's ports below it"))
        return false;
    const struct value *map = header->value;
    bool sound = check_keys(loader, map, keys, "use name, inputs, inputs_optional or outputs");
    if (sound && !tree_find(map, "name"))
        problems_error(loader->problems, header->position,
                       "this module has no name; add \"name:\" below this line");
    field_text(loader, tree_find(map, "name"));
    sound &= read_ports(editor, tree_find(map, "inputs"), &module->inputs);
    module->required_count = module->inputs.count;
    sound &= read_ports(editor, tree_find(map, "inputs_optional"), &module->inputs);
    sound &= read_ports(editor, tree_find(map, "outputs"), &module->outputs);
    return sound;
}

const struct value *header_read(struct editor *editor, struct module *module,
                                const struct value *root)
{
    static const char *const keys[] = {"module", "nodes", "build", NULL};
    struct loader *loader = editor->loader;
    struct entry document = {.value = root, .position = root->position};
    if (!field_is(loader, &document, VALUE_MAP, "start a module with the line \"module:\""))
        return NULL;
    bool keys_known = check_keys(loader, root, keys, "a module's file has module, nodes and build");
    const struct entry *header = tree_find(root, "module");
    const struct entry *nodes = tree_find(root, "nodes");
    if (!header && keys_known)
        problems_error(loader->problems, root->position,
                       "this file is not a module; start it with \"module:\", and \"name:\" below");
    else if (!nodes && keys_known)
        problems_error(loader->problems, root->position,
                       "the module has no nodes; list them under \"nodes:\"");
    module->has_header = true;
    module->build = tree_find(root, "build");
    bool sound = read_interface(editor, module, header);
    sound &= field_is(loader, nodes, VALUE_LIST, "start each node with \"- id: name\"");
    return sound && nodes ? nodes->value : NULL;
}

static void check_bindings(struct editor *editor, const struct member *instance,
                           const struct value *inputs)
{
    const struct module *module = instance->module;
    bool *is_bound = edit_allocate(editor, module->inputs.count, sizeof *is_bound);
    bool all_known = is_bound;
    for (size_t i = 0; is_bound && inputs && i < inputs->count; i++) {
        const struct entry *input = &inputs->entries[i];
        size_t index = port_find(editor, &module->inputs, input->key, input->position,
                                 "module input", "remove it, or add it to the module's header");
        if (index == NO_INDEX)
            all_known = false;
        else
            is_bound[index] = true;
    }
    for (size_t i = 0; all_known && i < module->required_count; i++)
        if (!is_bound[i])
            problems_error(editor->loader->problems, instance->item.position,
                           "the module needs the input %s; give it a source under \"inputs\"",
                           quote(module->inputs.items[i].key).text);
}

void instance_check(struct editor *editor, const struct member *instance)
{
    static const char *const keys[] = {"id",     "name", "description", "module", "inputs",
                                       "params", "env",  "deploy",      "build",  NULL};
    struct loader *loader = editor->loader;
    const struct value *map = instance->item.value;
    bool keys_known = check_keys(
        loader, map, keys, "beside \"module\" a node takes inputs, params, env, deploy and build");
    field_text(loader, tree_find(map, "name"));
    field_text(loader, tree_find(map, "description"));
    field_is(loader, tree_find(map, "env"), VALUE_MAP, "write \"NAME: value\" below it");
    field_is(loader, tree_find(map, "deploy"), VALUE_MAP, "write \"machine: name\" below it");
    params_check(editor, tree_find(map, "params"));

    const struct entry *inputs = tree_find(map, "inputs");
    if (inputs && inputs->value->kind == VALUE_LIST && inputs->value->count == 0)
        inputs = NULL;
    if (inputs && !field_is(loader, inputs, VALUE_MAP, "write \"name: node/output\" below it"))
        return;
    if (instance->module && (inputs || keys_known))
        check_bindings(editor, instance, inputs ? inputs->value : NULL);
}

static void add_product(struct editor *editor, struct products *products, struct product product)
{
    size_t first = dora__names_find(&products->names, product.name);
    if (first < products->count) {
        struct product *other = &products->items[first];
        bool is_repeat =
            other->source && product.source && strcmp(other->source, product.source) == 0;
        if (!is_repeat && !other->rival)
            other->rival = product.member;
    } else if (dora__reserve(&products->items, &products->capacity, products->count + 1,
                             sizeof product) < 0) {
        problems_no_memory(editor->loader->problems);
        editor->failed = true;
    } else if (edit_index(editor, &products->names, product.name, products->count)) {
        products->items[products->count++] = product;
    }
}

/* `holder` is the node or one of its operators. */
static void add_outputs(struct editor *editor, struct products *products,
                        const struct member *member, const struct value *holder,
                        const struct value *operator_id)
{
    const struct value *outputs = value_at(holder, "outputs", VALUE_LIST);
    for (size_t i = 0; outputs && i < outputs->count; i++) {
        const char *name = outputs->entries[i].value->text;
        if (!name)
            continue;
        const struct value *source =
            edit_text(editor, member->id, "%s/%s%s%s", member->id->text,
                      operator_id ? operator_id->text : "", operator_id ? "/" : "", name);
        add_product(editor, products,
                    (struct product){.name = name, .member = member, .source = source->text});
    }
}

static void add_exports(struct editor *editor, struct products *products,
                        const struct member *instance)
{
    const struct module *module = instance->module;
    edit_charge(editor, &editor->spent, (struct extent){.values = module->outputs.count});
    for (size_t i = 0; i < module->outputs.count && !editor->failed; i++) {
        struct product product = {.name = module->outputs.items[i].key, .member = instance};
        if (module->exports[i])
            product.source =
                edit_text(editor, instance->id, "%s.%s", instance->id->text, module->exports[i])
                    ->text;
        add_product(editor, products, product);
    }
}

static void add_member(struct editor *editor, struct products *products,
                       const struct member *member)
{
    const struct value *node = member->item.value;
    if (!member->id || member->is_left_out) {
        products->in_doubt = true;
    } else if (member->is_instance) {
        add_exports(editor, products, member);
    } else {
        add_outputs(editor, products, member, node, NULL);
        add_outputs(editor, products, member, value_at(node, "operator", VALUE_MAP), NULL);
        const struct value *operators = value_at(node, "operators", VALUE_LIST);
        for (size_t i = 0; operators && i < operators->count; i++) {
            const struct value *hosted = operators->entries[i].value;
            add_outputs(editor, products, member, hosted, value_at(hosted, "id", VALUE_TEXT));
        }
    }
}

static void report_unsent(struct loader *loader, const struct products *products,
                          const struct entry *output)
{
    struct suggestion name = {.typed = output->key};
    for (size_t i = 0; i < products->count; i++)
        if (!loader_suggest(loader, &name, products->items[i].name))
            break;
    loader_unknown(loader, output->position, "output", &name,
                   "add it to the outputs of one of the module's nodes, or remove it");
}

static const char *find_export(struct loader *loader, const struct products *products,
                               const struct entry *output)
{
    size_t index = dora__names_find(&products->names, output->key);
    if (index >= products->count) {
        if (!products->in_doubt)
            report_unsent(loader, products, output);
        return NULL;
    }
    const struct product *product = &products->items[index];
    if (product->rival == product->member)
        problems_error(loader->problems, output->position,
                       "two operators of %s have the output %s; rename it in one of them",
                       quote(product->member->id->text).text, quote(output->key).text);
    else if (product->rival)
        problems_error(loader->problems, output->position,
                       "both %s and %s have the output %s; rename it in one of them",
                       quote(product->member->id->text).text, quote(product->rival->id->text).text,
                       quote(output->key).text);
    return product->source;
}

void exports_find(struct editor *editor, struct module *module)
{
    if (module->outputs.count == 0)
        return;
    struct products products = {0};
    for (size_t i = 0; i < module->member_count; i++)
        add_member(editor, &products, &module->members[i]);
    module->exports = edit_allocate(editor, module->outputs.count, sizeof *module->exports);
    for (size_t i = 0; module->exports && i < module->outputs.count; i++)
        module->exports[i] = find_export(editor->loader, &products, &module->outputs.items[i]);
    free(products.items);
    dora__names_free(&products.names);
}
