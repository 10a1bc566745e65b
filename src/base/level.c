#include "base/level.h"

#include "base/text.h"

const char *dora__level_name(enum level level)
{
    static const char *const names[] = {"error", "warn", "info", "debug", "trace", "stdout"};
    return names[level];
}

bool dora__parse_level(const char *text, size_t length, enum level *level)
{
    for (enum level known = LEVEL_ERROR; known <= LEVEL_STDOUT; known++) {
        if (dora__is_word(text, length, dora__level_name(known)) ||
            (known == LEVEL_WARN && dora__is_word(text, length, "warning"))) {
            *level = known;
            return true;
        }
    }
    return false;
}
