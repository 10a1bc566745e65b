#include "os/random.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/posix/posix.h"

int dora__random_bytes(void *bytes, size_t size)
{
    /* Requests of up to 256 bytes are never cut short. glibc has a wrapper only from 2.25. */
    while (syscall(SYS_getrandom, bytes, size, 0) < 0)
        if (errno != EINTR)
            return dora__fail_errno(errno, "cannot get random bytes");
    return DORA_OK;
}
