#include "supervisor/mask.h"

#include <stdio.h>
#include <string.h>

/* Stopping at the next URL keeps the time linear. */
static size_t rest_of_url(const char *start)
{
    size_t length = 0;
    while (start[length] && !strchr(" \n", start[length]) && strncmp(start + length, "://", 3) != 0)
        length++;
    return length;
}

/* How much of what follows "://" comes before the host's "@"; 0 if there is none. */
static size_t credentials_length(const char *start)
{
    size_t end = strcspn(start, "/ \n");
    size_t colon = strcspn(start, ":@[/ \n");
    /* What is no port is a password, and that may hold a slash that should have been escaped. */
    if (start[colon] == ':' && !memchr(start, '@', end) &&
        colon + 1 + strspn(start + colon + 1, "0123456789") < end)
        end = rest_of_url(start);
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

void mask_credentials_in_place(char *text)
{
    /* Not strstr, which sanitizers make measure the whole text each time. */
    for (; text && *text; text++)
        if (strncmp(text, "://", 3) == 0)
            memset(text + 3, '*', credentials_length(text + 3));
}
