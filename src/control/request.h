/* What passes between a supervisor and the command that guards it: one JSON object to a line, on
 * two pipes.
 *
 * Requests, on REQUEST_DESCRIPTOR, have a "request":
 *     run    the first, with the fields of struct run_request
 *     stop   ask every node to stop
 *     kill   end every node at once
 * The end of this pipe means that the guard has died.
 *
 * Reports, on REPORT_DESCRIPTOR, have a "report":
 *     log     time_ns, level, node (null for dora's own), target, message, fields
 *     text    text: for stderr as it stands
 *     result  inputs: [{name, delivered, dropped, unread, p50_ns, p99_ns, max_ns}],
 *             failures: [{node, reason, stderr, hint}] with the root cause first, and
 *             followers: the nodes that failed only because another had
 *
 * The supervisor's exit status is the dataflow's. */
#ifndef DORA_CONTROL_REQUEST_H
#define DORA_CONTROL_REQUEST_H

#include <stdbool.h>
#include <stdint.h>

#include <jansson.h>

enum { REQUEST_DESCRIPTOR = 3, REPORT_DESCRIPTOR = 4 };

enum choice { LEFT_TO_FILE = -1, CHOSEN_OFF, CHOSEN_ON };

enum build_mode { BUILD_AND_RUN, BUILD_ONLY, RUN_ONLY };

struct build_request {
    enum build_mode mode;
    bool is_parallel;
    bool is_offline;
    bool is_locked;
    bool writes_lockfile;
    const char *lockfile; /* NULL for the one beside the file */
};

/* Everything is borrowed. The file's path and the address are the supervisor's arguments instead,
 * since a path need not be UTF-8. */
struct run_request {
    const char *dataflow_id;
    json_t *env; /* an object of strings, or NULL */
    struct build_request build;
    bool has_strict_types;
    bool allows_shell_nodes;
    bool uses_uv;
    bool reloads;
    enum choice exit_when_nodes_finish;
    int64_t stop_after_ns; /* below 0 for never */
    int64_t grace_ns;
};

/* NULL for lack of memory. */
json_t *run_request_to_json(const struct run_request *request);
bool run_request_from_json(json_t *json, struct run_request *request);

/* A member that is a string, or else NULL. */
const char *json_text(const json_t *object, const char *key);

#endif
