/* Sources of the form dora/timer/UNIT/NUMBER. */
#ifndef DORA_DATAFLOW_TIMERS_H
#define DORA_DATAFLOW_TIMERS_H

#include "dataflow/tree.h"

/* The period of a source that starts with "dora/", or 0 after an error. */
int64_t timer_read(struct loader *loader, const struct value *source);
/* Appends the source in the largest unit that gives a whole number. */
void timer_spell(struct text *out, int64_t period_ns);

#endif
