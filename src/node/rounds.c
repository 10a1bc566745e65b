#include "node/rounds.h"

#include "node/event.h"
#include "node/types.h"
#include "os/clock.h"

#define NOT_WAITING INT64_MAX
/* An input's closing takes the last turn of a round. */
#define WAITING_TO_CLOSE (INT64_MAX - 1)

static bool ticks(const struct receiver *receiver, const struct input *input)
{
    return input->period_ns > 0 && !receiver->is_stopped;
}

/* Only timers need the time. */
static int64_t timer_clock_ns(const struct receiver *receiver)
{
    return receiver->timer_count ? dora__monotonic_ns() : 0;
}

static bool peek_message(const struct input *input, struct delivery *delivery)
{
    return input->inlet && !input->is_closed && dora__edge_peek(&input->inlet->edge, delivery) &&
           delivery->sequence <= input->inlet->last_wanted;
}

static bool has_unreported_closing(const struct receiver *receiver, const struct input *input)
{
    return !receiver->is_stopped && input->inlet && !input->is_closed;
}

static bool is_closing(const struct receiver *receiver, const struct input *input)
{
    return has_unreported_closing(receiver, input) && dora__edge_is_drained(&input->inlet->edge);
}

/* The last tick that was due by `now_ns`; those before it are missed. */
static int64_t latest_tick_ns(const struct input *timer, int64_t now_ns)
{
    return now_ns - (now_ns - timer->next_tick_ns) % timer->period_ns;
}

static int64_t waiting_since_ns(const struct receiver *receiver, const struct input *input,
                                int64_t now_ns)
{
    if (ticks(receiver, input))
        return now_ns >= input->next_tick_ns ? latest_tick_ns(input, now_ns) : NOT_WAITING;
    struct delivery delivery;
    if (peek_message(input, &delivery))
        return MIN_OF(delivery.sent_ns, WAITING_TO_CLOSE);
    return is_closing(receiver, input) ? WAITING_TO_CLOSE : NOT_WAITING;
}

static void add_turn(struct receiver *receiver, struct turn turn)
{
    size_t at = receiver->turns_left++;
    for (; at > 0 && receiver->round[at - 1].waiting_since_ns <= turn.waiting_since_ns; at--)
        receiver->round[at] = receiver->round[at - 1];
    receiver->round[at] = turn;
    receiver->inputs[turn.input].in_round = true;
}

/* A message seen late in a scan may have been sent after one on an input that the scan had
 * already passed. So the scan repeats until it finds nothing new. */
static void plan_round(struct receiver *receiver)
{
    int64_t now_ns = timer_clock_ns(receiver);
    size_t planned;
    do {
        planned = receiver->turns_left;
        for (size_t i = 0; i < receiver->input_count; i++) {
            const struct input *input = &receiver->inputs[i];
            int64_t since_ns =
                input->in_round ? NOT_WAITING : waiting_since_ns(receiver, input, now_ns);
            if (since_ns != NOT_WAITING)
                add_turn(receiver, (struct turn){i, since_ns});
        }
    } while (receiver->turns_left > planned);
}

static void serve_tick(dora_node *node, struct input *timer, dora_event *event)
{
    struct input_counters *counters = &node->page->inputs[event->input];
    int64_t now_ns = dora__monotonic_ns();
    int64_t due_ns = latest_tick_ns(timer, now_ns);
    add_to_counter(&counters->skipped,
                   (uint64_t)((due_ns - timer->next_tick_ns) / timer->period_ns));
    add_to_counter(&counters->delivered, 1);
    dora__histogram_record(&counters->latency, now_ns - due_ns);
    timer->next_tick_ns = due_ns + MIN_OF(timer->period_ns, NO_DEADLINE - due_ns);

    event->type = DORA_EVENT_INPUT;
    event->is_tick = true;
    event->message = node->receiver.tick;
    event->message.stamp =
        (struct stamp){.sequence = (uint64_t)((due_ns - node->start_ns) / timer->period_ns) + 1,
                       .sent_ns = due_ns,
                       .wall_ns = dora__wall_ns() - (now_ns - due_ns)};
}

static void count_delivery(dora_node *node, const dora_event *event, int64_t sent_ns)
{
    struct input_counters *counters = &node->page->inputs[event->input];
    if (event->type != DORA_EVENT_INPUT) {
        add_to_counter(&counters->skipped, 1);
        return;
    }
    add_to_counter(&counters->delivered, 1);
    dora__histogram_record(&counters->latency, dora__monotonic_ns() - MAX_OF(sent_ns, 0));
}

/* DORA_E_TIMEOUT if what was waiting has gone since the round was planned. */
static int serve_turn(dora_node *node, dora_event *event)
{
    struct receiver *receiver = &node->receiver;
    event->input = receiver->round[--receiver->turns_left].input;
    struct input *input = &receiver->inputs[event->input];
    input->in_round = false;
    event->id = input->id;
    if (ticks(receiver, input)) {
        serve_tick(node, input, event);
        return DORA_OK;
    }
    struct delivery delivery;
    while (peek_message(input, &delivery)) {
        int rc = dora__event_take(event, input->inlet, &delivery);
        if (rc == DORA_OK)
            count_delivery(node, event, delivery.sent_ns);
        if (rc == DORA_OK && input->type.format && event->type == DORA_EVENT_INPUT)
            dora__check_first_message(node, input, &event->message);
        if (rc != DORA_E_TIMEOUT)
            return rc;
    }
    if (!is_closing(receiver, input))
        return DORA_E_TIMEOUT;
    input->is_closed = true;
    dora__inlet_close(input->inlet);
    receiver->closed_count++;
    event->type = DORA_EVENT_INPUT_CLOSED;
    return DORA_OK;
}

