#include "supervisor/stragglers.h"

#include <stdlib.h>

#include "os/clock.h"
#include "supervisor/member.h"

#define DEFAULT_FINISH_GRACE_NS (120 * NS_PER_S)
#define SHORTEST_PAUSE_NS (50 * NS_PER_MS)

/* Silence is sampled, so a node may get this fraction of its grace extra. */
enum { SAMPLES_PER_GRACE = 8 };

int stragglers_configure(struct supervisor *supervisor)
{
    const char *setting = getenv("DORA_FINISH_DRAIN_GRACE_SECS");
    supervisor->finish_grace_ns = DEFAULT_FINISH_GRACE_NS;
    if (setting && dora__is_word(setting, strlen(setting), "off"))
        supervisor->finish_grace_ns = NO_DEADLINE;
    else if (setting && *setting && !dora__parse_duration(setting, &supervisor->finish_grace_ns))
        return dora__fail(DORA_E_INVALID,
                          "DORA_FINISH_DRAIN_GRACE_SECS is \"%s\"; give seconds, or \"off\"",
                          setting);
    return DORA_OK;
}

static bool brings_new_work(const struct member *member)
{
    const struct flow_endpoint *endpoint = member->endpoint;
    size_t endless = 0;
    for (size_t i = 0; i < endpoint->input_count; i++)
        endless += endpoint->inputs[i].kind != INPUT_OUTPUT;
    return endless == endpoint->input_count ||
           (endless > 0 && supervisor_timers_keep_open(member->child->supervisor));
}

static bool has_source(const struct supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->flow->endpoint_count; i++)
        if (!supervisor->members[i].is_buried && brings_new_work(&supervisor->members[i]))
            return true;
    return false;
}

static uint64_t count_activity(const struct supervisor *supervisor)
{
    uint64_t count = 0;
    for (size_t i = 0; i < supervisor->flow->endpoint_count; i++) {
        const struct member *member = &supervisor->members[i];
        count += atomic_load(&member->page->sent);
        for (size_t j = 0; j < member->endpoint->input_count; j++)
            count += atomic_load(&member->page->inputs[j].delivered);
    }
    return count;
}

static void stop_straggler(struct child *child, int64_t grace_ns)
{
    report_note(
        &child->supervisor->reporter, LEVEL_WARN,
        "stopping node \"%s\": no source is left, and no message has moved for %s; raise its "
        "`finish_grace_secs` if it needs longer",
        child->node->id, dora__format_duration(grace_ns).text);
    child->is_straggler = true;
    child_stop(child);
}

static void on_sample(uv_timer_t *timer)
{
    struct supervisor *supervisor = timer->data;
    uint64_t activity = count_activity(supervisor);
    int64_t now_ns = dora__monotonic_ns();
    if (activity != supervisor->activity || supervisor->last_activity_ns == 0)
        supervisor->last_activity_ns = now_ns;
    supervisor->activity = activity;

    int64_t shortest_grace_ns = NO_DEADLINE;
    for (size_t i = 0; i < supervisor->flow->node_count; i++) {
        struct child *child = &supervisor->children[i];
        int64_t own_ns = child->node->finish_grace_ns;
        int64_t grace_ns = own_ns >= 0 ? own_ns : supervisor->finish_grace_ns;
        if (!child->is_live || child->stop_stage != NOT_ASKED)
            continue;
        if (now_ns - supervisor->last_activity_ns > grace_ns)
            stop_straggler(child, grace_ns);
        else
            shortest_grace_ns = MIN_OF(shortest_grace_ns, grace_ns);
    }
    if (shortest_grace_ns != NO_DEADLINE)
        start_timer(timer, on_sample,
                    MAX_OF(shortest_grace_ns / SAMPLES_PER_GRACE, SHORTEST_PAUSE_NS));
}

void stragglers_watch(struct supervisor *supervisor)
{
    if (supervisor->phase == PHASE_RUNNING && supervisor->last_activity_ns == 0 &&
        !has_source(supervisor))
        on_sample(&supervisor->straggler_timer);
}
