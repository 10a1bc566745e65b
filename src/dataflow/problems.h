/* The errors and warnings found in one file, each with its place. */
#ifndef DORA_DATAFLOW_PROBLEMS_H
#define DORA_DATAFLOW_PROBLEMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

/* Counted from 1, the column in characters. Line 0 means the file as a whole. */
struct position {
    uint32_t line;
    uint32_t column;
};

#define WHOLE_FILE ((struct position){0, 0})

enum { MOST_PROBLEMS_SHOWN = 50 };

struct problem {
    struct position position;
    char *message;
};

/* The earliest problems of one severity, in the order of the file. */
struct problem_list {
    struct problem items[MOST_PROBLEMS_SHOWN];
    size_t count;
    bool overflowed;
};

/* Starts as {0}, and may outlive the dataflow. */
struct problems {
    size_t error_count;
    struct problem_list errors;
    struct problem_list warnings;
    char *path;
    struct text source; /* the file as UTF-8, with "\n" line ends */
    bool out_of_memory;
};

/* A message may hold any bytes; it is made safe for a terminal when rendered. The same message
 * at the same position counts once, since aliases lead to one value many times. */
void problems_error(struct problems *problems, struct position position, const char *format, ...)
    DORA_PRINTF(3, 4);
void problems_warning(struct problems *problems, struct position position, const char *format, ...)
    DORA_PRINTF(3, 4);
/* Replaces all other problems, which the missing memory may have caused. */
void problems_no_memory(struct problems *problems);

/* Appends every problem in the order of the file, each with its line shown. */
void problems_render(struct problems *problems, struct text *out);
/* So that warnings that have been shown are not shown again with later errors. */
void problems_forget_warnings(struct problems *problems);
void problems_free(struct problems *problems);

#endif
