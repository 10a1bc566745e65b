#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/suggest.h"
#include "base/text.h"
#include "cli/command.h"

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "command_list.inc"
#undef COMMAND
};

static void print_overview(FILE *stream)
{
    fputs("A dataflow runtime for robots.\n\nUsage: dora COMMAND [OPTIONS]\n\nCommands:\n", stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i]->summary)
            fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nOptions:\n  -h, --help     Show this; after a command, show its options\n"
          "  -V, --version  Show the version\n",
          stream);
}

static int run_named(const char *name, int count, char **arguments)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return command_main(commands[i], count, arguments);
        if (commands[i]->summary)
            dora__suggest(&suggestion, commands[i]->name);
    }
    if (suggestion.best)
        return report_usage(NULL, "unknown command \"%s\"; did you mean \"%s\"?", name,
                            suggestion.best);
    if (dora__ends_with(name, ".yml") || dora__ends_with(name, ".yaml"))
        return report_usage(NULL, "a command is missing; did you mean `dora run %s`?", name);
    return report_usage(
        NULL, "dora-c has no command \"%s\"; `dora run FILE` checks, builds and runs a dataflow",
        name);
}

static bool is_either(const char *argument, const char *first, const char *second)
{
    return strcmp(argument, first) == 0 || strcmp(argument, second) == 0;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    bool is_help = strcmp(argv[1], "help") == 0;
    if (is_help && argc > 2)
        return run_named(argv[2], 1, (char *[]){"--help"});
    if (is_help || is_either(argv[1], "-h", "--help"))
        print_overview(stdout);
    else if (is_either(argv[1], "-V", "--version"))
        puts("dora-c " DORA_VERSION);
    else
        return run_named(argv[1], argc - 2, argv + 2);
    return EXIT_SUCCESS;
}
