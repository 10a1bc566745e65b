#include "supervisor/wire.h"

#include <stdlib.h>

#include "supervisor/feed.h"

/* The key by which readers know the supervisor among their writers. */
enum { FEED_PEER = -2 };

static int add_wire(struct supervisor *supervisor, struct member *reader,
                    const struct flow_input *input)
{
    bool has_writer = input->kind != INPUT_LOGS;
    struct member *writer = has_writer ? &supervisor->members[input->source_endpoint] : NULL;
    struct wire *wire = &supervisor->wires[supervisor->wire_count++];
    *wire = (struct wire){.writer = writer,
                          .reader = reader,
                          .input = input,
                          .next_outbound = has_writer ? writer->outbound : NULL,
                          .next_inbound = reader->inbound,
                          .file = OS_NO_HANDLE};
    reader->inbound = wire;
    if (has_writer)
        writer->outbound = wire;
    int rc = dora__edge_create(input->capacity, &wire->file);
    if (rc == DORA_OK)
        rc = dora__edge_map(&wire->edge, wire->file, input->capacity);
    if (rc == DORA_OK && (!has_writer || is_fed_output(writer->endpoint, input->source_output)))
        rc = feed_attach(supervisor, wire);
    return rc < 0 ? dora__wrap(rc, "input %s/%s", reader->endpoint->name, input->id) : DORA_OK;
}

int wires_create(struct supervisor *supervisor)
{
    const struct dataflow *flow = supervisor->flow;
    size_t input_count = 0;
    for (size_t i = 0; i < flow->endpoint_count; i++)
        input_count += flow->endpoints[i].input_count;
    supervisor->wires = dora__allocate(input_count, sizeof *supervisor->wires);
    int rc = supervisor->wires ? DORA_OK : dora__no_memory();
    for (size_t i = 0; i < flow->endpoint_count; i++)
        for (size_t j = 0; rc == DORA_OK && j < flow->endpoints[i].input_count; j++)
            if (flow->endpoints[i].inputs[j].kind != INPUT_TIMER)
                rc = add_wire(supervisor, &supervisor->members[i], &flow->endpoints[i].inputs[j]);
    return rc;
}

void wires_free(struct supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->wire_count; i++) {
        dora__edge_unmap(&supervisor->wires[i].edge);
        dora__edge_writer_close(&supervisor->wires[i].feeding);
        dora__handle_close(&supervisor->wires[i].file);
    }
    free(supervisor->wires);
    feed_free(supervisor->feed);
}

static void send_inlet(const struct wire *wire)
{
    const struct member *writer = wire->writer;
    const struct member *reader = wire->reader;
    const struct supervisor *supervisor = reader->child->supervisor;
    const struct feed *feed = wire->is_fed ? supervisor->feed : NULL;
    struct control_draft inlet = {
        .verb = "inlet",
        .fields = {{"port", .number = wire->input - reader->endpoint->inputs},
                   {"capacity", .number = wire->input->capacity},
                   {"peer", .number = feed ? FEED_PEER : writer - supervisor->members}},
        .handles = {
            {[EDGE_FILE] = wire->file,
             [EDGE_PEER_PAGE] = feed ? feed->page_file : writer->page_file,
             [EDGE_PEER_RINGER] = feed ? feed->space_bell.ringer : writer->space_bell.ringer,
             [INLET_ARENA] = feed ? feed->arena.extents.file : writer->arena},
            INLET_HANDLES}};
    connection_send(reader->connection, &inlet);
}

static void send_outlet(const struct wire *wire)
{
    const struct member *reader = wire->reader;
    const struct supervisor *supervisor = reader->child->supervisor;
    struct control_draft outlet = {
        .verb = "outlet",
        .fields = {{"port", .number = (int64_t)wire->input->source_output},
                   {"capacity", .number = wire->input->capacity},
                   {"peer", .number = reader - supervisor->members},
                   {"edge", .number = wire - supervisor->wires},
                   {"waits", .number = wire->input->waits}},
        .handles = {{[EDGE_FILE] = wire->file,
                     [EDGE_PEER_PAGE] = reader->page_file,
                     [EDGE_PEER_RINGER] = reader->data_bell.ringer},
                    OUTLET_HANDLES}};
    connection_send(wire->writer->connection, &outlet);
}

void wire_hand_out(struct wire *wire)
{
    send_inlet(wire);
    if (!wire->is_fed)
        send_outlet(wire);
}

/* The ring is unconditional: the writer may have died between publishing and its own ring. */
void wire_close(struct wire *wire)
{
    atomic_store(&wire->edge.header->closed, 1); /* [CLOSED] */
    dora__bell_ring(wire->reader->data_bell.ringer);
}

void wire_lose_reader(struct wire *wire, enum reader_state state)
{
    atomic_store(&wire->edge.header->reader_state, state);
    if (wire->is_fed)
        dora__edge_collect(&wire->feeding);
    else
        dora__bell_ring(wire->writer->space_bell.ringer);
}

void wire_warn_of_drops(const struct wire *wire)
{
    const struct flow_input *input = wire->input;
    struct reporter *reporter = &wire->reader->child->supervisor->reporter;
    const char *reader = wire->reader->endpoint->name;
    if (input->waits)
        report_note(reporter, LEVEL_WARN,
                    "input %s/%s loses messages: its queue was full when its sender was stopped",
                    reader, input->id);
    else if (input->capacity > 1)
        report_note(reporter, LEVEL_WARN,
                    "input %s/%s is dropping messages, which come faster than they are read; %s",
                    reader, input->id,
                    wire->is_fed ? "printing never waits, so raise its `queue_size`"
                    : input->policy == QUEUE_DROP_OLDEST
                        ? "raise its `queue_size`, or set `queue_policy` to `lossless` (the sender "
                          "waits) or `latest` (only the newest matters)"
                        : "it closes a cycle and cannot make its sender wait, so raise its "
                          "`queue_size`");
}

void wire_warn_of_starving(const struct wire *wire)
{
    report_note(
        &wire->reader->child->supervisor->reporter, LEVEL_WARN,
        "input %s/%s is dropping messages, because the shared memory of node \"%s\" is full; "
        "raise that node's `shared_memory_pool_size`",
        wire->reader->endpoint->name, wire->input->id, wire->writer->child->node->id);
}

void wire_warn_of_stall(const struct wire *wire)
{
    report_note(&wire->reader->child->supervisor->reporter, LEVEL_WARN,
                "node \"%s\" has waited 2 s to send: the queue of input %s/%s is full",
                wire->writer->endpoint->name, wire->reader->endpoint->name, wire->input->id);
}
