#include "dataflow/numbers.h"

#include "base/memory.h"
#include "base/units.h"
#include "dataflow/bounds.h"

enum { NOT_A_DIGIT = 16, BEYOND_ANY_EXPONENT = 400 };

static unsigned digit_value(char c)
{
    if (c >= '0' && c <= '9')
        return (unsigned)(c - '0');
    int lower = c | 0x20;
    return lower >= 'a' && lower <= 'f' ? (unsigned)(lower - 'a' + 10) : NOT_A_DIGIT;
}

static bool parse_digits(const char *text, unsigned base, uint64_t *number)
{
    *number = 0;
    do {
        unsigned digit = digit_value(*text);
        if (digit >= base)
            return false;
        *number = *number > (UINT64_MAX - digit) / base ? UINT64_MAX : *number * base + digit;
    } while (*++text);
    return true;
}

bool parse_whole_number(const char *text, uint64_t *number)
{
    text += *text == '+';
    if (text[0] == '0' && text[1] == 'x')
        return parse_digits(text + 2, 16, number);
    return parse_digits(text, 10, number);
}

static bool apply_exponent(const char *text, double *number)
{
    bool negative = *text == '-';
    uint64_t exponent;
    if (!parse_digits(text + (negative || *text == '+'), 10, &exponent))
        return false;
    for (exponent = MIN_OF(exponent, BEYOND_ANY_EXPONENT); exponent > 0; exponent--)
        *number = negative ? *number / 10 : *number * 10;
    return true;
}

bool parse_real_number(const char *text, double *number)
{
    text += *text == '+';
    if (digit_value(text[*text == '.']) > 9)
        return false;
    for (*number = 0; digit_value(*text) <= 9; text++)
        *number = *number * 10 + digit_value(*text);
    if (*text == '.') {
        double weight = 1;
        for (text++; digit_value(*text) <= 9; text++) {
            weight /= 10;
            *number += digit_value(*text) * weight;
        }
    }
    return *text == 'e' || *text == 'E' ? apply_exponent(text + 1, number) : !*text;
}

bool round_duration(double duration_ns, int64_t *rounded_ns)
{
    if (duration_ns > MOST_YEARS * 365.25 * 24 * 3600 * NS_PER_S)
        return false;
    *rounded_ns = (int64_t)(duration_ns + 0.5);
    return true;
}

bool parse_seconds(const char *text, int64_t *duration_ns)
{
    double seconds;
    if (parse_real_number(text, &seconds))
        return round_duration(seconds * NS_PER_S, duration_ns);
    int64_t parsed_ns;
    return dora__parse_duration(text, &parsed_ns) && round_duration((double)parsed_ns, duration_ns);
}
