/* A command and its flags, described once; parsing and help both come from the description. */
#ifndef DORA_CLI_COMMAND_H
#define DORA_CLI_COMMAND_H

#include <stdbool.h>
#include <stddef.h>

#include <dora/error.h>

enum { EXIT_USAGE = 2 };

struct flag {
    const char *name;       /* without its dashes; NULL ends a list */
    const char *value;      /* what help calls its value; NULL for a switch */
    const char *help;       /* NULL hides it */
    const char *variable;   /* an environment variable that stands in for it */
    bool value_is_optional; /* then it is given only as --name=value */
};

struct given_flag {
    const struct flag *flag;
    const char *value; /* "" when there is none */
};

struct invocation {
    const struct command *command;
    const char *operand;
    struct given_flag *flags; /* in the order given */
    size_t flag_count;
};

struct command {
    const char *name;
    const char *summary; /* NULL hides the command from help */
    const char *operand; /* what help calls the one required argument; NULL if it takes none */
    const char *example;
    const struct flag *flags;
    int (*run)(const struct invocation *invocation); /* returns the exit status */
};

#define COMMAND(name) extern const struct command name##_command;
#include "command_list.inc"
#undef COMMAND

/* Parses the arguments behind the command's name, and runs it or prints its help. */
int command_main(const struct command *command, int count, char **arguments);

/* The last value given for a flag, else its variable's, else NULL. */
const char *flag_value(const struct invocation *invocation, const char *name);

/* Both print "error: ..." on stderr. They return EXIT_FAILURE and EXIT_USAGE. */
int report_error(const char *format, ...) DORA_PRINTF(1, 2);
int report_usage(const struct command *command, const char *format, ...) DORA_PRINTF(2, 3);

#endif
