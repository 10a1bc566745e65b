#include "supervisor/mask.h"

#include <stdio.h>
#include <string.h>

/* How much of what follows "://" comes before the host's "@"; 0 if there is none. */
static size_t credentials_length(const char *start)
{
    size_t end = strcspn(start, "/ ");
    size_t colon = strcspn(start, ":@[/ ");
    /* What is no port is a password, and that may hold a slash that should have been escaped. */
    if (start[colon] == ':' && !memchr(start, '@', end) &&
        colon + 1 + strspn(start + colon + 1, "0123456789") < end)
        end = strcspn(start, " ");
    while (end > 0 && start[end] != '@')
        end--;
    return end;
}

struct masked mask_credentials(const char *text)
{
    struct masked masked = {0};
    for (size_t used = 0; *text && used < sizeof masked.text;) {
        const char *mark = strstr(text, "://");
        size_t kept = mark ? (size_t)(mark - text) + strlen("://") : strlen(text);
        size_t hidden = credentials_length(text + kept);
        used += (size_t)snprintf(masked.text + used, sizeof masked.text - used, "%.*s%s",
                                 (int)MIN_OF(kept, sizeof masked.text), text, hidden ? "***" : "");
        text += kept + hidden;
    }
    return masked;
}
