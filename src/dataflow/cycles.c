/* In a cycle whose edges all wait, full queues would block every sender for ever. A depth-first
 * search along the flow of data finds the edges that lead back; without them no cycle is left. */
#include "dataflow/stages.h"

enum progress { UNSEEN, ON_PATH, FINISHED };

struct waiting_edge {
    struct flow_input *input;
    struct vertex *reader;
    struct waiting_edge *next;
};

struct vertex {
    struct waiting_edge *unfollowed;
    struct vertex *came_from;
    enum progress progress;
    bool is_fed;
};

/* Goes backwards, so that each list ends up in the order of the file. */
static bool link_edges(struct loader *loader, struct vertex *vertices)
{
    const struct dataflow *dataflow = loader->dataflow;
    for (size_t reader = dataflow->endpoint_count; reader-- > 0;) {
        for (size_t i = dataflow->endpoints[reader].input_count; i-- > 0;) {
            struct flow_input *input = &dataflow->endpoints[reader].inputs[i];
            if (!input->waits || input->source_endpoint == NO_INDEX)
                continue;
            struct vertex *writer = &vertices[input->source_endpoint];
            struct waiting_edge *edge = loader_allocate(loader, 1, sizeof *edge);
            if (!edge)
                return false;
            *edge = (struct waiting_edge){input, &vertices[reader], writer->unfollowed};
            writer->unfollowed = edge;
            vertices[reader].is_fed = true;
        }
    }
    return true;
}

static void stop_waiting(struct loader *loader, struct flow_input *input)
{
    input->waits = false;
    problems_warning(loader->problems, input->source.position,
                     "the input %s closes a cycle in which every sender waits, so it drops "
                     "messages when full; to choose, give one input of the cycle \"queue_policy: "
                     "drop_oldest\"",
                     quote(input->id).text);
}

static void search(struct loader *loader, struct vertex *vertex)
{
    while (vertex && vertex->progress != FINISHED) {
        struct waiting_edge *edge = vertex->unfollowed;
        vertex->progress = edge ? ON_PATH : FINISHED;
        if (!edge) {
            vertex = vertex->came_from;
            continue;
        }
        vertex->unfollowed = edge->next;
        if (edge->reader->progress == ON_PATH) {
            stop_waiting(loader, edge->input);
        } else if (edge->reader->progress == UNSEEN) {
            edge->reader->came_from = vertex;
            vertex = edge->reader;
        }
    }
}

void cycles_break(struct loader *loader)
{
    size_t count = loader->dataflow->endpoint_count;
    struct vertex *vertices = loader_allocate(loader, count, sizeof *vertices);
    if (!vertices || !link_edges(loader, vertices))
        return;
    /* Starting where data starts picks the edge that a person would call the feedback. */
    for (size_t i = 0; i < count; i++)
        if (!vertices[i].is_fed)
            search(loader, &vertices[i]);
    for (size_t i = 0; i < count; i++)
        search(loader, &vertices[i]);
}
