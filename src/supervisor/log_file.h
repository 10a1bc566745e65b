/* out/DATAFLOW/log_NODE.jsonl, and its rotation. A failure costs the file and one warning, not the
 * run. */
#ifndef DORA_SUPERVISOR_LOG_FILE_H
#define DORA_SUPERVISOR_LOG_FILE_H

#include "supervisor/log.h"

void log_open_file(struct log *log, const struct flow_node *node);
/* Do nothing if no file is open. */
void log_file_add(struct log *log, enum stream stream, const struct record *record);
void log_file_flush(struct log *log);

#endif
