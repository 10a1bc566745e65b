/* The supervisor's end of a control link. Whatever goes wrong on it costs that link alone. */
#ifndef DORA_SUPERVISOR_CONNECTION_H
#define DORA_SUPERVISOR_CONNECTION_H

#include "node/control.h"
#include "supervisor/supervisor.h"

struct connection {
    struct supervisor *supervisor;
    struct connection *next;
    struct connection **link_to_this;
    struct member *member; /* NULL until it has said hello */
    os_handle link;
    int64_t pid;
    uv_poll_t poll;
    struct control_message incoming;
    struct letter *outbox;
    struct letter **outbox_end;
    bool is_closed;
};

int connections_listen(struct supervisor *supervisor);
void connections_close_all(struct supervisor *supervisor);

/* Queues a message, whose handles must stay open until the connection is closed. A connection that
 * is NULL or closed takes it and does nothing. */
void connection_send(struct connection *connection, const struct control_draft *draft);
/* Tells the node why it cannot join. */
void connection_refuse(struct connection *connection, const char *format, ...) DORA_PRINTF(2, 3);
/* Handles what has come. Takes NULL. */
void connection_read(struct connection *connection);
/* It is freed on a later turn of the loop. Takes NULL. */
void connection_close(struct connection *connection);

#endif
