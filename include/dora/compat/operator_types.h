/* The types and helpers of the C operator interface. Include "operator_api.h" instead. */
#ifndef DORA_OPERATOR_TYPES_H
#define DORA_OPERATOR_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Absent when `ptr` is NULL. One that changes hands comes from malloc, with `cap` above 0. */
typedef struct Vec_uint8 {
    uint8_t *ptr;
    size_t len;
    size_t cap;
} Vec_uint8_t;

/* NULL is success. Otherwise the struct and its text come from malloc, and the receiver frees both.
 */
typedef struct DoraResult {
    Vec_uint8_t *error;
} DoraResult_t;

typedef struct DoraInitResult {
    DoraResult_t result;
    void *operator_context;
} DoraInitResult_t;

enum DoraStatus {
    DORA_STATUS_CONTINUE,
    DORA_STATUS_STOP,    /* ends this operator and closes its outputs */
    DORA_STATUS_STOP_ALL /* stops the whole dataflow */
};
typedef uint8_t DoraStatus_t;

/* An error outranks the status, and fails the node. */
typedef struct OnEventResult {
    DoraResult_t result;
    DoraStatus_t status;
} OnEventResult_t;

typedef struct OnInputResult {
    DoraResult_t result;
    DoraStatus_t status;
} OnInputResult_t;

typedef struct Metadata {
    Vec_uint8_t open_telemetry_context;
} Metadata_t;

/* Lent until the callback returns. `data` is absent unless it is an array of UInt8 with no nulls.
 */
typedef struct Input {
    Vec_uint8_t id;
    Vec_uint8_t data;
    Metadata_t metadata;
} Input_t;

typedef struct Output {
    Vec_uint8_t id;
    Vec_uint8_t data;
    Metadata_t metadata;
} Output_t;

/* One of `input`, `input_closed` and `stop` is set. */
typedef struct RawEvent {
    Input_t *input;
    Vec_uint8_t input_closed;
    bool stop;
    Vec_uint8_t error;
} RawEvent_t;

/* `call` takes over the output's buffers. Between `retain` and `release`, a copy of this struct is
 * safe to call even after the operator has been dropped; sending then fails. */
typedef struct ArcDynFn1_DoraResult_Output {
    void *env_ptr;
    DoraResult_t (*call)(void *, Output_t);
    void (*release)(void *);
    void (*retain)(void *);
} ArcDynFn1_DoraResult_Output_t;

typedef struct SendOutput {
    ArcDynFn1_DoraResult_Output_t send_output;
} SendOutput_t;

typedef struct DoraInitOperator {
    DoraInitResult_t (*init_operator)(void);
} DoraInitOperator_t;

typedef struct DoraDropOperator {
    DoraResult_t (*drop_operator)(void *);
} DoraDropOperator_t;

typedef struct DoraOnEvent {
    OnEventResult_t (*on_event)(RawEvent_t *, const SendOutput_t *, void *);
} DoraOnEvent_t;

typedef struct DoraOnInput {
    OnInputResult_t (*on_input)(const Input_t *, const SendOutput_t *, void *);
} DoraOnInput_t;

/* All of these are safe on NULL. */

/* A terminated copy. */
char *dora_read_input_id(const Input_t *input);
void dora_free_input_id(char *input_id);

/* A copy. It is absent for a second read, a tick, nulls, or anything but UInt8. */
Vec_uint8_t dora_read_data(Input_t *input);
void dora_free_data(Vec_uint8_t data);

/* Copies both. An undeclared output is dropped with one warning, and is no error. */
DoraResult_t dora_send_operator_output(const SendOutput_t *send_output, const char *id,
                                       const uint8_t *data_ptr, size_t data_len);

#ifdef __cplusplus
}
#endif
#endif
