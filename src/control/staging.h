/* Files and folders that appear whole or not at all: they are made under a name of this process's
 * own, and then renamed. Failures are ours, with a reason in dora_last_error(). */
#ifndef DORA_CONTROL_STAGING_H
#define DORA_CONTROL_STAGING_H

#include "base/text.h"

/* Makes `folder` and its parents, and yields an unused path in it for the caller to free. What
 * killed processes left there is removed. */
int staging_begin(const char *folder, char **staged);
/* Takes the place of a file, but not of a folder that holds something. */
int staging_commit(const char *staged, const char *new_path);
/* Removes the file or folder, if it is still there, and frees the name. Takes NULL. */
void staging_end(char *staged);

/* Gives a file these contents. One that has them already is left alone, so it may be read-only. */
int staging_write(const char *path, const char *contents);
/* The contents of a short file, on the heap; NULL if it cannot be read. */
char *staging_read(const char *path);

#endif
