/* Keeping the user names and passwords of URLs out of messages. */
#ifndef DORA_SUPERVISOR_MASK_H
#define DORA_SUPERVISOR_MASK_H

#include "base/memory.h"

struct masked {
    char text[4 * KIB];
};

/* `text`, cut to fit, with three stars for the "user:password" of each URL in it. */
struct masked mask_credentials(const char *text);
/* The same with a star for each byte, so that columns stay where they are. Takes NULL. */
void mask_credentials_in_place(char *text);

#endif
