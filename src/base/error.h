/* Failing with a reason. The text lives in a per-thread buffer, so failing never allocates. */
#ifndef DORA_BASE_ERROR_H
#define DORA_BASE_ERROR_H

#include <dora/error.h>

/* A signal handler ran during a wait. No public function returns this. */
enum { DORA_E_INTERRUPTED = -100 };

void dora__set_error(const char *format, ...) DORA_PRINTF(1, 2);
void dora__set_error_context(const char *format, ...) DORA_PRINTF(1, 2);

/* Each yields `code`. They are macros so that compilers see which value comes back. */

/* Sets the text of dora_last_error(). */
#define dora__fail(code, ...) (dora__set_error(__VA_ARGS__), (code))
/* Puts "context: " before the text that a callee left. */
#define dora__wrap(code, ...) (dora__set_error_context(__VA_ARGS__), (code))
#define dora__no_memory() dora__fail(DORA_E_NO_MEMORY, "out of memory")

#endif
