/* A diagram as an <svg> element, whose looks come from the page's style sheet. */
#ifndef DORA_CLI_GRAPH_SVG_H
#define DORA_CLI_GRAPH_SVG_H

#include "cli/graph/diagram.h"

void svg_write(const struct diagram *diagram, struct text *out);
/* Appends any bytes as the text of an element. */
void markup_add_text(struct text *out, const char *string);

#endif
