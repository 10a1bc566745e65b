/* A node's life, from opening to the release of its last event. */
#include "node/node.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "node/event.h"
#include "node/rounds.h"
#include "node/send.h"
#include "node/types.h"
#include "os/clock.h"
#include "os/memory.h"
#include "os/process.h"

const char *dora_version(void)
{
    return DORA_VERSION;
}

static void free_peers(struct peer *peer)
{
    while (peer) {
        struct peer *next = peer->next;
        dora__shm_unmap(peer->page, sizeof *peer->page);
        dora__handle_close(&peer->bell.ringer);
        dora__extents_close(&peer->arena);
        free(peer);
        peer = next;
    }
}

static void destroy_receiver(struct receiver *receiver)
{
    for (size_t i = 0; i < receiver->input_count; i++) {
        struct input *input = &receiver->inputs[i];
        if (input->inlet)
            dora__edge_unmap(&input->inlet->edge);
        free(input->inlet);
        free(input->id);
        dora__port_type_free(&input->type);
    }
    free(receiver->inputs);
    free(receiver->round);
    free(receiver->tick_bytes);
    free_peers(receiver->writers);
    dora__free_spare_events(receiver);
    dora__wait_set_close(&receiver->pollable);
    dora__doorbell_destroy(&receiver->doorbell);
}

static void destroy_sender(struct sender *sender)
{
    for (size_t i = 0; i < sender->output_count; i++) {
        struct output *output = &sender->outputs[i];
        for (size_t j = 0; j < output->outlet_count; j++)
            dora__edge_writer_close(&output->outlets[j].writer);
        free(output->outlets);
        free(output->id);
        dora__port_type_free(&output->type);
    }
    free(sender->outputs);
    for (size_t i = 0; i < sender->undeclared_count; i++)
        free(sender->undeclared[i]);
    free((void *)sender->undeclared);
    free_peers(sender->readers);
    dora__free_spare_loans(sender);
    dora__names_free(&sender->output_indices);
    dora__arena_destroy(&sender->arena);
    dora__doorbell_destroy(&sender->doorbell);
}

void dora__node_retain(dora_node *node)
{
    atomic_fetch_add_explicit(&node->references, 1, memory_order_relaxed);
}

void dora__node_release(dora_node *node)
{
    if (atomic_fetch_sub_explicit(&node->references, 1, memory_order_acq_rel) > 1)
        return;
    destroy_receiver(&node->receiver);
    destroy_sender(&node->sender);
    dora__control_destroy(&node->incoming);
    dora__handle_close(&node->link);
    dora__shm_unmap(node->page, node->page_bytes);
    dora__shm_unmap(node->dataflow_json, node->dataflow_json_bytes);
    free(node->id);
    free(node->dataflow_id);
    free(node->config_json);
    free(node);
}

/* Makes a node that dora__node_release can take apart at any later stage. */
static int make_node(dora_node **made)
{
    dora_node *node = calloc(1, sizeof *node);
    if (!node)
        return dora__no_memory();
    int rc = dora__fork_counter(&node->fork_counter);
    if (rc == DORA_OK)
        rc = dora__doorbell_init(&node->receiver.doorbell);
    if (rc == DORA_OK) {
        rc = dora__doorbell_init(&node->sender.doorbell);
        if (rc < 0)
            dora__doorbell_destroy(&node->receiver.doorbell);
    }
    if (rc < 0) {
        free(node);
        return rc;
    }
    atomic_init(&node->references, 1);
    node->forks_at_open = *node->fork_counter;
    node->link = node->sender.arena.extents.file = OS_NO_HANDLE;
    node->receiver.pollable = OS_NO_WAIT_SET;
    *made = node;
    return DORA_OK;
}

/* Half of the memory leaves the other half for what fills the messages. */
static int create_arena(dora_node *node)
{
    const char *setting = getenv(POOL_SIZE_VARIABLE);
    uint64_t asked_bytes = 0;
    if (setting && *setting && !dora__parse_size(setting, &asked_bytes))
        return dora__fail(DORA_E_INVALID, "%s is \"%s\"; give a size such as 4GB",
                          POOL_SIZE_VARIABLE, setting);
    uint64_t share_bytes = dora__memory_limit_bytes() / 2;
    return dora__arena_create(&node->sender.arena, MAX_OF(share_bytes, asked_bytes));
}

