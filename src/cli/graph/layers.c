/* Which shapes go above which. */
#include "base/memory.h"
#include "cli/graph/layout.h"
#include "dataflow/pool.h"

struct vertex {
    size_t first_link; /* of those that leave it */
    size_t next_link;  /* for the search to follow */
    size_t caller;
    size_t input_count;
    size_t place; /* in `order` */
    size_t below; /* the number of links to later vertices, and to earlier ones */
    size_t above;
    bool seen;
};

struct search {
    const struct diagram *diagram;
    struct vertex *vertices;
    size_t *next_links;
    size_t *order; /* filled from its end; only a link that closes a cycle points back in it */
    size_t unplaced;
};

static bool joins_two_endpoints(const struct diagram *diagram, const struct link *link)
{
    return link->from < diagram->endpoint_count && link->from != link->to;
}

/* Depth first, without recursion, as a chain may be as long as the dataflow. */
static void search_from(struct search *search, size_t start)
{
    if (search->vertices[start].seen)
        return;
    search->vertices[start].caller = NO_INDEX;
    for (size_t at = start; at != NO_INDEX;) {
        struct vertex *vertex = &search->vertices[at];
        vertex->seen = true;
        if (vertex->next_link == NO_INDEX) {
            vertex->place = --search->unplaced;
            search->order[vertex->place] = at;
            at = vertex->caller;
            continue;
        }
        size_t to = search->diagram->links[vertex->next_link].to;
        vertex->next_link = search->next_links[vertex->next_link];
        if (!search->vertices[to].seen) {
            search->vertices[to].caller = at;
            at = to;
        }
    }
}

/* Lists each link with the vertex that it leaves, or else with the earlier of its two. */
static void list_links(struct search *search, bool by_place)
{
    const struct diagram *diagram = search->diagram;
    for (size_t i = 0; i < diagram->endpoint_count; i++)
        search->vertices[i].first_link = search->vertices[i].next_link = NO_INDEX;
    for (size_t i = diagram->link_count; i-- > 0;) {
        const struct link *link = &diagram->links[i];
        if (!joins_two_endpoints(diagram, link))
            continue;
        struct vertex *from = &search->vertices[link->from];
        struct vertex *to = &search->vertices[link->to];
        struct vertex *owner = by_place && to->place < from->place ? to : from;
        search->next_links[i] = owner->first_link;
        owner->first_link = owner->next_link = i;
        to->input_count += !by_place;
        owner->below += by_place;
        (owner == to ? from : to)->above += by_place;
    }
}

static size_t other_end(const struct search *search, size_t link, size_t end)
{
    const struct link *links = search->diagram->links;
    return links[link].from == end ? links[link].to : links[link].from;
}

static void stack_layers(const struct search *search, size_t *layers)
{
    size_t count = search->diagram->endpoint_count;
    for (size_t i = 0; i < count; i++) {
        size_t at = search->order[i];
        for (size_t k = search->vertices[at].first_link; k != NO_INDEX; k = search->next_links[k]) {
            size_t *layer = &layers[other_end(search, k, at)];
            *layer = MAX_OF(*layer, layers[at] + 1);
        }
    }
    /* Whatever has more links below than above shortens them by moving down. */
    for (size_t i = count; i-- > 0;) {
        size_t at = search->order[i];
        const struct vertex *vertex = &search->vertices[at];
        size_t highest = SIZE_MAX;
        for (size_t k = vertex->first_link; k != NO_INDEX; k = search->next_links[k])
            highest = MIN_OF(highest, layers[other_end(search, k, at)]);
        if (vertex->below > vertex->above)
            layers[at] = highest - 1;
    }
}

bool layers_assign(const struct diagram *diagram, struct pool *pool, size_t *layers)
{
    size_t count = diagram->endpoint_count;
    struct search search = {diagram, pool_allocate(pool, count, sizeof(struct vertex)),
                            pool_allocate(pool, diagram->link_count, sizeof(size_t)),
                            pool_allocate(pool, count, sizeof(size_t)), count};
    if (!search.vertices || !search.next_links || !search.order)
        return false;
    list_links(&search, false);
    for (size_t i = 0; i < count; i++)
        if (search.vertices[i].input_count == 0)
            search_from(&search, i);
    for (size_t i = 0; i < count; i++)
        search_from(&search, i);
    list_links(&search, true);
    stack_layers(&search, layers);
    return true;
}
