/* Bringing one source to this machine. These calls block and print their progress, so a supervisor
 * runs them as a step of its build, through `dora fetch`. */
#ifndef DORA_SUPERVISOR_FETCH_H
#define DORA_SUPERVISOR_FETCH_H

#include <stdbool.h>

#include "base/units.h"

#define PROGRESS_PERIOD_NS NS_PER_S
#define BUILD_FIRST "run `dora build` first, with the network at hand"

/* In a fetch's `pending` folder, what its `record` is to hold. */
#define PENDING_RECORD ".record"

/* A source is kept in `folder`, under the name in the file `record`. What would change an earlier
 * build's result waits in the folder `pending`, made if need be, for a build to succeed with it:
 * the new record, and a download that has no `sha256`. */
struct fetch {
    const char *url;
    const char *folder;
    const char *record;
    const char *pending;
    const char *sha256; /* of a download; may be NULL */
    const char *ref;    /* of a repository: "HEAD", "refs/heads/NAME" or "refs/tags/NAME" */
    const char *rev;    /* in place of `ref` */
    bool is_offline;    /* then only what is there already will do */
};

/* An executable file, named as the server says, or else as the URL does. */
int fetch_download(const struct fetch *fetch);
/* A checkout with its submodules, named after its commit. */
int fetch_repository(const struct fetch *fetch);
/* Saves a dataflow file in the current folder, under the name in its URL, and yields that name for
 * the caller to free. It never replaces a file. */
int fetch_dataflow(const char *url, bool is_offline, char **name);

/* Whether this is a commit's whole hash, in lower case. */
bool fetch_is_commit(const char *text);
/* Whether git could take this for a hash, or for the start of one. */
bool fetch_is_hex(const char *text);

#endif
