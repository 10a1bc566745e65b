/* Any bytes as a dataflow file. It is written to the current folder, a copy of project/, so that
 * it finds a module, types and a manifest. A file either loads as a sound graph or gets an error.
 */
#include <string.h>
#include <unistd.h>

#include "dataflow/dataflow.h"
#include "fuzz.h"

static void check_input(const struct dataflow *dataflow, const struct flow_input *input)
{
    REQUIRE(*input->id && *input->source.value);
    REQUIRE((input->kind == INPUT_TIMER) == (input->period_ns > 0));
    REQUIRE(input->type || !input->format);
    if (input->kind != INPUT_OUTPUT)
        return;
    REQUIRE(input->capacity > 0);
    REQUIRE(input->source_endpoint < dataflow->endpoint_count);
    REQUIRE(input->source_output < dataflow->endpoints[input->source_endpoint].output_count);
}

static void check_endpoint(const struct dataflow *dataflow, const struct flow_endpoint *endpoint)
{
    REQUIRE(endpoint->node < dataflow->node_count);
    REQUIRE(dora__is_utf8(endpoint->config_json, strlen(endpoint->config_json)));
    for (size_t i = 0; i < endpoint->input_count; i++)
        check_input(dataflow, &endpoint->inputs[i]);
    for (size_t i = 0; i < endpoint->output_count; i++)
        REQUIRE(*endpoint->outputs[i]);
}

static void check_graph(const struct dataflow *dataflow)
{
    REQUIRE(dataflow->node_count > 0);
    REQUIRE(dora__is_utf8(dataflow->descriptor_json, strlen(dataflow->descriptor_json)));
    for (size_t i = 0; i < dataflow->node_count; i++) {
        const struct flow_node *node = &dataflow->nodes[i];
        REQUIRE(*node->id && !strchr(node->id, '/'));
        REQUIRE(node->first_endpoint + node->endpoint_count <= dataflow->endpoint_count);
    }
    for (size_t i = 0; i < dataflow->endpoint_count; i++)
        check_endpoint(dataflow, &dataflow->endpoints[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char path[32];
    snprintf(path, sizeof path, "fuzzed-%ld.yml", (long)getpid());
    write_file(path, bytes, size);
    struct problems problems = {0};
    struct dataflow *dataflow = dataflow_load(path, &problems);
    REQUIRE(remove(path) == 0);
    REQUIRE((dataflow != NULL) == (problems.error_count == 0));
    if (dataflow)
        check_graph(dataflow);
    dataflow_free(dataflow);

    /* The report outlives the dataflow, and is safe for a terminal. */
    struct text report = {0};
    problems_render(&problems, &report);
    REQUIRE(problems.error_count == 0 || report.length > 0);
    REQUIRE(dora__is_utf8(dora__text_string(&report), report.length));
    REQUIRE(!strchr(dora__text_string(&report), '\033'));
    dora__text_free(&report);
    problems_free(&problems);
    return 0;
}
