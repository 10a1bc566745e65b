#include "os/bell.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "base/memory.h"
#include "os/clock.h"
#include "os/posix/posix.h"

int dora__bell_create(struct os_bell *bell)
{
    bell->listener = bell->ringer = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return bell->listener < 0 ? dora__fail_errno(errno, "cannot create a doorbell") : DORA_OK;
}

void dora__bell_close(struct os_bell *bell)
{
    if (bell->ringer != bell->listener)
        dora__handle_close(&bell->ringer);
    dora__handle_close(&bell->listener);
    *bell = OS_NO_BELL;
}

void dora__bell_ring(os_handle ringer)
{
    /* Fails only when the counter is full, and then it is readable already. */
    (void)eventfd_write(ringer, 1);
}

void dora__bell_clear(os_handle listener)
{
    /* Fails only when it is clear already. */
    eventfd_t rings;
    (void)eventfd_read(listener, &rings);
}

int dora__bell_wait(os_handle listener, os_handle link, int64_t deadline_ns)
{
    struct pollfd watched[] = {{.fd = listener, .events = POLLIN}, {.fd = link, .events = POLLIN}};
    struct timespec timeout;
    if (deadline_ns != NO_DEADLINE) {
        int64_t left_ns = deadline_ns - dora__monotonic_ns();
        timeout = to_timespec(MAX_OF(left_ns, 0));
    }
    if (ppoll(watched, COUNT_OF(watched), deadline_ns == NO_DEADLINE ? NULL : &timeout, NULL) < 0)
        return errno == EINTR ? DORA_E_INTERRUPTED : dora__fail_errno(errno, "cannot wait");
    if ((watched[0].revents | watched[1].revents) & POLLNVAL)
        return dora__fail_errno(EBADF, "cannot wait: the program closed one of dora's descriptors");
    return (watched[0].revents ? WOKE_FOR_BELL : 0) | (watched[1].revents ? WOKE_FOR_LINK : 0);
}

static bool add_to_set(int set, int member)
{
    struct epoll_event interest = {.events = EPOLLIN};
    return member >= 0 && epoll_ctl(set, EPOLL_CTL_ADD, member, &interest) == 0;
}

int dora__wait_set_create(struct os_wait_set *set, os_handle listener, os_handle link)
{
    *set = OS_NO_WAIT_SET;
    set->handle = epoll_create1(EPOLL_CLOEXEC);
    if (set->handle >= 0)
        set->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (add_to_set(set->handle, set->timer) && add_to_set(set->handle, listener) &&
        add_to_set(set->handle, link))
        return DORA_OK;
    int rc = dora__fail_errno(errno, "cannot create a pollable handle");
    dora__wait_set_close(set);
    return rc;
}

int dora__wait_set_schedule(struct os_wait_set *set, int64_t deadline_ns)
{
    /* A time of zero disarms the timer. */
    struct itimerspec when = {
        .it_value = to_timespec(deadline_ns == NO_DEADLINE ? 0 : MAX_OF(deadline_ns, 1))};
    if (timerfd_settime(set->timer, TFD_TIMER_ABSTIME, &when, NULL) < 0)
        return dora__fail_errno(errno, "cannot set a timer");
    return DORA_OK;
}

void dora__wait_set_close(struct os_wait_set *set)
{
    dora__handle_close(&set->handle);
    dora__handle_close(&set->timer);
}
