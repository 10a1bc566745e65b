/* The end of a run, from the supervisor's "result" report. */
#ifndef DORA_CLI_SUMMARY_H
#define DORA_CLI_SUMMARY_H

#include <stdio.h>

#include <jansson.h>

void summary_print_inputs(const json_t *result, FILE *stream);
void summary_print_failures(const json_t *result, FILE *stream);

#endif
