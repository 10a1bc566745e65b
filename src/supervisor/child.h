/* One node's process, from its start to its verdict. */
#ifndef DORA_SUPERVISOR_CHILD_H
#define DORA_SUPERVISOR_CHILD_H

#include "os/process.h"
#include "supervisor/process.h"

enum stop_stage { NOT_ASKED, ASKED_TO_STOP, TERMINATED, KILLED };

struct child {
    struct supervisor *supervisor;
    const struct flow_node *node;
    struct member *members; /* node->endpoint_count of them */
    struct command_line command_line;
    struct log log;
    struct process process;
    uv_timer_t stop_timer;
    enum stop_stage stop_stage;
    bool is_live; /* the process, or one that dialled on its behalf, still runs */
    bool is_straggler;
    bool has_failed_operator;
    bool outlived_launcher; /* and was killed, which the exit status does not show */
    bool was_refused;       /* at the barrier, because another node had ended */
    int64_t ending_ns;      /* when it first closed its node or exited; 0 until then */
};

int child_init(struct child *child, struct supervisor *supervisor, const struct flow_node *node);
int child_start(struct child *child);
/* Asks it to stop; terminates it after the grace period, and kills it after half as long again. */
void child_stop(struct child *child);
void child_kill(struct child *child);
/* Call when its process, or one that dialled for it, has exited. */
void child_check_end(struct child *child);
void child_note_ending(struct child *child);
bool child_has_failed(const struct child *child);

void child_close(struct child *child);
/* Once the loop has ended. */
void child_free(struct child *child);

#endif
