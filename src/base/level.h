/* Log levels, from the most severe. A threshold lets through its own level and those before it,
 * so only LEVEL_STDOUT shows plain printed lines. */
#ifndef DORA_BASE_LEVEL_H
#define DORA_BASE_LEVEL_H

#include <stdbool.h>
#include <stddef.h>

enum level { LEVEL_ERROR, LEVEL_WARN, LEVEL_INFO, LEVEL_DEBUG, LEVEL_TRACE, LEVEL_STDOUT };

/* In lower case. */
const char *dora__level_name(enum level level);
/* Takes any case, and "warning". Leaves `level` alone when the text names none. */
bool dora__parse_level(const char *text, size_t length, enum level *level);

#endif
