#include "node/log.h"

#include <stdio.h>

#include "base/units.h"
#include "os/clock.h"

enum level dora__record_level(struct span name)
{
    enum level level;
    bool is_known = dora__parse_level(name.bytes, name.length, &level);
    return is_known && level != LEVEL_STDOUT ? level : LEVEL_INFO;
}

int dora__log_record(const char *node_id, enum level level, struct span message,
                     const char *more_members)
{
    struct text line = {0};
    dora__text_format(&line, "{\"timestamp\":\"%s\",\"level\":\"%s\",\"node_id\":",
                      dora__format_date(dora__wall_ns(), 9).text, dora__level_name(level));
    dora__text_json_string(&line, node_id);
    dora__text_add(&line, ",\"message\":");
    dora__text_json(&line, message.bytes, message.length);
    dora__text_format(&line, "%s}\n", more_members ? more_members : "");
    int rc = line.failed ? dora__no_memory() : DORA_OK;
    if (rc == DORA_OK &&
        (fwrite(line.data, 1, line.length, stdout) < line.length || fflush(stdout)))
        rc = dora__fail(DORA_E_SYSTEM, "cannot write a log record to stdout");
    dora__text_free(&line);
    return rc;
}

int dora_node_log(const dora_node *node, dora_log_level level, const char *format, ...)
{
    if (!node || !format || (unsigned)level > DORA_LOG_TRACE)
        return dora__fail(DORA_E_INVALID,
                          "the node or the format is NULL, or the level is unknown");
    struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    dora__text_vformat(&message, format, arguments);
    va_end(arguments);
    int rc = message.failed ? dora__no_memory()
                            : dora__log_record(node->id, (enum level)level,
                                               (struct span){message.data, message.length}, NULL);
    dora__text_free(&message);
    return rc;
}
