#include "base/memory.h"
#include "dataflow/fields.h"
#include "dataflow/ports.h"

static const char *const framing_names[] = {"raw", "arrow-ipc"};
static const struct choices framings = {"framing", framing_names, COUNT_OF(framing_names)};

static void read_output(struct loader *loader, const struct entry *item,
                        struct flow_endpoint *endpoint, struct endpoint_notes *notes)
{
    if (!field_is(loader, item, VALUE_TEXT, "give just the output's name")) {
        notes->outputs_in_doubt = true;
        return;
    }
    const char *id = item->value->text;
    if (!check_id(loader, id, item->position, ID_PORT))
        notes->outputs_in_doubt = true;
    if (dora__names_find(&notes->outputs, id) != NO_INDEX)
        problems_warning(loader->problems, item->position,
                         "the output %s is listed twice; remove one", quote(id).text);
    else if (loader_index(loader, &notes->outputs, id, endpoint->output_count))
        endpoint->outputs[endpoint->output_count++] = id;
}

/* Every message has the same framing here, so the choice only has to be a valid one. */
static void check_framing(struct loader *loader, const struct entry *field)
{
    if (field_is(loader, field, VALUE_MAP, "write \"output: raw\" on each line below it"))
        for (size_t i = 0; i < field->value->count; i++)
            field_choice(loader, &field->value->entries[i], &framings);
}

static void read_list(struct loader *loader, struct flow_endpoint *endpoint,
                      struct endpoint_notes *notes)
{
    const struct entry *field = tree_find(notes->fields, "outputs");
    if (!field)
        return;
    bool is_list = field_is(loader, field, VALUE_LIST, "write \"outputs: [one, two]\"");
    notes->outputs_in_doubt |= !is_list || field->repeated;
    if (!is_list)
        return;
    const struct value *list = field->value;
    endpoint->outputs = loader_allocate(loader, list->count, sizeof *endpoint->outputs);
    for (size_t i = 0; endpoint->outputs && i < list->count; i++)
        read_output(loader, &list->entries[i], endpoint, notes);
}

/* The output that `key` names. Upstream runs a node whose list lacks it, so a miss only warns. */
static size_t find_named(struct loader *loader, const struct flow_endpoint *endpoint,
                         const struct endpoint_notes *notes, const char *key)
{
    struct flow_text id = field_text(loader, tree_find(notes->fields, key));
    size_t index = id.value ? dora__names_find(&notes->outputs, id.value) : NO_INDEX;
    if (!id.value || index != NO_INDEX || notes->outputs_in_doubt)
        return index;
    struct suggestion output = outputs_suggest(loader, endpoint, id.value);
    if (output.best)
        problems_warning(loader->problems, id.position,
                         "unknown output %s, so %s sends nothing; did you mean %s?",
                         quote(id.value).text, key, quote(output.best).text);
    else
        problems_warning(loader->problems, id.position,
                         "unknown output %s, so %s sends nothing; add it to \"outputs\"",
                         quote(id.value).text, key);
    return NO_INDEX;
}

void outputs_read(struct loader *loader, struct flow_endpoint *endpoint,
                  struct endpoint_notes *notes)
{
    check_framing(loader, tree_find(notes->fields, "output_framing"));
    read_list(loader, endpoint, notes);
    endpoint->stdout_output = find_named(loader, endpoint, notes, "send_stdout_as");
    endpoint->logs_output = find_named(loader, endpoint, notes, "send_logs_as");
}

struct suggestion outputs_suggest(struct loader *loader, const struct flow_endpoint *endpoint,
                                  const char *id)
{
    struct suggestion output = {.typed = id};
    for (size_t i = 0; i < endpoint->output_count; i++)
        if (!loader_suggest(loader, &output, endpoint->outputs[i]))
            break;
    return output;
}
