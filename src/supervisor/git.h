/* Running the `git` program, and waiting for it. */
#ifndef DORA_SUPERVISOR_GIT_H
#define DORA_SUPERVISOR_GIT_H

#include "base/text.h"

/* The arguments for git_run. */
#define GIT(...) ((const char *[]){"git", __VA_ARGS__, NULL})

/* Changes this process's environment, so that git never asks a question, gives up on a silent
 * server, and never takes the repository of a hook that called us for the one it is to work on. */
int git_prepare(void);
/* Runs in `folder`, or here for NULL. `output`, unless NULL, gets git's stdout; its stderr is
 * passed on as lines. DORA_E_INVALID means that git ran and failed. A pending interruption ends it.
 */
int git_run(const char *folder, const char **words, struct text *output);

#endif
