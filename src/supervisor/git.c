#include "supervisor/git.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "control/loop.h"
#include "control/paths.h"
#include "os/clock.h"
#include "supervisor/fetch.h"

struct progress {
    char line[4 * KIB];
    int length;
    bool is_redrawn; /* the line has ended with "\r", and "\n" may yet follow */
    int64_t reported_ns;
};

int git_prepare(void)
{
    static const char *const settings[][2] = {{"GIT_TERMINAL_PROMPT", "0"},
                                              {"GIT_ASKPASS", ""},
                                              {"SSH_ASKPASS_REQUIRE", "never"},
                                              {"GCM_INTERACTIVE", "never"}};
    static const char *const places[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                         "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"};
    int result = 0;
    for (size_t i = 0; result == 0 && i < COUNT_OF(settings); i++)
        result = uv_os_setenv(settings[i][0], settings[i][1]);
    for (size_t i = 0; result == 0 && i < COUNT_OF(places); i++)
        result = uv_os_unsetenv(places[i]);
    return check_uv(result, "cannot set git's environment");
}

static void end_line(struct progress *progress)
{
    int64_t now_ns = dora__monotonic_ns();
    if (!progress->is_redrawn && progress->length > 0) {
        fprintf(stderr, "%.*s\n", progress->length, progress->line);
    } else if (progress->length > 0 && now_ns - progress->reported_ns >= PROGRESS_PERIOD_NS) {
        printf("%.*s\n", progress->length, progress->line);
        progress->reported_ns = now_ns;
    }
    progress->length = 0;
    progress->is_redrawn = false;
}

/* git redraws its meter many times a second, of which a log needs few. */
static void on_progress(void *context, const char *bytes, size_t length)
{
    struct progress *progress = context;
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '\n')
            progress->is_redrawn = false;
        if (bytes[i] == '\n' || progress->is_redrawn || progress->length == sizeof progress->line)
            end_line(progress);
        if (bytes[i] == '\r')
            progress->is_redrawn = true;
        else if (bytes[i] != '\n')
            progress->line[progress->length++] = bytes[i];
    }
}

static void on_output(void *output, const char *bytes, size_t length)
{
    dora__text_append(output, bytes, length);
}

static void on_git_exit(uv_process_t *process, int64_t exit_code, int exit_signal)
{
    *(bool *)process->data = exit_code == 0 && exit_signal == 0;
    close_handle(process);
}

static int listen_to(uv_file pipe, struct text *output)
{
    if (output) {
        dora__text_clear(output);
        int result = file_read(pipe, on_output, output);
        return output->failed ? UV_ENOMEM : result;
    }
    struct progress progress = {0};
    int result = file_read(pipe, on_progress, &progress);
    end_line(&progress);
    return result;
}

int git_run(const char *folder, const char **words, struct text *output)
{
    uv_loop_t loop;
    int result = uv_loop_init(&loop);
    if (result < 0)
        return check_uv(result, "cannot make an event loop");
    bool succeeded = false;
    uv_process_t process = {.data = &succeeded};
    uv_file ends[2] = {-1, -1};
    result = uv_pipe(ends, 0, 0);
    uv_stdio_container_t stdio[] = {{.flags = UV_IGNORE},
                                    {UV_INHERIT_FD, .data.fd = output ? ends[1] : 1},
                                    {UV_INHERIT_FD, .data.fd = output ? 2 : ends[1]}};
    uv_process_options_t options = {.exit_cb = on_git_exit,
                                    .file = words[0],
                                    .args = (char **)words,
                                    .cwd = folder,
                                    .stdio_count = COUNT_OF(stdio),
                                    .stdio = stdio};
    if (result == 0)
        result = uv_spawn(&loop, &process, &options);
    file_close(&ends[1]);
    if (result == 0)
        result = listen_to(ends[0], output);
    file_close(&ends[0]);
    if (result == 0)
        uv_run(&loop, UV_RUN_DEFAULT);
    close_loop(&loop);
    if (result == UV_ENOENT)
        return dora__fail(DORA_E_SYSTEM, "`git` is not on PATH; install it");
    if (result < 0)
        return check_uv(result, "cannot run git");
    return succeeded ? DORA_OK : dora__fail(DORA_E_INVALID, "`git %s` failed", words[1]);
}
