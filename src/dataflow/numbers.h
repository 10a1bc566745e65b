/* Numbers as YAML writes them, whatever the locale. None is negative. */
#ifndef DORA_DATAFLOW_NUMBERS_H
#define DORA_DATAFLOW_NUMBERS_H

#include <stdbool.h>
#include <stdint.h>

/* "12" or "0x0C". One that is too large gives UINT64_MAX. */
bool parse_whole_number(const char *text, uint64_t *number);
/* "12", "0.5" or "1e-3". One that is too large gives infinity. */
bool parse_real_number(const char *text, double *number);
/* Fails beyond MOST_YEARS. */
bool round_duration(double duration_ns, int64_t *rounded_ns);
/* A number of seconds, or a duration with its unit. */
bool parse_seconds(const char *text, int64_t *duration_ns);

#endif
