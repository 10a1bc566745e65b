#include "receive.h"

#include "arrow.h"
#include "base/units.h"
#include "metadata.h"
#include "node/event.h"
#include "node/receive.h"
#include "os/clock.h"

/* Programs look for this text. */
#define TIMEOUT_TEXT "Timeout event stream error: Receiver timed out"
/* Longer than this is for ever. */
#define LONGEST_TIMEOUT_S 9e9

static PyObject *new_event(PyObject *type)
{
    PyObject *dict = PyDict_New();
    if (dict && (PyDict_SetItem(dict, shared.strings.kind, shared.strings.dora) < 0 ||
                 PyDict_SetItem(dict, shared.strings.type, type) < 0))
        Py_CLEAR(dict);
    return dict;
}

/* An event with one more key, which takes over `value`. */
static PyObject *event_with(PyObject *type, PyObject *key, PyObject *value)
{
    PyObject *dict = value ? new_event(type) : NULL;
    if (dict && PyDict_SetItem(dict, key, value) < 0)
        Py_CLEAR(dict);
    Py_XDECREF(value);
    return dict;
}

static PyObject *error_event(const char *text)
{
    return event_with(shared.strings.ERROR, shared.strings.error, decode_text(text));
}

/* pyarrow may refuse a type. That costs one message, and not the loop that reads them. */
static PyObject *unreadable_event(const dora_event *event)
{
    dora__count_as_unreadable(event);
    if (!PyErr_ExceptionMatches(PyExc_Exception))
        return NULL;
    PyObject *type;
    PyObject *error;
    PyObject *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    PyObject *text =
        PyUnicode_FromFormat("a message on input \"%s\" was dropped: %R", event->id, error);
    Py_XDECREF(type);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
    return event_with(shared.strings.ERROR, shared.strings.error, text);
}

static PyObject *input_event(const struct node_object *self, const dora_event *event)
{
    PyObject *dict = event_with(shared.strings.INPUT, shared.strings.id,
                                PySequence_GetItem(self->input_ids, (Py_ssize_t)event->input));
    if (dict && (put_new(dict, shared.strings.value, arrow_value_of(event)) < 0 ||
                 put_new(dict, shared.strings.metadata, metadata_to_python(event)) < 0))
        Py_CLEAR(dict);
    return dict ? dict : unreadable_event(event);
}

static PyObject *event_to_python(const struct node_object *self, const dora_event *event)
{
    if (event->type == DORA_EVENT_INPUT)
        return input_event(self, event);
    if (event->type == DORA_EVENT_ERROR)
        return error_event(dora_event_error(event));
    if (event->type == DORA_EVENT_RELOAD)
        return new_event(shared.strings.RELOAD);
    if (event->type == DORA_EVENT_INPUT_CLOSED)
        return event_with(shared.strings.INPUT_CLOSED, shared.strings.id, decode_text(event->id));
    return event_with(
        shared.strings.STOP, shared.strings.id,
        decode_text(event->stop_cause == DORA_STOP_MANUAL ? "MANUAL" : "ALL_INPUTS_CLOSED"));
}

struct reception {
    dora_node *node;
    dora_event *event;
};

static int receive_step(void *context, int64_t deadline_ns)
{
    struct reception *reception = context;
    return dora__node_next(reception->node, deadline_ns, &reception->event);
}

/* As node_poll, with a deadline. */
static PyObject *receive(struct node_object *self, int64_t deadline_ns)
{
    if (require_node(self) < 0)
        return NULL;
    struct reception reception = {.node = self->node};
    int rc = wait_for(receive_step, &reception, deadline_ns);
    if (rc == DORA_E_TIMEOUT)
        Py_RETURN_FALSE;
    if (rc == DORA_E_ENDED)
        Py_RETURN_NONE;
    if (rc < 0)
        return rc == DORA_E_INTERRUPTED ? NULL : raise_last_error();
    PyObject *dict = event_to_python(self, reception.event);
    dora_event_free(reception.event);
    return dict;
}

static int deadline_of(PyObject *timeout, int64_t *deadline_ns)
{
    *deadline_ns = NO_DEADLINE;
    if (timeout == Py_None)
        return 0;
    double seconds = PyFloat_AsDouble(timeout);
    if (PyErr_Occurred())
        return -1;
    if (!isfinite(seconds) || seconds < 0) {
        PyErr_Format(PyExc_ValueError,
                     "timeout must be None or a finite number of seconds from 0, not %R", timeout);
        return -1;
    }
    if (seconds < LONGEST_TIMEOUT_S)
        *deadline_ns = deadline_after((int64_t)(seconds * NS_PER_S));
    return 0;
}

PyObject *node_next(struct node_object *self, PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"timeout", NULL};
    PyObject *timeout = Py_None;
    int64_t deadline_ns;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|O:next", names, &timeout) ||
        deadline_of(timeout, &deadline_ns) < 0)
        return NULL;
    PyObject *event = receive(self, deadline_ns);
    if (event != Py_False)
        return event;
    Py_DECREF(event);
    return error_event(TIMEOUT_TEXT);
}

PyObject *node_iterate(struct node_object *self)
{
    PyObject *event = receive(self, NO_DEADLINE);
    if (event == Py_None)
        Py_CLEAR(event);
    return event;
}

PyObject *node_poll(struct node_object *self, PyObject *unused)
{
    (void)unused;
    return receive(self, 0);
}
