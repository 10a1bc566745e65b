/* One HTTP request, which blocks. libcurl is loaded on first use, so nothing else needs it. */
#ifndef DORA_SUPERVISOR_HTTP_H
#define DORA_SUPERVISOR_HTTP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct http_receiver {
    /* Each line of each response, redirects included; it is not terminated. */
    void (*on_header)(void *context, const char *line, size_t length);
    /* `total` is below 0 when unknown. A failure ends the request, and is its result. */
    int (*on_body)(void *context, const char *bytes, size_t length, int64_t total);
    /* After a success: the address that the redirects led to. */
    void (*on_end)(void *context, const char *url);
    void *context;
};

bool http_is_url(const char *text);
/* Follows redirects, to http and https alone. Only a whole response with status 200 and a body
 * succeeds. A pending interruption ends it. */
int http_get(const char *url, const struct http_receiver *receiver);

#endif
