#include "os/link.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/text.h"
#include "os/posix/posix.h"

union rights_buffer {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(LINK_MOST_HANDLES * sizeof(int))];
};

static bool is_own_folder(const char *path, struct stat *status)
{
    return lstat(path, status) == 0 && S_ISDIR(status->st_mode) && status->st_uid == geteuid();
}

static char *runtime_folder(void)
{
    const char *chosen = getenv("DORA_RUNTIME_DIR");
    if (chosen && *chosen)
        return dora__format("%s", chosen);
    /* After `su`, this variable still names the folder of the previous user. */
    const char *session = getenv("XDG_RUNTIME_DIR");
    struct stat status;
    if (session && *session == '/' && is_own_folder(session, &status))
        return dora__format("%s/dora", session);
    return dora__format("/tmp/dora-%ju", (uintmax_t)geteuid());
}

static int prepare_folder(const char *folder)
{
    if (*folder != '/')
        return dora__fail(DORA_E_INVALID, "DORA_RUNTIME_DIR is \"%s\"; make it an absolute path",
                          folder);
    if (mkdir(folder, S_IRWXU) < 0 && errno != EEXIST)
        return dora__fail_errno(errno, "cannot make the runtime folder %s (DORA_RUNTIME_DIR)",
                                folder);
    struct stat status;
    if (!is_own_folder(folder, &status) || (status.st_mode & (S_IWGRP | S_IWOTH)))
        return dora__fail(DORA_E_INVALID,
                          "the runtime folder %s must be a folder of yours that nobody else can "
                          "write to; set DORA_RUNTIME_DIR to one",
                          folder);
    return DORA_OK;
}

int dora__link_address(const char *name, char **address)
{
    char *folder = runtime_folder();
    int rc = folder ? prepare_folder(folder) : dora__no_memory();
    if (rc == DORA_OK) {
        *address = dora__format("%s/%s", folder, name);
        if (!*address)
            rc = dora__no_memory();
    }
    free(folder);
    return rc;
}

static int open_socket_for(const char *address, struct sockaddr_un *name, os_handle *handle)
{
    *name = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = strlen(address);
    if (length >= sizeof name->sun_path)
        return dora__fail(DORA_E_TOO_LARGE,
                          "the socket path %s is longer than %zu bytes; set DORA_RUNTIME_DIR to a "
                          "shorter folder",
                          address, sizeof name->sun_path - 1);
    memcpy(name->sun_path, address, length + 1);
    *handle = dora__socket_open();
    return *handle < 0 ? dora__fail_errno(errno, "cannot open a socket") : DORA_OK;
}

int dora__link_listen(const char *address, os_handle *listener)
{
    struct sockaddr_un name;
    int rc = open_socket_for(address, &name, listener);
    if (rc < 0)
        return rc;
    if (bind(*listener, (struct sockaddr *)&name, sizeof name) < 0 ||
        listen(*listener, SOMAXCONN) < 0 || fcntl(*listener, F_SETFL, O_NONBLOCK) < 0) {
        rc = dora__fail_errno(errno, "cannot listen on %s", address);
        dora__handle_close(listener);
    }
    return rc;
}

void dora__link_forget(const char *address)
{
    /* Both the listener and its guard call this, so it is often gone already. */
    (void)unlink(address);
}

int dora__link_accept(os_handle listener, os_handle *link, int64_t *peer_pid)
{
    *link = dora__socket_accept(listener);
    if (*link < 0 && (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED))
        return DORA_E_TIMEOUT;
    if (*link < 0)
        return dora__fail_errno(errno, "cannot accept a connection");
    uid_t user;
    pid_t pid;
    if (dora__socket_peer(*link, &user, &pid) < 0 || (user != geteuid() && user != 0)) {
        dora__handle_close(link);
        return dora__fail(DORA_E_INVALID, "refused a connection from another user");
    }
    *peer_pid = pid;
    return DORA_OK;
}

int dora__link_dial(const char *address, os_handle *link)
{
    struct sockaddr_un name;
    int rc = open_socket_for(address, &name, link);
    if (rc < 0)
        return rc;
    do
        rc = connect(*link, (struct sockaddr *)&name, sizeof name);
    while (rc < 0 && errno == EINTR);
    if (rc < 0) {
        rc = dora__fail_errno(errno, "cannot connect to %s", address);
        dora__handle_close(link);
    }
    return rc;
}

static int transfer_failure(int error_number)
{
    if (error_number == EAGAIN || error_number == EINTR)
        return DORA_E_TIMEOUT;
    if (error_number == EPIPE || error_number == ECONNRESET)
        return dora__fail(DORA_E_ENDED, "the other process has gone");
    return dora__fail_errno(error_number, "cannot use the control socket");
}

int dora__link_send(os_handle link, const void *bytes, size_t size, const struct handles *handles,
                    size_t *sent)
{
    union rights_buffer rights;
    struct iovec part = {(void *)bytes, size};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    if (handles && handles->count) {
        size_t rights_size = handles->count * sizeof(int);
        memset(&rights, 0, sizeof rights);
        message.msg_control = rights.bytes;
        message.msg_controllen = CMSG_SPACE(rights_size);
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        header->cmsg_len = CMSG_LEN(rights_size);
        memcpy(CMSG_DATA(header), handles->items, rights_size);
    }
    ssize_t count = sendmsg(link, &message, OS_SEND_FLAGS);
    if (count < 0)
        return transfer_failure(errno);
    *sent = (size_t)count;
    return DORA_OK;
}

/* False if some handles found no room; those are closed. */
static bool collect_handles(struct msghdr *message, struct handles *handles)
{
    bool complete = !(message->msg_flags & MSG_CTRUNC);
    for (struct cmsghdr *header = CMSG_FIRSTHDR(message); header;
         header = CMSG_NXTHDR(message, header)) {
        if (header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t at = 0; at < header->cmsg_len - CMSG_LEN(0); at += sizeof(int)) {
            os_handle handle;
            memcpy(&handle, CMSG_DATA(header) + at, sizeof handle);
            if (handles->count < LINK_MOST_HANDLES) {
                handles->items[handles->count++] = handle;
            } else {
                dora__handle_close(&handle);
                complete = false;
            }
        }
    }
    return complete;
}

int dora__link_receive(os_handle link, void *bytes, size_t size, struct handles *handles,
                       size_t *received)
{
    union rights_buffer rights;
    struct iovec part = {bytes, size};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = rights.bytes,
                             .msg_controllen = sizeof rights.bytes};
    ssize_t count = recvmsg(link, &message, OS_RECEIVE_FLAGS);
    if (count <= 0)
        return transfer_failure(count < 0 ? errno : EPIPE);
    if (!collect_handles(&message, handles))
        return dora__fail_errno(EMFILE, "cannot receive shared memory");
    *received = (size_t)count;
    return DORA_OK;
}
