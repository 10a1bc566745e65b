/* Only creation can fail: the other calls report nothing but misuse, which default mutexes do
 * not detect. */
#include "os/thread.h"

#include "os/clock.h"
#include "os/posix/posix.h"

static void *enter_thread(void *thread)
{
    ((os_thread *)thread)->run(((os_thread *)thread)->context);
    return NULL;
}

int dora__thread_start(os_thread *thread, void (*run)(void *context), void *context)
{
    thread->run = run;
    thread->context = context;
    int error = pthread_create(&thread->id, NULL, enter_thread, thread);
    return error ? dora__fail_errno(error, "cannot start a thread") : DORA_OK;
}

void dora__thread_join(os_thread *thread)
{
    (void)pthread_join(thread->id, NULL);
}

int dora__mutex_init(os_mutex *mutex)
{
    int error = pthread_mutex_init(mutex, NULL);
    return error ? dora__fail_errno(error, "cannot create a mutex") : DORA_OK;
}

void dora__mutex_destroy(os_mutex *mutex)
{
    (void)pthread_mutex_destroy(mutex);
}

void dora__mutex_lock(os_mutex *mutex)
{
    (void)pthread_mutex_lock(mutex);
}

void dora__mutex_unlock(os_mutex *mutex)
{
    (void)pthread_mutex_unlock(mutex);
}

int dora__condition_init(os_condition *condition)
{
    pthread_condattr_t attributes;
    int error = pthread_condattr_init(&attributes);
    if (!error) {
        error = pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
        if (!error)
            error = pthread_cond_init(condition, &attributes);
        (void)pthread_condattr_destroy(&attributes);
    }
    return error ? dora__fail_errno(error, "cannot create a condition variable") : DORA_OK;
}

void dora__condition_destroy(os_condition *condition)
{
    (void)pthread_cond_destroy(condition);
}

void dora__condition_wait(os_condition *condition, os_mutex *mutex, int64_t deadline_ns)
{
    if (deadline_ns == NO_DEADLINE) {
        (void)pthread_cond_wait(condition, mutex);
        return;
    }
    struct timespec deadline = to_timespec(deadline_ns);
    (void)pthread_cond_timedwait(condition, mutex, &deadline);
}

void dora__condition_wake_all(os_condition *condition)
{
    (void)pthread_cond_broadcast(condition);
}