static bool ends_with_closed_count(const struct receiver *receiver, size_t closed_count)
{
    return closed_count > 0 && closed_count == receiver->input_count - receiver->endless_count &&
           (receiver->endless_count == 0 || !receiver->timers_keep_open);
}

static bool has_stop(const dora_node *node)
{
    const struct receiver *receiver = &node->receiver;
    return !receiver->is_stopped &&
           (is_asked_to_stop(node) || ends_with_closed_count(receiver, receiver->closed_count));
}

static void serve_stop(dora_node *node, dora_event *event)
{
    struct receiver *receiver = &node->receiver;
    event->type = DORA_EVENT_STOP;
    event->id = "";
    event->stop_cause = is_asked_to_stop(node) ? DORA_STOP_MANUAL : DORA_STOP_ALL_INPUTS_CLOSED;
    receiver->is_stopped = true;
    /* Without this bound, a fast writer could keep the stream from ever ending. */
    for (size_t i = 0; i < receiver->input_count; i++) {
        struct inlet *inlet = receiver->inputs[i].inlet;
        if (inlet)
            inlet->last_wanted = atomic_load(&inlet->edge.header->sent);
    }
}

void dora__end_stream(dora_node *node)
{
    struct receiver *receiver = &node->receiver;
    receiver->is_stopped = true;
    for (size_t i = 0; i < receiver->input_count; i++)
        if (receiver->inputs[i].inlet)
            receiver->inputs[i].inlet->last_wanted = 0;
}

static bool has_reload(const dora_node *node)
{
    return atomic_load_explicit(&node->page->reloads, memory_order_relaxed) !=
               node->receiver.reloads_seen &&
           !node->receiver.is_stopped;
}

static void serve_reload(dora_node *node, dora_event *event)
{
    node->receiver.reloads_seen = atomic_load(&node->page->reloads);
    event->type = DORA_EVENT_RELOAD;
    event->id = "";
}

int dora__take_event(dora_node *node, dora_event **taken)
{
    struct receiver *receiver = &node->receiver;
    int rc = DORA_E_TIMEOUT;
    while (rc == DORA_E_TIMEOUT) {
        if (receiver->turns_left == 0)
            plan_round(receiver);
        /* Looked at after the inputs: a closing that a stop caused must not be seen without it. */
        bool stops = has_stop(node);
        bool reloads = has_reload(node);
        if (receiver->turns_left == 0 && !stops && !reloads)
            return receiver->is_stopped ? dora__fail(DORA_E_ENDED, "the stream of events has ended")
                                        : DORA_E_TIMEOUT;

        dora_event *event = dora__event_new(node);
        if (!event)
            return dora__no_memory();
        rc = DORA_OK;
        if (stops)
            serve_stop(node, event);
        else if (reloads)
            serve_reload(node, event);
        else
            rc = serve_turn(node, event);
        if (rc == DORA_OK)
            *taken = event;
        else
            dora_event_free(event);
    }
    return rc;
}

bool dora__has_event(dora_node *node)
{
    struct receiver *receiver = &node->receiver;
    if (receiver->turns_left == 0)
        plan_round(receiver);
    return receiver->turns_left > 0 || receiver->is_stopped || has_stop(node) || has_reload(node);
}

uint64_t dora__count_events(const dora_node *node)
{
    const struct receiver *receiver = &node->receiver;
    bool stops = has_stop(node);
    int64_t now_ns = timer_clock_ns(receiver);
    uint64_t count = !stops && has_reload(node);
    size_t closing = 0;
    for (size_t i = 0; i < receiver->input_count; i++) {
        const struct input *input = &receiver->inputs[i];
        count += !stops && ticks(receiver, input) && now_ns >= input->next_tick_ns;
        closing += !stops && has_unreported_closing(receiver, input) &&
                   atomic_load(&input->inlet->edge.header->closed);
        if (input->inlet)
            count += dora__edge_backlog(&input->inlet->edge, input->inlet->last_wanted);
    }
    if (closing > 0)
        stops = ends_with_closed_count(receiver, receiver->closed_count + closing);
    return count + closing + stops;
}

int64_t dora__next_tick_ns(const dora_node *node)
{
    const struct receiver *receiver = &node->receiver;
    int64_t earliest_ns = NO_DEADLINE;
    for (size_t i = 0; receiver->timer_count > 0 && i < receiver->input_count; i++)
        if (ticks(receiver, &receiver->inputs[i]))
            earliest_ns = MIN_OF(earliest_ns, receiver->inputs[i].next_tick_ns);
    return earliest_ns;
}
