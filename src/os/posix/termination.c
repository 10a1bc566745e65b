#include "os/termination.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "os/posix/posix.h"

static void (*request_callback)(void);
static unsigned allowed_s;
static pid_t owner;
static atomic_bool was_requested;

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
        request_callback();
    }
    errno = saved_errno;
}

int dora__defer_termination(void (*on_request)(void), unsigned patience_s)
{
    request_callback = on_request;
    allowed_s = patience_s;
    owner = getpid();
    if (sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_sigterm, .sa_flags = SA_RESTART},
                  NULL) < 0)
        return dora__fail_errno(errno, "cannot handle SIGTERM");
    return DORA_OK;
}

void dora__resume_termination(void)
{
    (void)signal(SIGTERM, SIG_DFL);
    if (atomic_load(&was_requested))
        terminate(SIGTERM);
}
