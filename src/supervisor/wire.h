/* An edge, as the supervisor knows it. It writes two words of the header, and reads the counters.
 */
#ifndef DORA_SUPERVISOR_WIRE_H
#define DORA_SUPERVISOR_WIRE_H

#include "channel/edge.h"
#include "supervisor/member.h"

struct wire {
    struct member *writer;
    struct member *reader;
    const struct flow_input *input;
    struct wire *next_outbound;
    struct wire *next_inbound;
    os_handle file;
    struct edge edge;
};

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
