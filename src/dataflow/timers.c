#include "dataflow/timers.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "dataflow/bounds.h"
#include "dataflow/fields.h"
#include "dataflow/numbers.h"

#define TIMER_PREFIX "dora/timer/"

enum unit { SECS, MILLIS, MICROS, NANOS, HZ };

static const char *const unit_names[] = {"secs", "millis", "micros", "nanos", "hz"};
static const int64_t unit_ns[] = {NS_PER_S, NS_PER_MS, NS_PER_US, 1};
static const struct choices units = {"timer unit", unit_names, COUNT_OF(unit_names)};

/* 0 if the text gives no usable period. */
static int64_t parse_period(const char *text, enum unit unit)
{
    int64_t period_ns = 0;
    uint64_t count;
    double rate;
    if (unit != HZ && parse_whole_number(text, &count))
        round_duration((double)count * (double)unit_ns[unit], &period_ns);
    else if (unit == HZ && parse_real_number(text, &rate) && rate > 0)
        round_duration((double)NS_PER_S / rate, &period_ns);
    return period_ns;
}

int64_t timer_read(struct loader *loader, const struct value *source)
{
    size_t unit_at = strlen(TIMER_PREFIX);
    const char *slash = strncmp(source->text, TIMER_PREFIX, unit_at) == 0
                            ? strchr(source->text + unit_at, '/')
                            : NULL;
    if (!slash) {
        problems_error(loader->problems, source->position,
                       "unknown built-in source %s; write a timer as \"dora/timer/millis/100\", or "
                       "use \"dora/logs\"",
                       quote(source->text).text);
        return 0;
    }
    size_t number_at = (size_t)(slash + 1 - source->text);
    const char *name = loader_copy(loader, source->text + unit_at, number_at - 1 - unit_at);
    size_t unit = name ? choose_word(loader, name, tree_locate(source, unit_at), &units) : NO_INDEX;
    if (unit == NO_INDEX)
        return 0;

    int64_t period_ns = parse_period(slash + 1, (enum unit)unit);
    if (period_ns == 0)
        problems_error(loader->problems, tree_locate(source, number_at),
                       "a timer cannot have %s %s; write a %s that gives a period from 1 ns to %d "
                       "years%s",
                       quote(slash + 1).text, name, unit == HZ ? "number" : "whole number",
                       MOST_YEARS,
                       unit == HZ ? "" : "; a fraction needs a smaller unit, as in millis/500");
    return period_ns;
}

void timer_spell(struct text *out, int64_t period_ns)
{
    enum unit unit = SECS;
    while (unit < NANOS && period_ns % unit_ns[unit] != 0)
        unit++;
    dora__text_format(out, TIMER_PREFIX "%s/%" PRId64, unit_names[unit], period_ns / unit_ns[unit]);
}
