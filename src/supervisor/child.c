#include "supervisor/child.h"

#include "os/affinity.h"
#include "os/clock.h"
#include "supervisor/log_file.h"
#include "supervisor/member.h"
#include "supervisor/stragglers.h"

void child_note_ending(struct child *child)
{
    if (child->ending_ns == 0)
        child->ending_ns = dora__monotonic_ns();
}

/* A launcher may put the node in the background and exit, before the node has dialled. */
static bool may_yet_dial(const struct child *child)
{
    return child->members[0].state == MEMBER_ABSENT && process_succeeded(&child->process) &&
           process_has_voice(&child->process) && child->stop_stage != KILLED;
}

void child_check_end(struct child *child)
{
    struct supervisor *supervisor = child->supervisor;
    if (!child->is_live || child->process.is_running || may_yet_dial(child))
        return;
    bool has_live_member = false;
    for (size_t i = 0; i < child->node->endpoint_count; i++) {
        if (member_is_watched(&child->members[i]))
            has_live_member = true;
        else
            member_bury(&child->members[i]);
    }
    if (has_live_member)
        return;
    child->is_live = false;
    uv_timer_stop(&child->stop_timer);
    for (size_t i = 0; i < child->node->endpoint_count; i++)
        member_end_feeds(&child->members[i]);
    if (--supervisor->live_children == 0) {
        supervisor_finish(supervisor);
        return;
    }
    /* The others run on, so this must not wait for the final report. */
    if (child_has_failed(child) && !child->was_refused && supervisor->phase == PHASE_RUNNING &&
        !supervisor->is_stopping)
        report_note(&supervisor->reporter, LEVEL_ERROR, "node \"%s\" %s", child->node->id,
                    process_describe_exit(&child->process).text);
    if ((size_t)(child - supervisor->children) == supervisor->flow->exit_with &&
        !supervisor->barrier_breaker)
        supervisor_stop(supervisor);
    stragglers_watch(supervisor);
}

static void on_child_exit(void *owner)
{
    struct child *child = owner;
    supervisor_bury_orphans(child->supervisor);
    child_check_end(child);
}

int child_init(struct child *child, struct supervisor *supervisor, const struct flow_node *node)
{
    *child = (struct child){
        .supervisor = supervisor,
        .node = node,
        .members = &supervisor->members[node->first_endpoint],
        .log = {supervisor, node->id, node->min_log_level, .file = -1, .child = child},
        .process = {.log = &child->log,
                    .on_exit = on_child_exit,
                    .on_silence = on_child_exit,
                    .owner = child}};
    child->stop_timer.data = child;
    return check_uv(uv_timer_init(&supervisor->loop, &child->stop_timer), "cannot make a timer");
}

/* Whether there is an affinity to restore. */
static bool confine(const struct child *child, struct saved_affinity *saved)
{
    const struct flow_node *node = child->node;
    if (node->cpu_count == 0)
        return false;
    if (dora__affinity_confine(node->cpus, node->cpu_count, saved) == DORA_OK)
        return true;
    report_note(&child->supervisor->reporter, LEVEL_WARN,
                "node \"%s\" runs without its `cpu_affinity`: %s", node->id, dora_last_error());
    return false;
}

int child_start(struct child *child)
{
    log_open_file(&child->log, child->node);
    struct saved_affinity saved;
    bool is_confined = confine(child, &saved);
    int rc = process_start(&child->process, child->node, FOR_RUN, &child->command_line);
    if (is_confined)
        dora__affinity_restore(&saved);
    if (rc < 0)
        return dora__wrap(rc, "node \"%s\"", child->node->id);
    child->is_live = true;
    child->supervisor->live_children++;
    return DORA_OK;
}

static void end_processes(struct child *child, enum ending ending)
{
    dora__end_group(child->process.pid, ending);
    for (size_t i = 0; i < child->node->endpoint_count; i++) {
        const struct member *member = &child->members[i];
        if (member_is_watched(member) && !dora__is_in_group(member->pid, child->process.pid))
            dora__end_process(member->pid, ending);
    }
}

void child_kill(struct child *child)
{
    if (!child->is_live)
        return;
    child->stop_stage = KILLED;
    child->outlived_launcher = !child->process.is_running;
    end_processes(child, END_AT_ONCE);
    child_check_end(child);
}

static void on_stop_timer(uv_timer_t *timer)
{
    struct child *child = timer->data;
    struct supervisor *supervisor = child->supervisor;
    if (child->stop_stage != ASKED_TO_STOP) {
        child_kill(child);
        return;
    }
    report_note(&supervisor->reporter, LEVEL_WARN,
                "node \"%s\" has not stopped after %s; terminating it. To clean up, a node exits "
                "by itself on the STOP event",
                child->node->id, dora__format_duration(supervisor->request.grace_ns).text);
    child->stop_stage = TERMINATED;
    end_processes(child, END_POLITELY);
    start_timer(timer, on_stop_timer, supervisor->request.grace_ns / 2);
}

void child_stop(struct child *child)
{
    if (!child->is_live || child->stop_stage != NOT_ASKED)
        return;
    child->stop_stage = ASKED_TO_STOP;
    for (size_t i = 0; i < child->node->endpoint_count; i++) {
        member_flag_stop(&child->members[i]);
        member_wake(&child->members[i]);
    }
    start_timer(&child->stop_timer, on_stop_timer, child->supervisor->request.grace_ns);
}

bool child_has_failed(const struct child *child)
{
    const struct process *process = &child->process;
    bool ended_as_told = child->stop_stage >= TERMINATED && !child->is_straggler &&
                         dora__is_polite_exit(process->exit_code, process->exit_signal);
    return child->outlived_launcher || child->has_failed_operator ||
           (!process_succeeded(process) && !ended_as_told);
}

void child_close(struct child *child)
{
    process_close(&child->process);
    close_handle(&child->stop_timer);
}

void child_free(struct child *child)
{
    if (child->supervisor)
        log_close(&child->log);
    process_free(&child->process);
    command_line_free(&child->command_line);
}
