#include "supervisor/reload.h"

#include <stdlib.h>

#include "control/paths.h"
#include "supervisor/member.h"

/* An editor's save is several changes, and the file is whole only after the last. */
#define SETTLING_NS (100 * NS_PER_MS)

static void on_settled(uv_timer_t *timer)
{
    struct member *member = timer->data;
    atomic_fetch_add(&member->page->reloads, 1);
    member_wake(member);
}

static void on_change(uv_fs_event_t *changes, const char *name, int events, int status)
{
    (void)events;
    struct member *member = changes->data;
    if (status == 0 && (!name || strcmp(name, path_name(member->reload.path)) == 0))
        start_timer(&member->reload.settling, on_settled, SETTLING_NS);
}

/* The folder is watched, since many editors save by putting a new file in the old one's place. */
int reload_watch(struct member *member)
{
    if (member->endpoint->hosted.kind != OPERATOR_PYTHON)
        return DORA_OK;
    struct reload_watch *watch = &member->reload;
    uv_loop_t *loop = &member->child->supervisor->loop;
    watch->changes.data = watch->settling.data = member;
    int result = path_real(member->code_path, &watch->path);
    if (result == 0)
        result = uv_timer_init(loop, &watch->settling);
    if (result == 0)
        result = uv_fs_event_init(loop, &watch->changes);
    char *folder = result == 0 ? path_folder(watch->path) : NULL;
    if (result == 0)
        result = folder ? uv_fs_event_start(&watch->changes, on_change, folder, 0) : UV_ENOMEM;
    free(folder);
    return result < 0 ? dora__fail(DORA_E_SYSTEM, "cannot watch %s for changes: %s",
                                   member->code_path, uv_strerror(result))
                      : DORA_OK;
}

void reload_close(struct reload_watch *watch)
{
    close_handle(&watch->changes);
    close_handle(&watch->settling);
}
