#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <uv.h>

#include "base/memory.h"
#include "base/suggest.h"
#include "base/text.h"

enum { HELP_COLUMN = 30, KEEP_GOING = -1 };

const struct command *const all_commands[] = {
#define COMMAND(name) &name##_command,
#include "command_list.inc"
#undef COMMAND
    NULL,
};

bool stream_has_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    if ((refusal && *refusal) || (terminal && strcmp(terminal, "dumb") == 0))
        return false;
    return uv_guess_handle(stream == stderr ? 2 : 1) == UV_TTY;
}

static void print_error(const char *format, va_list arguments) DORA_PRINTF(1, 0);

static void print_error(const char *format, va_list arguments)
{
    fputs(stream_has_colour(stderr) ? "\x1b[1;31merror:\x1b[0m " : "error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

int report_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_error(format, arguments);
    va_end(arguments);
    return EXIT_FAILURE;
}

int report_usage(const struct command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_error(format, arguments);
    va_end(arguments);
    fprintf(stderr, "See `dora %s%s--help`.\n", command ? command->name : "", command ? " " : "");
    return EXIT_USAGE;
}

int finish_stdout(void)
{
    if (fflush(stdout) == EOF || ferror(stdout))
        return report_error("cannot write to standard output");
    return EXIT_SUCCESS;
}

int find_choice(const struct command *command, const char *what, const char *word,
                const char *const *choices, size_t *index)
{
    for (*index = 0; choices[*index]; ++*index)
        if (strcmp(choices[*index], word) == 0)
            return EXIT_SUCCESS;
    struct text list = {0};
    for (size_t i = 0; choices[i]; i++)
        dora__text_format(&list, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    int status = list.failed ? report_error("out of memory")
                             : report_usage(command, "\"%s\" is no %s; use %s", word, what,
                                            dora__text_string(&list));
    dora__text_free(&list);
    return status;
}

static void print_flag(const struct flag *flag)
{
    int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
    width += printf("--%s", flag->name);
    if (flag->value)
        width += printf(flag->value_is_optional ? "[=%s]" : " %s", flag->value);
    if (width >= HELP_COLUMN - 1) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s", HELP_COLUMN - width, "", flag->help);
    if (flag->variable)
        printf(" [%s]", flag->variable);
    putchar('\n');
}

static int print_help(const struct command *command)
{
    if (command->summary)
        printf("%s\n\n", command->summary);
    printf("Usage: dora %s [OPTIONS]", command->name);
    if (command->operand)
        printf(command->operand_is_optional ? " [%s]" : " %s", command->operand);
    if (command->second_operand)
        printf(" [%s]", command->second_operand);
    fputs("\n\nOptions:\n", stdout);
    for (const struct flag *flag = command->flags; flag->name; flag++)
        if (flag->help)
            print_flag(flag);
    print_flag(&(struct flag){.name = "help", .help = "Show this", .letter = 'h'});
    if (command->example)
        printf("\nExample:\n  %s\n", command->example);
    return finish_stdout();
}

static const struct flag *find_flag(const struct command *command, const char *name, size_t length)
{
    for (const struct flag *flag = command->flags; flag->name; flag++)
        if (strlen(flag->name) == length && strncmp(flag->name, name, length) == 0)
            return flag;
    return NULL;
}

static int refuse_flag(const struct command *command, const char *argument)
{
    char name[64];
    int length = (int)strcspn(argument, "=");
    int dashes = (int)strspn(argument, "-");
    snprintf(name, sizeof name, "%.*s", length - dashes, argument + dashes);
    struct suggestion suggestion = {.typed = name};
    for (const struct flag *flag = command->flags; flag->name; flag++)
        if (flag->help)
            dora__suggest(&suggestion, flag->name);
    dora__suggest(&suggestion, "help");
    if (suggestion.best)
        return report_usage(command, "unknown option \"%.*s\"; did you mean \"--%s\"?", length,
                            argument, suggestion.best);
    return report_usage(command, "unknown option \"%.*s\"", length, argument);
}

/* These two give the flag that `argument` names, or NULL, and set `value` if one is attached. */

static const struct flag *match_long(const struct command *command, const char *argument,
                                     const char **value)
{
    size_t length = strcspn(argument, "=");
    if (argument[length])
        *value = argument + length + 1;
    return find_flag(command, argument + 2, length - 2);
}

static const struct flag *match_short(const struct command *command, const char *argument,
                                      const char **value)
{
    const char *rest = argument + 2;
    if (*rest)
        *value = rest + (*rest == '=');
    for (const struct flag *flag = command->flags; flag->name; flag++)
        if (flag->letter == argument[1] && (flag->value || !*rest))
            return flag;
    return NULL;
}

/* `arguments[*at]` starts with a dash. Moves on past a value that stands apart. */
static int parse_flag(struct invocation *invocation, int count, char **arguments, int *at)
{
    const struct command *command = invocation->command;
    const char *argument = arguments[*at];
    if (strcmp(argument, "-h") == 0 || strcmp(argument, "--help") == 0)
        return print_help(command);
    const char *value = NULL;
    const struct flag *flag = argument[1] == '-' ? match_long(command, argument, &value)
                                                 : match_short(command, argument, &value);
    if (!flag)
        return refuse_flag(command, argument);
    if (value && !flag->value)
        return report_usage(command, "--%s takes no value", flag->name);
    if (!value && flag->value && !flag->value_is_optional) {
        if (*at + 1 == count)
            return report_usage(command, "--%s needs a value: %s", flag->name, flag->value);
        value = arguments[++*at];
    }
    invocation->flags[invocation->flag_count++] = (struct given_flag){flag, value ? value : ""};
    return KEEP_GOING;
}

static int parse(struct invocation *invocation, int count, char **arguments)
{
    const struct command *command = invocation->command;
    bool takes_flags = true;
    int status = KEEP_GOING;
    for (int at = 0; at < count && status == KEEP_GOING; at++) {
        const char *argument = arguments[at];
        if (takes_flags && strcmp(argument, "--") == 0)
            takes_flags = false;
        else if (takes_flags && argument[0] == '-' && argument[1])
            status = parse_flag(invocation, count, arguments, &at);
        else if (command->operand && !invocation->operand)
            invocation->operand = argument;
        else if (command->second_operand && !invocation->second_operand)
            invocation->second_operand = argument;
        else
            status = report_usage(command, "unexpected argument \"%s\"", argument);
    }
    if (status == KEEP_GOING && command->operand && !command->operand_is_optional &&
        !invocation->operand)
        return report_usage(command, "`dora %s` needs a %s", command->name, command->operand);
    return status;
}

int command_main(const struct command *command, int count, char **arguments)
{
    struct invocation invocation = {.command = command};
    invocation.flags = dora__allocate((size_t)count, sizeof *invocation.flags);
    int status =
        invocation.flags ? parse(&invocation, count, arguments) : report_error("out of memory");
    if (status == KEEP_GOING)
        status = command->run(&invocation);
    free(invocation.flags);
    return status;
}

const char *flag_value(const struct invocation *invocation, const char *name)
{
    const struct flag *flag = find_flag(invocation->command, name, strlen(name));
    for (size_t i = invocation->flag_count; i-- > 0;)
        if (invocation->flags[i].flag == flag)
            return invocation->flags[i].value;
    const char *value = flag && flag->variable ? getenv(flag->variable) : NULL;
    return value && *value ? value : NULL;
}

bool flag_is_on(const struct invocation *invocation, const char *name)
{
    const char *value = flag_value(invocation, name);
    return value && (!*value || strcmp(value, "true") == 0);
}
