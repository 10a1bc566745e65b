#include "supervisor/connection.h"

#include <stdlib.h>

#include "supervisor/member.h"

#define LARGEST_NODE_MESSAGE_BYTES (64 * KIB)

/* Lets other links have their turn beside one that never pauses. */
enum { MOST_MESSAGES_AT_ONCE = 1024 };

struct letter {
    struct letter *next;
    struct handles handles;
    char *bytes;
    size_t size;
    size_t sent;
};

static void drop_first_letter(struct connection *connection)
{
    struct letter *letter = connection->outbox;
    connection->outbox = letter->next;
    if (!letter->next)
        connection->outbox_end = &connection->outbox;
    free(letter->bytes);
    free(letter);
}

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;
    while (connection->outbox)
        drop_first_letter(connection);
    dora__handle_close(&connection->link);
    dora__control_destroy(&connection->incoming);
    free(connection);
}

void connection_close(struct connection *connection)
{
    if (!connection || connection->is_closed)
        return;
    connection->is_closed = true;
    if (connection->member)
        connection->member->connection = NULL;
    *connection->link_to_this = connection->next;
    if (connection->next)
        connection->next->link_to_this = connection->link_to_this;
    uv_close((uv_handle_t *)&connection->poll, on_closed);
}

/* A node that hangs up is no news; its exit will be. */
static void give_up(struct connection *connection, int rc)
{
    if (rc != DORA_E_ENDED)
        report_note(&connection->supervisor->reporter, LEVEL_WARN, "lost the link to %s: %s",
                    connection->member ? connection->member->endpoint->name : "a process",
                    dora_last_error());
    connection_close(connection);
}

static void on_poll(uv_poll_t *poll, int status, int events);

static void write_outbox(struct connection *connection)
{
    int rc = DORA_OK;
    while (connection->outbox && rc == DORA_OK) {
        struct letter *letter = connection->outbox;
        size_t sent = 0;
        rc = dora__link_send(connection->link, letter->bytes + letter->sent,
                             letter->size - letter->sent, letter->sent ? NULL : &letter->handles,
                             &sent);
        letter->sent += sent;
        if (letter->sent == letter->size)
            drop_first_letter(connection);
    }
    if (rc == DORA_OK || rc == DORA_E_TIMEOUT)
        rc = check_uv(uv_poll_start(&connection->poll,
                                    UV_READABLE | (connection->outbox ? UV_WRITABLE : 0), on_poll),
                      "cannot watch it");
    if (rc < 0)
        give_up(connection, rc);
}

void connection_send(struct connection *connection, const struct control_draft *draft)
{
    if (!connection || connection->is_closed)
        return;
    struct letter *letter = calloc(1, sizeof *letter);
    int rc =
        letter ? dora__control_encode(draft, &letter->bytes, &letter->size) : dora__no_memory();
    if (rc < 0) {
        free(letter);
        give_up(connection, rc);
        return;
    }
    letter->handles = draft->handles;
    *connection->outbox_end = letter;
    connection->outbox_end = &letter->next;
    if (connection->outbox == letter)
        write_outbox(connection);
}

void connection_refuse(struct connection *connection, const char *format, ...)
{
    struct text reason = {0};
    va_list arguments;
    va_start(arguments, format);
    dora__text_vformat(&reason, format, arguments);
    va_end(arguments);
    connection_send(connection, &(struct control_draft){
                                    .verb = "refuse",
                                    .fields = {{"reason", .text = dora__text_string(&reason)}}});
    dora__text_free(&reason);
}

void connection_read(struct connection *connection)
{
    for (int i = 0; connection && !connection->is_closed && i < MOST_MESSAGES_AT_ONCE; i++) {
        int rc = dora__control_receive(connection->link, LARGEST_NODE_MESSAGE_BYTES,
                                       &connection->incoming);
        if (rc == DORA_E_TIMEOUT)
            return;
        if (rc == DORA_OK)
            rc = member_hear(connection, &connection->incoming);
        if (rc < 0)
            give_up(connection, rc);
    }
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
    struct connection *connection = poll->data;
    connection_read(connection);
    /* After an error libuv polls no more. */
    if (status < 0)
        connection_close(connection);
    if (!connection->is_closed && (events & UV_WRITABLE))
        write_outbox(connection);
}

/* Takes over `link`. */
static int add_connection(struct supervisor *supervisor, os_handle link, int64_t pid)
{
    struct connection *connection = calloc(1, sizeof *connection);
    int rc = connection ? check_uv(uv_poll_init(&supervisor->loop, &connection->poll, link),
                                   "cannot watch a connection")
                        : dora__no_memory();
    if (rc < 0) {
        free(connection);
        dora__handle_close(&link);
        return rc;
    }
    connection->supervisor = supervisor;
    connection->link = link;
    connection->pid = pid;
    connection->poll.data = connection;
    connection->outbox_end = &connection->outbox;
    connection->next = supervisor->connections;
    connection->link_to_this = &supervisor->connections;
    if (connection->next)
        connection->next->link_to_this = &connection->next;
    supervisor->connections = connection;
    write_outbox(connection);
    return DORA_OK;
}

static void on_caller(uv_poll_t *poll, int status, int events)
{
    (void)events;
    struct supervisor *supervisor = poll->data;
    os_handle link;
    int64_t pid;
    int rc = check_uv(status, "cannot listen for nodes");
    if (rc == DORA_OK)
        rc = dora__link_accept(supervisor->listener, &link, &pid);
    if (rc == DORA_OK)
        rc = add_connection(supervisor, link, pid);
    if (rc < 0 && rc != DORA_E_TIMEOUT && rc != DORA_E_INVALID)
        supervisor_fail(supervisor);
}

int connections_listen(struct supervisor *supervisor)
{
    int rc = dora__link_listen(supervisor->address, &supervisor->listener);
    if (rc < 0)
        return rc;
    supervisor->listener_poll.data = supervisor;
    int result = uv_poll_init(&supervisor->loop, &supervisor->listener_poll, supervisor->listener);
    if (result == 0)
        result = uv_poll_start(&supervisor->listener_poll, UV_READABLE, on_caller);
    return check_uv(result, "cannot listen for nodes");
}

void connections_close_all(struct supervisor *supervisor)
{
    while (supervisor->connections)
        connection_close(supervisor->connections);
    close_handle(&supervisor->listener_poll);
    dora__handle_close(&supervisor->listener);
    dora__link_forget(supervisor->address);
}