int dora__node_connect(const struct node_options *options, dora_node **node)
{
    *node = NULL;
    const char *address = getenv(SOCKET_VARIABLE);
    const char *endpoint = options->endpoint ? options->endpoint : getenv(NODE_ID_VARIABLE);
    if (!address || !endpoint)
        return dora__fail(DORA_E_NO_DATAFLOW,
                          "this program is a dora node, and no dataflow started it; name it as a "
                          "node's `path` in a dataflow file, and use `dora run FILE`");
    dora_node *made;
    int rc = make_node(&made);
    if (rc < 0)
        return rc;
    made->editable_data = options->editable_data;
    rc = dora__type_check_read(&made->sender.type_check);
    if (rc == DORA_OK)
        rc = create_arena(made);
    if (rc == DORA_OK)
        rc = dora__node_introduce(made, address, endpoint);
    if (rc < 0) {
        dora__node_release(made);
        return dora__wrap(rc, "node \"%s\" cannot join its dataflow", endpoint);
    }
    *node = made;
    return DORA_OK;
}

int dora__node_open(const struct node_options *options, dora_node **node)
{
    int rc = dora__node_connect(options, node);
    if (rc < 0)
        return rc;
    dora__stdout_by_lines();
    do
        rc = dora__node_start(*node, NO_DEADLINE);
    while (rc == DORA_E_INTERRUPTED);
    if (rc < 0) {
        dora__node_release(*node);
        *node = NULL;
    }
    return rc;
}

int dora_node_open(dora_node **node)
{
    if (!node)
        return dora__fail(DORA_E_INVALID, "dora_node_open needs a place for the node, not NULL");
    return dora__node_open(&(struct node_options){0}, node);
}

static int tell_with_text(dora_node *node, const char *verb, const char *text)
{
    enum { LONGEST_TEXT = 4096 };
    char body[LONGEST_TEXT];
    snprintf(body, sizeof body, "%s", text ? text : "");
    dora__mutex_lock(&node->sender.doorbell.lock);
    int rc =
        dora__node_tell(node, &(struct control_draft){.verb = verb, .body = body}, WITHOUT_FAIL);
    dora__mutex_unlock(&node->sender.doorbell.lock);
    return rc;
}

/* If telling fails here or below, the supervisor learns the same from the exit of the process. */
void dora__node_wind_down(dora_node *node, bool has_failed)
{
    if (is_forked(node))
        return;
    dora__mutex_lock(&node->receiver.doorbell.lock);
    dora__end_stream(node);
    dora__mutex_unlock(&node->receiver.doorbell.lock);
    atomic_store(&node->is_winding_down, true);
    if (has_failed)
        (void)tell_with_text(node, "fail", NULL);
}

void dora__node_leave(dora_node *node)
{
    if (is_forked(node) || atomic_exchange(&node->has_left, true))
        return;
    /* First, since writers take back whatever is queued once the supervisor knows. */
    dora__node_wind_down(node, false);
    struct sender *sender = &node->sender;
    dora__mutex_lock(&sender->doorbell.lock);
    for (size_t i = 0; i < sender->output_count; i++)
        sender->outputs[i].is_closed = true;
    dora__mutex_unlock(&sender->doorbell.lock);
    dora_node_stop(node);
    (void)tell_with_text(node, "bye", NULL);
}

void dora_node_close(dora_node *node)
{
    if (!node || is_forked(node))
        return;
    dora__node_leave(node);
    dora__node_release(node);
}

int dora_node_stop_all(dora_node *node, const char *reason)
{
    int rc = check_node(node);
    if (rc < 0)
        return rc;
    rc = tell_with_text(node, "stop_all", reason);
    dora_node_stop(node);
    return rc;
}

const char *dora_node_id(const dora_node *node)
{
    return node ? node->id : "";
}

const char *dora_node_dataflow_id(const dora_node *node)
{
    return node ? node->dataflow_id : "";
}

const char *dora_node_config_json(const dora_node *node)
{
    return node ? node->config_json : "";
}

const char *dora_node_dataflow_json(const dora_node *node)
{
    return node ? node->dataflow_json : "";
}

const char *dora_node_input(const dora_node *node, size_t index)
{
    return node && index < node->receiver.input_count ? node->receiver.inputs[index].id : NULL;
}

const char *dora_node_output(const dora_node *node, size_t index)
{
    return node && index < node->sender.output_count ? node->sender.outputs[index].id : NULL;
}

bool dora_node_stopping(const dora_node *node)
{
    return !node || is_asked_to_stop(node) || atomic_load(&node->is_winding_down);
}

void dora_node_stop(dora_node *node)
{
    if (!node || is_forked(node))
        return;
    atomic_store(&node->page->stop, 1);
    dora__bell_ring(node->receiver.doorbell.bell.ringer);
    dora__bell_ring(node->sender.doorbell.bell.ringer);
}
