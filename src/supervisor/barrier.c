#include "supervisor/barrier.h"

#include "os/clock.h"
#include "supervisor/stragglers.h"
#include "supervisor/wire.h"

static void start(struct member *member, int64_t start_ns)
{
    member->state = MEMBER_STARTED;
    connection_send(
        member->connection,
        &(struct control_draft){.verb = "start", .fields = {{"start_ns", .number = start_ns}}});
}

static void refuse(struct member *member)
{
    const struct child *breaker = member->child->supervisor->barrier_breaker;
    /* The other operators of a failing node need no telling; they go straight to their stop. */
    if (member->child == breaker && breaker->has_failed_operator) {
        start(member, dora__monotonic_ns());
        return;
    }
    member->child->was_refused = member->child != breaker;
    connection_refuse(member->connection, "node \"%s\" ended before the dataflow started",
                      breaker->node->id);
}

static void open_barrier(struct supervisor *supervisor)
{
    supervisor->phase = PHASE_RUNNING;
    uv_timer_stop(&supervisor->slowness_timer);
    for (size_t i = 0; i < supervisor->wire_count; i++)
        wire_hand_out(&supervisor->wires[i]);
    /* Readers get a head start on the sources. */
    int64_t start_ns = dora__monotonic_ns();
    for (size_t i = 0; i < supervisor->flow->endpoint_count; i++)
        if (supervisor->members[i].inbound)
            start(&supervisor->members[i], start_ns);
    for (size_t i = 0; i < supervisor->flow->endpoint_count; i++)
        if (!supervisor->members[i].inbound)
            start(&supervisor->members[i], start_ns);
    stragglers_watch(supervisor);
}

void barrier_arrive(struct member *member)
{
    struct supervisor *supervisor = member->child->supervisor;
    member->state = MEMBER_READY;
    if (supervisor->barrier_breaker)
        refuse(member);
    else if (supervisor->is_stopping)
        start(member, dora__monotonic_ns());
    else if (++supervisor->ready_members == supervisor->flow->endpoint_count)
        open_barrier(supervisor);
}

void barrier_note_departure(struct member *member)
{
    struct supervisor *supervisor = member->child->supervisor;
    if (supervisor->phase != PHASE_STARTING || supervisor->is_stopping ||
        supervisor->barrier_breaker)
        return;
    supervisor->barrier_breaker = member->child;
    for (size_t i = 0; i < supervisor->flow->endpoint_count; i++)
        if (supervisor->members[i].state == MEMBER_READY)
            refuse(&supervisor->members[i]);
}

void barrier_release(struct supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->flow->endpoint_count && !supervisor->barrier_breaker; i++)
        if (supervisor->members[i].state == MEMBER_READY)
            start(&supervisor->members[i], dora__monotonic_ns());
}
