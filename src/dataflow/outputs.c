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

void outputs_read(struct loader *loader, struct flow_endpoint *endpoint,
                  struct endpoint_notes *notes)
{
    check_framing(loader, tree_find(notes->fields, "output_framing"));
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
