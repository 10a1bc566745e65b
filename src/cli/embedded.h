/* Files that cmake/Embed.cmake compiles into the command. */
#ifndef DORA_CLI_EMBEDDED_H
#define DORA_CLI_EMBEDDED_H

#include <stddef.h>

struct embedded_file {
    const char *path;  /* NULL ends a list */
    const char *bytes; /* followed by a zero that `size` does not count */
    size_t size;
};

#endif
