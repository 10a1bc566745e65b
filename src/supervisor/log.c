#include "supervisor/log.h"

#include <stdlib.h>

#include "base/memory.h"
#include "control/paths.h"
#include "os/clock.h"

enum { TAIL_BYTES = 16 * 1024, LONGEST_TAIL_LINE = 1024, TAIL_LINES = 10 };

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

void log_open_file(struct log *log)
{
    const struct supervisor *supervisor = log->supervisor;
    char *folder = dora__format("%s/out/%s", supervisor->workdir, supervisor->request.dataflow_id);
    char *path = folder ? dora__format("%s/log_%s.jsonl", folder, log->node) : NULL;
    int result = path ? make_out_folder(supervisor->workdir) : UV_ENOMEM;
    if (result == 0)
        result = folder_make(folder);
    if (result == 0 || result == UV_EEXIST)
        result = log->file = file_append(path);
    if (result < 0)
        give_up_file(log, result);
    free(folder);
    free(path);
}

static void keep_in_tail(struct text *tail, const char *line, size_t length)
{
    if (tail->length > (size_t)2 * TAIL_BYTES) {
        const char *cut = memchr(tail->data + TAIL_BYTES, '\n', tail->length - TAIL_BYTES);
        dora__text_consume(tail, cut ? (size_t)(cut + 1 - tail->data) : tail->length);
    }
    size_t start = tail->length;
    dora__text_append(tail, line, MIN_OF(length, LONGEST_TAIL_LINE));
    for (size_t i = start; i < tail->length; i++)
        if (tail->data[i] == '\0')
            tail->data[i] = ' ';
    dora__text_add(tail, "\n");
}

const char *log_last_errors(const struct log *log)
{
    static const char traceback[] = "Traceback (most recent call last)";
    const char *tail = dora__text_string(&log->stderr_tail);
    const char *start = tail;
    size_t lines = 0;
    size_t unindented_lines = 0;
    for (size_t at = log->stderr_tail.length; at-- > 0;) {
        if (at > 0 && tail[at - 1] != '\n')
            continue;
        if (strncmp(tail + at, traceback, strlen(traceback)) == 0)
            return tail + at;
        if (++lines == TAIL_LINES)
            start = tail + at;
        /* A traceback's own lines are indented, so one further back was followed by much else. */
        if (tail[at] != ' ' && ++unindented_lines == TAIL_LINES)
            break;
    }
    return start;
}

static void add_to_file(struct log *log, enum stream stream, const struct record *record)
{
    struct text *json = &log->unwritten;
    dora__text_format(json,
                      "{\"ts\":\"%s\",\"level\":\"%s\",\"node\":\"%s\",\"stream\":\"%s\",\"msg\":",
                      dora__format_date(record->time_ns, 3).text, dora__level_name(record->level),
                      log->node, stream == STREAM_STDERR ? "stderr" : "stdout");
    dora__text_json(json, record->message.bytes, record->message.length);
    dora__text_add(json, ",");
    record_add_details(json, record);
    dora__text_add(json, "}\n");
}

/* A JSON object with a level, a timestamp and a message is a record. Returns what the record then
 * points into, or NULL for a plain line. */
static json_t *parse_record(const char *line, size_t length, struct record *record)
{
    if (length == 0 || line[0] != '{')
        return NULL;
    json_t *json = json_loadb(line, length, JSON_ALLOW_NUL, NULL);
    const json_t *message = json_object_get(json, "message");
    const char *level = json_text(json, "level");
    if (!json_is_string(message) || !json_text(json, "timestamp") || !level ||
        !dora__parse_level(level, strlen(level), &record->level)) {
        json_decref(json);
        return NULL;
    }
    record->message = (struct span){json_string_value(message), json_string_length(message)};
    record->target = json_text(json, "target");
    return json;
}

void log_line(struct log *log, enum stream stream, const char *line, size_t length)
{
    struct record record = {.time_ns = dora__wall_ns(),
                            .level = LEVEL_STDOUT,
                            .node = log->node,
                            .message = {line, length}};
    json_t *json = parse_record(line, length, &record);
    const json_t *fields = json_object_get(json, "fields");
    char *fields_json = json_is_object(fields) ? json_dumps(fields, JSON_COMPACT) : NULL;
    record.fields_json = fields_json;
    if (stream == STREAM_STDERR || record.level == LEVEL_ERROR)
        keep_in_tail(&log->stderr_tail, record.message.bytes, record.message.length);
    if (record.level <= log->threshold) {
        report_record(&log->supervisor->reporter, &record);
        if (log->file >= 0)
            add_to_file(log, stream, &record);
    }
    free(fields_json);
    json_decref(json);
}

void log_flush(struct log *log)
{
    struct text *unwritten = &log->unwritten;
    int result =
        unwritten->failed ? UV_ENOMEM : file_write(log->file, unwritten->data, unwritten->length);
    dora__text_clear(unwritten);
    if (result < 0)
        give_up_file(log, result);
    reporter_flush(&log->supervisor->reporter);
}

void log_close(struct log *log)
{
    file_close(&log->file);
    dora__text_free(&log->unwritten);
    dora__text_free(&log->stderr_tail);
}
