/* The C operator interface of dora-rs. <dora/operator.h> adds the way to all of <dora/dora.h>.
 *
 * An operator is a shared library that defines dora_init_operator, dora_drop_operator, and one of
 * dora_on_event and dora_on_input. All calls of one operator come on one thread. */
#ifndef DORA_OPERATOR_API_H
#define DORA_OPERATOR_API_H

#include "operator_types.h"

#ifndef EXPORT
#if defined(_WIN32)
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

EXPORT DoraInitResult_t dora_init_operator(void);

/* Called once for each successful initialisation, however the operator ends. */
EXPORT DoraResult_t dora_drop_operator(void *operator_context);

EXPORT OnEventResult_t dora_on_event(RawEvent_t *event, const SendOutput_t *send_output,
                                     void *operator_context);

/* The callback of dora-rs 0.1, which sees inputs alone. */
EXPORT OnInputResult_t dora_on_input(const Input_t *input, const SendOutput_t *send_output,
                                     void *operator_context);

#ifdef __cplusplus
}
#endif
#endif
