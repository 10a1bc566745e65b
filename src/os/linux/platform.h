#ifndef DORA_OS_PLATFORM_H
#define DORA_OS_PLATFORM_H

#include <pthread.h>

typedef int os_handle;
typedef pthread_mutex_t os_mutex;
typedef pthread_cond_t os_condition;

typedef struct {
    pthread_t id;
    void (*run)(void *context);
    void *context;
} os_thread;

#define OS_NO_HANDLE (-1)

#define OS_PATH_LIST_SEPARATOR ':'
#define OS_DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"
#define OS_LIBRARY_PREFIX "lib"
#define OS_LIBRARY_SUFFIX ".so"
#define OS_VENV_PROGRAMS "bin"

/* For posix/link.c. */
#define OS_SEND_FLAGS (MSG_DONTWAIT | MSG_NOSIGNAL)
#define OS_RECEIVE_FLAGS (MSG_DONTWAIT | MSG_CMSG_CLOEXEC)

#endif
