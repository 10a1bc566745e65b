#include "supervisor/log_file.h"

#include <stdlib.h>

#include "control/paths.h"

static void give_up_file(struct log *log, int error)
{
    struct supervisor *supervisor = log->supervisor;
    if (!supervisor->has_warned_of_log_file)
        report_note(&supervisor->reporter, LEVEL_WARN,
                    "cannot write log files in %s/out: %s; lines are shown here only",
                    supervisor->workdir, uv_strerror(error));
    supervisor->has_warned_of_log_file = true;
    file_close(&log->file);
}

/* Keeps logs out of version control, unless the folder was there before. */
static int make_out_folder(const char *workdir)
{
    char *folder = dora__format("%s/out", workdir);
    char *ignore = dora__format("%s/out/.gitignore", workdir);
    int result = folder && ignore ? folder_make(folder) : UV_ENOMEM;
    if (result == 0) {
        uv_file file = file_append(ignore);
        result = file < 0 ? file : file_write(file, "*\n", 2);
        file_close(&file);
    }
    free(folder);
    free(ignore);
    return result == UV_EEXIST ? 0 : result;
}

/* Age 0 is the file being written, and 1 the newest rotated one. */
static char *file_path(const struct log *log, uint32_t age)
{
    const struct supervisor *supervisor = log->supervisor;
    struct text path = {0};
    dora__text_format(&path, "%s/out/%s/log_%s", supervisor->workdir,
                      supervisor->request.dataflow_id, log->node);
    if (age > 0)
        dora__text_format(&path, ".%u", (unsigned)age);
    dora__text_add(&path, ".jsonl");
    return dora__text_take(&path);
}

void log_open_file(struct log *log, const struct flow_node *node)
{
    char *path = file_path(log, 0);
    char *folder = path ? path_folder(path) : NULL;
    int result = folder ? make_out_folder(log->supervisor->workdir) : UV_ENOMEM;
    if (result == 0)
        result = folder_make(folder);
    if (result == 0 || result == UV_EEXIST)
        result = log->file = file_append(path);
    if (result < 0)
        give_up_file(log, result);
    log->file_owner = node;
    free(folder);
    free(path);
}

/* The oldest that may be kept has nowhere to go, and is removed. */
static int age_file(const struct log *log, uint32_t age)
{
    char *from = file_path(log, age);
    char *to = file_path(log, age + 1);
    int result = UV_ENOMEM;
    if (from && to) {
        uv_fs_t request;
        result = age < log->file_owner->max_rotated_files
                     ? uv_fs_rename(NULL, &request, from, to, NULL)
                     : uv_fs_unlink(NULL, &request, from, NULL);
        uv_fs_req_cleanup(&request);
    }
    free(from);
    free(to);
    return result == UV_ENOENT ? 0 : result;
}

/* Writes the first `length` unwritten bytes. */
static void write_out(struct log *log, size_t length)
{
    struct text *unwritten = &log->unwritten;
    int result = unwritten->failed ? UV_ENOMEM : file_write(log->file, unwritten->data, length);
    dora__text_consume(unwritten, length);
    if (result < 0)
        give_up_file(log, result);
}

static void rotate(struct log *log)
{
    file_close(&log->file);
    int result = 0;
    for (uint32_t age = log->file_owner->max_rotated_files + 1; result == 0 && age-- > 0;)
        result = age_file(log, age);
    if (result < 0)
        give_up_file(log, result);
    else
        log_open_file(log, log->file_owner);
}

static void format_record(struct log *log, enum stream stream, const struct record *record)
{
    struct text *json = &log->unwritten;
    dora__text_format(json,
                      "{\"ts\":\"%s\",\"level\":\"%s\",\"node\":\"%s\",\"stream\":\"%s\",\"msg\":",
                      dora__format_date(record->time_ns, 3).text, dora__level_name(record->level),
                      log->node, stream == STREAM_STDERR ? "stderr" : "stdout");
    dora__text_json(json, record->message.bytes, record->message.length);
    dora__text_add(json, ",");
    dora__record_details(json, record);
    dora__text_add(json, "}\n");
}

void log_file_add(struct log *log, enum stream stream, const struct record *record)
{
    if (log->file < 0)
        return;
    size_t start = log->unwritten.length;
    format_record(log, stream, record);
    size_t length = log->unwritten.length - start;
    uint64_t most_bytes = log->file_owner->max_log_bytes;
    if (most_bytes > 0 && log->file_bytes > 0 && log->file_bytes + length > most_bytes) {
        write_out(log, start);
        log->file_bytes = 0;
        if (log->file >= 0)
            rotate(log);
    }
    log->file_bytes += length;
}

void log_file_flush(struct log *log)
{
    if (log->file >= 0)
        write_out(log, log->unwritten.length);
}
