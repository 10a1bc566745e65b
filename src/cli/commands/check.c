/* `dora check` */
#include "cli/checking.h"

static int run_check(const struct invocation *invocation)
{
    const char *path =
        invocation->operand ? invocation->operand : flag_value(invocation, "dataflow");
    if (!path)
        return report_usage(invocation->command, "`dora check` needs a FILE");
    return check_file(invocation, path, PROGRAMS_TOO);
}

const struct command check_command = {
    .name = "check",
    .summary = "Report every problem of a dataflow, missing programs included",
    .operand = "FILE",
    .operand_is_optional = true,
    .example = "dora check dataflow.yml --format json",
    .flags =
        (const struct flag[]){
            CHECKING_FLAGS,
            {.name = "allow-shell-nodes",
             .variable = "DORA_ALLOW_SHELL_NODES",
             .help = "As for `dora run`"},
            {.name = "dataflow", .value = "FILE", .help = "The file, as dora-rs names it"},
            {0}},
    .run = run_check,
};
