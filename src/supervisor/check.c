#include "supervisor/check.h"

#include <stdlib.h>

#include "supervisor/member.h"

static bool needs_nothing_made(const struct dataflow *flow, const struct flow_node *node)
{
    for (size_t i = 0; i < node->endpoint_count; i++)
        if (flow->endpoints[node->first_endpoint + i].hosted.is_url)
            return false;
    return node->build_count == 0 && !node->git.url.value && node->program_kind == PROGRAM_FILE;
}

static void resolve_all(struct supervisor *supervisor)
{
    const struct dataflow *flow = supervisor->flow;
    for (size_t i = 0; i < flow->endpoint_count; i++)
        member_init(&supervisor->members[i], NULL, &flow->endpoints[i]);
    for (size_t i = 0; i < flow->node_count; i++) {
        struct command_line line = {0};
        if (needs_nothing_made(flow, &flow->nodes[i]))
            program_resolve(supervisor, &flow->nodes[i], &line);
        command_line_free(&line);
    }
    for (size_t i = 0; i < flow->endpoint_count; i++)
        member_free(&supervisor->members[i]);
}

void check_programs(const char *path, struct dataflow *flow, struct problems *problems)
{
    /* The part of a supervisor that finding programs needs. */
    struct supervisor supervisor = {.path = path,
                                    .address = "",
                                    .request.dataflow_id = "",
                                    .flow = flow,
                                    .problems = *problems};
    supervisor.members = dora__allocate(flow->endpoint_count, sizeof *supervisor.members);
    int rc = supervisor.members ? supervisor_find_workdir(&supervisor) : dora__no_memory();
    if (rc == DORA_OK)
        rc = program_choose_python(&supervisor);
    if (rc == DORA_OK)
        resolve_all(&supervisor);
    *problems = supervisor.problems;
    if (rc < 0)
        problems_error(problems, WHOLE_FILE, "%s", dora_last_error());
    free(supervisor.members);
    free(supervisor.workdir);
    free(supervisor.python_environment);
}
