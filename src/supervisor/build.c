#include "supervisor/build.h"

#include <stdlib.h>

#include "base/memory.h"
#include "os/process.h"
#include "supervisor/process.h"

struct step {
    const struct flow_node *node;
    const struct flow_command *command;
    struct log log;
    struct process process;
    struct step *previous;
};

struct build {
    struct supervisor *supervisor;
    const struct flow_node **nodes; /* sorted */
    size_t next_node;
    size_t next_command;
    struct step *step;
    uv_timer_t grace_timer;
};

static void run_next_step(struct build *build);

/* Reports what went wrong at the command's place in the file. */
static void fail_step(struct build *build, const char *what)
{
    struct supervisor *supervisor = build->supervisor;
    const struct step *step = build->step;
    problems_error(&supervisor->problems, step->command->line.position,
                   "the build of node \"%s\" failed: %s", step->node->id, what);
    supervisor_report_problems(supervisor);
    /* Again, since a log level may have hidden it. */
    report_text(&supervisor->reporter, log_last_errors(&step->log));
    supervisor_finish(supervisor);
}

static void on_step_exit(void *owner)
{
    struct build *build = owner;
    struct supervisor *supervisor = build->supervisor;
    struct process *process = &build->step->process;
    process_close(process);
    process_free(process);
    if (supervisor->is_stopping) {
        supervisor_finish(supervisor);
    } else if (process_succeeded(process)) {
        run_next_step(build);
    } else {
        dora__set_error("this command %s", process_describe_exit(process).text);
        fail_step(build, dora_last_error());
    }
}

static int start_step(struct build *build, struct step *step)
{
    const struct flow_command *command = step->command;
    struct command_line line = {0};
    bool uses_uv_pip =
        build->supervisor->request.uses_uv &&
        (strcmp(command->words[0], "pip") == 0 || strcmp(command->words[0], "pip3") == 0);
    if (uses_uv_pip)
        command_line_add(&line, "uv");
    for (size_t i = 0; i < command->word_count; i++)
        command_line_add(&line, uses_uv_pip && i == 0 ? "pip" : command->words[i]);
    int rc = process_start(&step->process, step->node, FOR_BUILD, &line);
    command_line_free(&line);
    return rc;
}

static void run_next_step(struct build *build)
{
    struct supervisor *supervisor = build->supervisor;
    for (; build->next_node < supervisor->flow->node_count; build->next_node++) {
        if (build->next_command < build->nodes[build->next_node]->build_count)
            break;
        build->next_command = 0;
    }
    if (build->next_node == supervisor->flow->node_count) {
        supervisor_start_nodes(supervisor);
        return;
    }
    struct step *step = malloc(sizeof *step);
    if (!step) {
        dora__set_error("out of memory");
        supervisor_fail(supervisor);
        return;
    }
    const struct flow_node *node = build->nodes[build->next_node];
    *step = (struct step){.node = node,
                          .command = &node->build[build->next_command++],
                          .log = {supervisor, node->id, LEVEL_STDOUT, .file = -1},
                          .process = {.log = &step->log, .on_exit = on_step_exit, .owner = build},
                          .previous = build->step};
    build->step = step;
    if (start_step(build, step) < 0)
        fail_step(build, dora_last_error());
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp((*(const struct flow_node *const *)a)->id,
                  (*(const struct flow_node *const *)b)->id);
}

void build_start(struct supervisor *supervisor)
{
    const struct dataflow *flow = supervisor->flow;
    struct build *build = supervisor->build = calloc(1, sizeof *build);
    if (build)
        build->nodes = (const struct flow_node **)dora__allocate(flow->node_count, sizeof(void *));
    if (!build || !build->nodes || uv_timer_init(&supervisor->loop, &build->grace_timer) < 0) {
        dora__set_error("out of memory");
        supervisor_fail(supervisor);
        return;
    }
    build->supervisor = build->grace_timer.data = supervisor;
    for (size_t i = 0; i < flow->node_count; i++)
        build->nodes[i] = &flow->nodes[i];
    qsort((void *)build->nodes, flow->node_count, sizeof(void *), compare_ids);
    run_next_step(build);
}

bool build_awaits(const struct build *build, int64_t pid)
{
    return build && build->step && build->step->process.is_running &&
           build->step->process.pid == pid;
}

static void on_grace_over(uv_timer_t *timer)
{
    supervisor_finish(timer->data);
}

void build_interrupt(struct build *build)
{
    if (!build || !build->step || !build->step->process.is_running)
        return;
    dora__end_group(build->step->process.pid, END_POLITELY);
    start_timer(&build->grace_timer, on_grace_over, build->supervisor->request.grace_ns);
}

void build_close(struct build *build)
{
    if (!build)
        return;
    if (build->step)
        process_close(&build->step->process);
    close_handle(&build->grace_timer);
}

void build_free(struct build *build)
{
    if (!build)
        return;
    while (build->step) {
        struct step *step = build->step;
        build->step = step->previous;
        process_free(&step->process);
        log_close(&step->log);
        free(step);
    }
    free((void *)build->nodes);
    free(build);
}
