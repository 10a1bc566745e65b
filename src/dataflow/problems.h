/* The errors and warnings found in a dataflow and in the files that it names, each with its place.
 */
#ifndef DORA_DATAFLOW_PROBLEMS_H
#define DORA_DATAFLOW_PROBLEMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

/* Counted from 1, the column in characters. Line 0 means the file as a whole.
 *
 * A position also tells its file: the files lie side by side, each with a range of columns of its
 * own, and the main file comes first. So moving along a line, or down, stays within a file. */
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

/* A module, or another file that the main one leads to. */
struct further_file {
    char *path;
    struct text source;
    uint32_t margin; /* what is added to its columns */
};

/* Starts as {0}, and may outlive the dataflow. */
struct problems {
    size_t error_count;
    struct problem_list errors;
    struct problem_list warnings;
    char *path;
    struct text source; /* the file as UTF-8, with "\n" line ends */
    bool is_module;     /* set before loading: the file is a module, to be checked alone */
    struct further_file *files;
    size_t file_count;
    size_t file_capacity;
    bool out_of_memory;
};

/* Adds a file with no source yet, to be filled before the next is added. The pointer lasts until
 * then. NULL after reporting a lack of memory. */
struct further_file *problems_add_file(struct problems *problems, const char *path);
/* The path of the file that a position lies in. */
const char *problems_path(const struct problems *problems, struct position position);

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
/* The same as JSON, an object on each line: file, line, column, severity, message, suggestion and
 * excerpt, which is the text of the line. Whatever does not apply is null. */
void problems_render_json(struct problems *problems, struct text *out);
/* So that warnings that have been shown are not shown again with later errors. */
void problems_forget_warnings(struct problems *problems);
void problems_free(struct problems *problems);

#endif
