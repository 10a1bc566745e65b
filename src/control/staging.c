#include "control/staging.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "control/paths.h"

#define STAGED_PREFIX ".dora-partial-"
#define LONGEST_SHORT_FILE (16 * MIB)

/* Links are removed, and never followed. What cannot be removed stays for the next attempt. */
static void remove_tree(const char *path)
{
    uv_fs_t request;
    int result = uv_fs_unlink(NULL, &request, path, NULL);
    uv_fs_req_cleanup(&request);
    if (result == 0 || result == UV_ENOENT)
        return;
    result = uv_fs_lstat(NULL, &request, path, NULL);
    uv_fs_req_cleanup(&request);
    if (result < 0 || (request.statbuf.st_mode & S_IFMT) != S_IFDIR)
        return;
    if (uv_fs_scandir(NULL, &request, path, 0, NULL) >= 0) {
        for (uv_dirent_t entry; uv_fs_scandir_next(&request, &entry) == 0;)
            staging_end(path_resolve(path, entry.name));
    }
    uv_fs_req_cleanup(&request);
    (void)uv_fs_rmdir(NULL, &request, path, NULL);
    uv_fs_req_cleanup(&request);
}

void staging_end(char *staged)
{
    if (staged)
        remove_tree(staged);
    free(staged);
}

static bool is_abandoned(const char *name)
{
    if (strncmp(name, STAGED_PREFIX, strlen(STAGED_PREFIX)) != 0)
        return false;
    long pid = strtol(name + strlen(STAGED_PREFIX), NULL, 10);
    return pid > 0 && pid < INT_MAX && (pid == uv_os_getpid() || uv_kill((int)pid, 0) == UV_ESRCH);
}

static void remove_abandoned(const char *folder)
{
    uv_fs_t request;
    if (uv_fs_scandir(NULL, &request, folder, 0, NULL) >= 0) {
        for (uv_dirent_t entry; uv_fs_scandir_next(&request, &entry) == 0;)
            if (is_abandoned(entry.name))
                staging_end(path_resolve(folder, entry.name));
    }
    uv_fs_req_cleanup(&request);
}

static int make_with_parents(const char *folder)
{
    int result = folder_make(folder);
    if (result == UV_ENOENT && path_has_folder(folder)) {
        char *parent = path_folder(folder);
        result = parent ? make_with_parents(parent) : UV_ENOMEM;
        free(parent);
        if (result == 0)
            result = folder_make(folder);
    }
    return result == UV_EEXIST && path_kind(folder) == PATH_FOLDER ? 0 : result;
}

int staging_begin(const char *folder, char **staged)
{
    int result = make_with_parents(folder);
    if (result < 0)
        return dora__fail(DORA_E_SYSTEM, "cannot make the folder %s: %s", folder,
                          uv_strerror(result));
    remove_abandoned(folder);
    *staged = dora__format("%s/" STAGED_PREFIX "%ld", folder, (long)uv_os_getpid());
    return *staged ? DORA_OK : dora__no_memory();
}

static int check_written(int result, const char *path)
{
    return result < 0 ? dora__fail(DORA_E_SYSTEM, "cannot write %s: %s", path, uv_strerror(result))
                      : DORA_OK;
}

int staging_commit(const char *staged, const char *new_path)
{
    uv_fs_t request;
    int result = uv_fs_rename(NULL, &request, staged, new_path, NULL);
    uv_fs_req_cleanup(&request);
    return check_written(result, new_path);
}

static int write_file(const char *path, const char *contents)
{
    uv_file file = file_append(path);
    int result = file < 0 ? file : file_write(file, contents, strlen(contents));
    if (result == 0)
        result = file_sync(file);
    file_close(&file);
    return result;
}

int staging_write(const char *path, const char *contents)
{
    char *present = staging_read(path);
    bool is_current = present && strcmp(present, contents) == 0;
    free(present);
    if (is_current)
        return DORA_OK;
    char *staged = NULL;
    char *folder = path_folder(path);
    int rc = folder ? staging_begin(folder, &staged) : dora__no_memory();
    if (rc == DORA_OK)
        rc = check_written(write_file(staged, contents), path);
    if (rc == DORA_OK)
        rc = staging_commit(staged, path);
    staging_end(staged);
    free(folder);
    return rc;
}

static void collect(void *context, const char *bytes, size_t length)
{
    struct text *text = context;
    text->failed |= text->length + length > LONGEST_SHORT_FILE;
    dora__text_append(text, bytes, length);
}

char *staging_read(const char *path)
{
    struct text text = {0};
    if (path_kind(path) != PATH_FILE || path_read(path, collect, &text) < 0)
        text.failed = true;
    return dora__text_take(&text);
}
