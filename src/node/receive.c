#include "node/receive.h"

#include <stdlib.h>

#include "node/event.h"
#include "node/rounds.h"
#include "os/clock.h"

/* Every tick shows the same empty array of the Null type. */
static int make_tick(struct receiver *receiver)
{
    struct contents contents = {
        .array = &(struct ArrowArray){0},
        .schema = &(struct ArrowSchema){.format = "n", .flags = ARROW_FLAG_NULLABLE}};
    int rc = dora__message_measure(&contents);
    if (rc < 0)
        return rc;
    receiver->tick_bytes = malloc(contents.message_bytes);
    rc = receiver->tick_bytes ? dora__message_write(&contents, receiver->tick_bytes)
                              : dora__no_memory();
    if (rc < 0)
        return rc;
    return dora__message_read(receiver->tick_bytes, contents.message_bytes, &receiver->tick,
                              &(dora_metadata){0});
}

int dora__receiver_prepare(struct receiver *receiver)
{
    receiver->round = dora__allocate(receiver->input_count, sizeof *receiver->round);
    return receiver->round ? make_tick(receiver) : dora__no_memory();
}

static bool has_event(void *node)
{
    return dora__has_event(node);
}

/* The supervisor says nothing after `start`, so a readable link means that it has gone. */
static int heed_link(dora_node *node, int woke)
{
    if (woke > 0 && (woke & WOKE_FOR_LINK))
        dora_node_stop(node);
    return MIN_OF(woke, DORA_OK);
}

static int wait_for_event(dora_node *node, int64_t deadline_ns)
{
    int64_t tick_ns = dora__next_tick_ns(node);
    struct awaited awaited = {has_event, node, node->link, MIN_OF(deadline_ns, tick_ns)};
    return heed_link(node, dora__doorbell_wait(&node->receiver.doorbell, &awaited));
}

/* Keeps the pollable handle readable until a receive finds nothing. */
static int update_pollable(dora_node *node, int rc)
{
    struct receiver *receiver = &node->receiver;
    if (rc != DORA_E_TIMEOUT) {
        dora__doorbell_hold_open(&receiver->doorbell);
        return rc;
    }
    (void)heed_link(node, dora__bell_wait(OS_NO_HANDLE, node->link, 0));
    dora__doorbell_arm(&receiver->doorbell,
                       &(struct awaited){.is_ready = has_event, .context = node});
    int scheduled = dora__wait_set_schedule(&receiver->pollable, dora__next_tick_ns(node));
    return scheduled < 0 ? scheduled : rc;
}

int dora__node_next(dora_node *node, int64_t deadline_ns, dora_event **event)
{
    *event = NULL;
    int rc = check_node(node);
    if (rc < 0)
        return rc;
    struct receiver *receiver = &node->receiver;
    dora__mutex_lock(&receiver->doorbell.lock);
    while ((rc = dora__take_event(node, event)) == DORA_E_TIMEOUT && !has_passed(deadline_ns)) {
        rc = wait_for_event(node, deadline_ns);
        if (rc < 0)
            break;
    }
    if (receiver->pollable.handle != OS_NO_HANDLE)
        rc = update_pollable(node, rc);
    dora__mutex_unlock(&receiver->doorbell.lock);
    return rc;
}

int dora_node_next(dora_node *node, int64_t timeout_ns, dora_event **event)
{
    if (!event)
        return dora__fail(DORA_E_INVALID, "dora_node_next needs a place for the event, not NULL");
    int64_t deadline_ns = deadline_after(timeout_ns);
    int rc;
    do
        rc = dora__node_next(node, deadline_ns, event);
    while (rc == DORA_E_INTERRUPTED);
    return rc == DORA_E_TIMEOUT ? dora__fail(rc, "no event came in time") : rc;
}

void dora__count_as_unreadable(const dora_event *event)
{
    dora_node *node = event->node;
    struct input_counters *counters = &node->page->inputs[event->input];
    dora__mutex_lock(&node->receiver.doorbell.lock);
    atomic_fetch_sub(&counters->delivered, 1);
    atomic_fetch_add(&counters->skipped, 1);
    dora__mutex_unlock(&node->receiver.doorbell.lock);
}

size_t dora_node_pending(dora_node *node)
{
    if (check_node(node) < 0)
        return 0;
    dora__mutex_lock(&node->receiver.doorbell.lock);
    uint64_t count = dora__count_events(node);
    dora__mutex_unlock(&node->receiver.doorbell.lock);
    return count;
}

int dora_node_pollable(dora_node *node, dora_handle *handle)
{
    int rc = handle ? check_node(node) : dora__fail(DORA_E_INVALID, "the handle's place is NULL");
    if (rc < 0)
        return rc;
    struct receiver *receiver = &node->receiver;
    dora__mutex_lock(&receiver->doorbell.lock);
    if (receiver->pollable.handle == OS_NO_HANDLE) {
        rc = dora__wait_set_create(&receiver->pollable, receiver->doorbell.bell.listener,
                                   node->link);
        dora__doorbell_hold_open(&receiver->doorbell);
    }
    *handle = receiver->pollable.handle;
    dora__mutex_unlock(&receiver->doorbell.lock);
    return rc;
}
