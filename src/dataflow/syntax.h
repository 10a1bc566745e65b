/* Explaining text that is not YAML, or not the YAML that it looks like. */
#ifndef DORA_DATAFLOW_SYNTAX_H
#define DORA_DATAFLOW_SYNTAX_H

#include <yaml.h>

#include "dataflow/characters.h"
#include "dataflow/source.h"

/* Positions here are within the one file, as a cursor counts them. */
struct position syntax_position(yaml_mark_t mark);

/* Reports why the parser failed. */
void syntax_explain(const struct source *source, const yaml_parser_t *parser);

/* Each reports its fault and returns false. */

/* libyaml takes quadratic time over a document's %TAG lines, before it yields any event. */
bool syntax_check_directives(const struct source *source);
/* Looks for a false space that YAML took into the unquoted text between `cursor` and `end`. */
bool syntax_check_spaces(const struct source *source, struct cursor cursor, struct position end);

#endif
