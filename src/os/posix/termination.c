#include "os/termination.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/posix/posix.h"

static _Atomic(void (*)(void)) request_callback;
static atomic_bool was_requested;
static atomic_bool is_in_callback;
static unsigned allowed_s;
static pid_t owner;
static struct sigaction previous;

static void terminate(int signal_number)
{
    (void)signal_number;
    (void)signal(SIGTERM, SIG_DFL);
    (void)kill(getpid(), SIGTERM);
}

static void on_sigterm(int signal_number)
{
    int saved_errno = errno;
    /* A child of fork inherits this handler, and has nothing to clean up. */
    if (getpid() != owner) {
        terminate(signal_number);
    } else if (!atomic_exchange(&was_requested, true)) {
        (void)sigaction(SIGALRM, &(struct sigaction){.sa_handler = terminate}, NULL);
        (void)alarm(allowed_s);
        atomic_store(&is_in_callback, true);
        void (*callback)(void) = atomic_load(&request_callback);
        if (callback)
            callback();
        atomic_store(&is_in_callback, false);
    }
    errno = saved_errno;
}

/* So that the exit status tells the truth. */
static void terminate_if_requested(void)
{
    if (getpid() == owner && atomic_load(&was_requested)) {
        (void)fflush(NULL);
        terminate(SIGTERM);
    }
}

int dora__defer_termination(void (*on_request)(void), unsigned patience_s)
{
    atomic_store(&request_callback, on_request);
    allowed_s = patience_s;
    owner = getpid();
    if (atexit(terminate_if_requested) != 0)
        return dora__no_memory();
    struct sigaction action = {.sa_handler = on_sigterm, .sa_flags = SA_RESTART};
    if (sigaction(SIGTERM, &action, &previous) < 0)
        return dora__fail_errno(errno, "cannot handle SIGTERM");
    return DORA_OK;
}

void dora__resume_termination(void)
{
    if (atomic_exchange(&request_callback, NULL) && !atomic_load(&was_requested))
        (void)sigaction(SIGTERM, &previous, NULL);
    while (atomic_load(&is_in_callback))
        continue;
}
