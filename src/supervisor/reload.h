/* --hot-reload: tells a Python operator when its file has changed. */
#ifndef DORA_SUPERVISOR_RELOAD_H
#define DORA_SUPERVISOR_RELOAD_H

#include <uv.h>

/* Starts as {0}. */
struct reload_watch {
    uv_fs_event_t changes;
    uv_timer_t settling;
    char *path; /* with no symbolic links */
};

struct member;

/* Does nothing for a member that is no Python operator. */
int reload_watch(struct member *member);
void reload_close(struct reload_watch *watch);

#endif
