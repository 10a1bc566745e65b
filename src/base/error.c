#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { ERROR_TEXT_BYTES = 1024 };

static _Thread_local char last_error[ERROR_TEXT_BYTES];

const char *dora_strerror(int code)
{
    switch (code) {
    case DORA_OK:
        return "success";
#define ERROR_CASE(name, value, text) \
    case name:                        \
        return text;
        DORA_ERRORS(ERROR_CASE)
#undef ERROR_CASE
    default:
        return "unknown error";
    }
}

const char *dora_last_error(void)
{
    return last_error;
}

/* Formats aside first, since an argument may be the last error itself. */
static void replace_error(const char *cause, const char *format, va_list arguments)
{
    char text[ERROR_TEXT_BYTES] = "";
    vsnprintf(text, sizeof text, format, arguments);
    size_t length = strlen(text);
    if (cause)
        snprintf(text + length, sizeof text - length, ": %s", cause);
    memcpy(last_error, text, strlen(text) + 1);
}

void dora__set_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    replace_error(NULL, format, arguments);
    va_end(arguments);
}

void dora__set_error_context(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    replace_error(last_error, format, arguments);
    va_end(arguments);
}
