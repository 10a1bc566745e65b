#include "channel/doorbell.h"

#include "base/error.h"

int dora__doorbell_init(struct doorbell *doorbell)
{
    *doorbell = (struct doorbell){.bell = OS_NO_BELL};
    int rc = dora__mutex_init(&doorbell->lock);
    if (rc < 0)
        return rc;
    rc = dora__condition_init(&doorbell->sleeper_woke);
    if (rc < 0)
        dora__mutex_destroy(&doorbell->lock);
    return rc;
}

void dora__doorbell_destroy(struct doorbell *doorbell)
{
    dora__bell_close(&doorbell->bell);
    dora__condition_destroy(&doorbell->sleeper_woke);
    dora__mutex_destroy(&doorbell->lock);
}

static void announce(struct doorbell *doorbell)
{
    uint64_t last = atomic_load_explicit(doorbell->word, memory_order_relaxed);
    atomic_store_explicit(doorbell->word, (last + 1) | 1, memory_order_relaxed);
    atomic_thread_fence(memory_order_seq_cst); /* [FENCE] */
}

static void retract(struct doorbell *doorbell)
{
    uint64_t last = atomic_load_explicit(doorbell->word, memory_order_relaxed);
    atomic_store_explicit(doorbell->word, last + last % 2, memory_order_relaxed);
}

/* Always before announcing, so that it cannot swallow the ring that answers the announcement. */
static void clear(struct doorbell *doorbell)
{
    dora__bell_clear(doorbell->bell.listener);
    doorbell->known_readable = false;
}

static int sleep_on_bell(struct doorbell *doorbell, const struct awaited *awaited)
{
    doorbell->has_sleeper = true;
    dora__mutex_unlock(&doorbell->lock);
    int woke = dora__bell_wait(doorbell->bell.listener, awaited->link, awaited->deadline_ns);
    dora__mutex_lock(&doorbell->lock);
    doorbell->has_sleeper = false;
    /* Clearing waits for the next sleep, where it delays no message. */
    if (woke > 0 && (woke & WOKE_FOR_BELL))
        doorbell->known_readable = true;
    dora__condition_wake_all(&doorbell->sleeper_woke);
    return woke;
}

int dora__doorbell_wait(struct doorbell *doorbell, const struct awaited *awaited)
{
    if (doorbell->has_sleeper) {
        dora__condition_wait(&doorbell->sleeper_woke, &doorbell->lock, awaited->deadline_ns);
        return 0;
    }
    if (doorbell->known_readable)
        clear(doorbell);
    announce(doorbell);
    int woke = awaited->is_ready(awaited->context) ? 0 : sleep_on_bell(doorbell, awaited);
    retract(doorbell);
    return woke;
}

void dora__doorbell_arm(struct doorbell *doorbell, const struct awaited *awaited)
{
    if (doorbell->has_sleeper)
        return;
    clear(doorbell);
    announce(doorbell);
    if (awaited->is_ready(awaited->context))
        dora__doorbell_hold_open(doorbell);
}

void dora__doorbell_hold_open(struct doorbell *doorbell)
{
    if (!doorbell->has_sleeper)
        retract(doorbell);
    if (!doorbell->known_readable)
        dora__bell_ring(doorbell->bell.ringer);
    doorbell->known_readable = true;
}
