#include "control/request.h"

json_t *run_request_to_json(const struct run_request *request)
{
    return json_pack("{ss ss sO sb sb si sI sI}", "request", "run", "dataflow_id",
                     request->dataflow_id, "env", request->env, "uv", request->uses_uv,
                     "hot_reload", request->reloads, "exit_when_nodes_finish",
                     (int)request->exit_when_nodes_finish, "stop_after_ns",
                     (json_int_t)request->stop_after_ns, "grace_ns", (json_int_t)request->grace_ns);
}

bool run_request_from_json(json_t *json, struct run_request *request)
{
    int uses_uv;
    int reloads;
    int choice;
    json_int_t stop_after_ns;
    json_int_t grace_ns;
    if (json_unpack(json, "{ss so sb sb si sI sI}", "dataflow_id", &request->dataflow_id, "env",
                    &request->env, "uv", &uses_uv, "hot_reload", &reloads, "exit_when_nodes_finish",
                    &choice, "stop_after_ns", &stop_after_ns, "grace_ns", &grace_ns) < 0)
        return false;
    request->uses_uv = uses_uv;
    request->reloads = reloads;
    request->exit_when_nodes_finish = (enum choice)choice;
    request->stop_after_ns = stop_after_ns;
    request->grace_ns = grace_ns;
    return true;
}

const char *json_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}
