/* cmocka, with the headers that it expects before it, and checks on dora's result codes. */
#ifndef DORA_TESTS_CHECK_H
#define DORA_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include <dora/error.h>

static inline void check_result(int result, int expected, const char *text, int line)
{
    if (result == expected && strstr(dora_last_error(), text))
        return;
    fail_msg("line %d gave %d (%s), not %d (%s)", line, result, dora_last_error(), expected, text);
    abort(); /* not reached, which analysers cannot tell from cmocka's header */
}

#define assert_ok(call) check_result(call, DORA_OK, "", __LINE__)
#define assert_fails(call, code, text) check_result(call, code, text, __LINE__)

/* Splitmix64, so that a property test is the same everywhere. */
static inline uint64_t next_random(uint64_t *state)
{
    uint64_t mixed = *state += UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94D049BB133111EB);
    return mixed ^ mixed >> 31;
}

#endif
