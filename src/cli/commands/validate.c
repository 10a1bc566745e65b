/* `dora validate` */
#include "cli/checking.h"

static int run_validate(const struct invocation *invocation)
{
    return check_file(invocation, invocation->operand, FILE_ALONE);
}

const struct command validate_command = {
    .name = "validate",
    .summary = "Report every problem of a dataflow file, without looking for its programs",
    .operand = "FILE",
    .example = "dora validate dataflow.yml --strict-types",
    /* Validating never uses the network, so --offline has nothing to change. */
    .flags = (const struct flag[]){CHECKING_FLAGS, {.name = "offline"}, {0}},
    .run = run_validate,
};
