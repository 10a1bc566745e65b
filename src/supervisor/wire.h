/* An edge, as the supervisor knows it. It writes two words of the header, and reads the counters.
 */
#ifndef DORA_SUPERVISOR_WIRE_H
#define DORA_SUPERVISOR_WIRE_H

#include "channel/doorbell.h"
#include "channel/edge_writer.h"
#include "supervisor/member.h"

struct wire {
    struct member *writer; /* NULL for an input of logs */
    struct member *reader;
    const struct flow_input *input;
    struct wire *next_outbound;
    struct wire *next_inbound;
    os_handle file;
    struct edge edge;
    bool is_fed; /* the supervisor writes it, with these two */
    struct edge_writer feeding;
    struct bell_pull reader_bell;
};

/* Whether the output carries the node's lines or records, which the supervisor sends for it. */
static inline bool is_fed_output(const struct flow_endpoint *endpoint, size_t output)
{
    return output == endpoint->stdout_output || output == endpoint->logs_output;
}

/* One for each input that is not a timer, in the order of the endpoints and their inputs. */
int wires_create(struct supervisor *supervisor);
void wires_free(struct supervisor *supervisor);

/* Sends both ends their handles. */
void wire_hand_out(struct wire *wire);
/* Nothing more will be written. */
void wire_close(struct wire *wire);
void wire_lose_reader(struct wire *wire, enum reader_state state);

void wire_warn_of_drops(const struct wire *wire);
void wire_warn_of_starving(const struct wire *wire);
void wire_warn_of_stall(const struct wire *wire);

#endif
