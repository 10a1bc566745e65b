/* Bringing one source to this machine. These calls block and print their progress, so a supervisor
 * runs them as a step of its build, through `dora fetch`. */
#ifndef DORA_SUPERVISOR_FETCH_H
#define DORA_SUPERVISOR_FETCH_H

#include <stdbool.h>

#include "base/units.h"

#define PROGRESS_PERIOD_NS NS_PER_S
#define BUILD_FIRST "run `dora build` first, with the network at hand"

/* The source arrives whole in `folder`, under a name that is then written to the file `record`. */
struct fetch {
    const char *url;
    const char *folder;
    const char *record;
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

#endif
