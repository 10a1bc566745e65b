/* Sends a number on each tick through <dora/operator.h>, and checks that the numbers come back in
 * order. After ROUND_TRIPS of them it stops the dataflow, with more still on their way. */
#include <stdio.h>
#include <stdlib.h>

#include <dora/operator.h>

struct driver {
    long sent;
    long received;
    long wanted;
};

DoraInitResult_t dora_init_operator(void)
{
    struct driver *driver = calloc(1, sizeof *driver);
    if (!driver)
        return (DoraInitResult_t){.result = dora_operator_error("out of memory")};
    const char *wanted = getenv("ROUND_TRIPS");
    driver->wanted = wanted ? strtol(wanted, NULL, 10) : 100;
    return (DoraInitResult_t){.operator_context = driver};
}

DoraResult_t dora_drop_operator(void *driver)
{
    free(driver);
    return (DoraResult_t){NULL};
}

static int send_number(dora_node *node, long number)
{
    dora_loan *loan;
    int rc = dora_loan_bytes(node, "out", 32, &loan);
    if (rc < 0)
        return rc;
    dora_loan_truncate(loan, (size_t)snprintf(dora_loan_data(loan), 32, "%ld", number));
    return dora_loan_send(loan, NULL);
}

OnEventResult_t dora_on_event(RawEvent_t *raw, const SendOutput_t *send, void *context)
{
    struct driver *driver = context;
    const dora_event *event = dora_operator_event(raw);
    const void *text;
    size_t length;
    int rc = DORA_OK;
    if (dora_event_is_input(event, "tick") && driver->sent - driver->received < 500)
        rc = send_number(dora_operator_node(send), driver->sent++);
    if (dora_event_is_input(event, "back") && (dora_event_bytes(event, &text, &length) < 0 ||
                                               strtol(text, NULL, 10) != driver->received++))
        return (OnEventResult_t){.result =
                                     dora_operator_error("reply %ld is wrong", driver->received)};
    return (OnEventResult_t){dora_operator_result(rc),
                             driver->received < driver->wanted || raw->stop ? DORA_STATUS_CONTINUE
                                                                            : DORA_STATUS_STOP_ALL};
}
