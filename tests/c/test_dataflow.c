/* Files that load, and the values that they give. */
#include <locale.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/memory.h"
#include "base/units.h"
#include "dataflow/dataflow.h"

#define NODE "nodes:\n- id: a\n  path: a.py\n"
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static struct problems problems;
static struct dataflow *flow;

static int unload(void **state)
{
    (void)state;
    dataflow_free(flow);
    flow = NULL;
    problems_free(&problems);
    return 0;
}

static void load_bytes(const char *bytes, size_t length)
{
    char path[] = "/tmp/dora flow é XXXXXX";
    int file = mkstemp(path);
    assert_int_equal(write(file, bytes, length), length);
    close(file);
    unload(NULL);
    flow = dataflow_load(path, &problems);
    remove(path);
    if (!flow)
        fail_msg("%s", problems.errors.items[0].message);
}

/* Returns the first node. */
static const struct flow_node *load(const char *yaml)
{
    load_bytes(yaml, strlen(yaml));
    return flow->nodes;
}

static void assert_words(const struct flow_command *command, const char *const *expected)
{
    size_t count = 0;
    for (; expected[count]; count++) {
        assert_true(count < command->word_count);
        assert_string_equal(command->words[count], expected[count]);
    }
    assert_int_equal(command->word_count, count);
    assert_null(command->words[count]);
}

static void a_pipeline_is_wired(void **state)
{
    (void)state;
    const struct flow_node *nodes = load("exit_when_nodes_finish: true\n"
                                         "nodes:\n"
                                         "  - id: detector\n"
                                         "    path: detect.py\n"
                                         "    inputs: {frame: camera/left/image}\n"
                                         "  - id: camera\n"
                                         "    path: camera\n"
                                         "    min_log_level: WARN\n"
                                         "    shared_memory_pool_size: 1.5MB\n"
                                         "    finish_grace_secs: 2.5e-1\n"
                                         "    outputs: [depth, left/image]\n");
    assert_true(flow->exit_when_nodes_finish);
    assert_int_equal(flow->node_count, 2);
    assert_int_equal(nodes[0].path.position.line, 4);
    assert_int_equal(nodes[0].path.position.column, 11);
    assert_int_equal(nodes[0].min_log_level, LEVEL_STDOUT);
    assert_true(nodes[0].finish_grace_ns < 0);
    assert_int_equal(nodes[1].min_log_level, LEVEL_WARN);
    assert_int_equal(nodes[1].pool_bytes, 1536 * KIB);
    assert_int_equal(nodes[1].finish_grace_ns, 250 * NS_PER_MS);
    assert_int_equal(nodes[1].first_endpoint, 1);
    assert_string_equal(flow->endpoints[1].name, "camera");
    assert_int_equal(flow->endpoints[0].inputs[0].source_endpoint, 1);
    assert_int_equal(flow->endpoints[0].inputs[0].source_output, 1);
    assert_int_equal(problems.warnings.count, 0);
}

static void empty_keys_are_absent(void **state)
{
    (void)state;
    const struct flow_node *node =
        load("env:\n" NODE "  inputs:\n  outputs: ~\n  env: null\n  args:\n  build:\n  git:\n");
    assert_int_equal(flow->endpoints[0].input_count + flow->endpoints[0].output_count, 0);
    assert_int_equal(node->env_count + node->build_count + flow->env_count, 0);
    assert_null(node->args.line.value);
    assert_null(node->args.words[0]);
}

static void any_layout_loads(void **state)
{
    (void)state;
    static const char *const files[] = {
        "\xEF\xBB\xBFnodes:\r\n- id: a\r\n  path: mes nœuds/相机.py\r\n",
        "nodes:\r- id: a\r  path: mes nœuds/相机.py",
        "---\n---\nnodes:\n\t\n\t# note\n- id: a\n  path: 'mes nœuds/相机.py'\n...\n---\n",
        "{\n\t\"nodes\": [{\"id\": \"a\", \"path\": \"mes n\\u0153uds/相机.py\"}]\n}",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_string_equal(load(files[i])->path.value, "mes nœuds/相机.py");
}

static void utf16_loads(void **state)
{
    (void)state;
    static const uint_least16_t units[] = u"\uFEFFnodes:\r\n- id: a\r\n  path: é相\U0001F916\r\n";
    for (size_t high = 0; high < 2; high++) {
        char bytes[2 * (COUNT_OF(units) - 1)];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)(i % 2 == high ? units[i / 2] >> 8 : units[i / 2]);
        for (size_t skipped = 0; skipped <= 2; skipped += 2) {
            load_bytes(bytes + skipped, sizeof bytes - skipped);
            assert_string_equal(flow->nodes[0].path.value, "é相\U0001F916");
        }
    }
}

static void a_pipe_loads(void **state)
{
    (void)state;
    int ends[2];
    char path[32];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], NODE, strlen(NODE)), strlen(NODE));
    close(ends[1]);
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    flow = dataflow_load(path, &problems);
    close(ends[0]);
    assert_non_null(flow);
}

static void written_keys_win_over_merged_ones(void **state)
{
    (void)state;
    const struct flow_node *nodes = load("x-one: &one {path: one, args: first}\n"
                                         "x-two: &two {<<: *one, args: second, outputs: [o]}\n"
                                         "nodes:\n"
                                         "- {id: a, <<: [*one, *two]}\n"
                                         "- {path: own, <<: *two, id: b}\n");
    assert_words(&nodes[0].args, WORDS("first"));
    assert_int_equal(flow->endpoints[0].output_count, 1);
    assert_words(&nodes[1].args, WORDS("second"));
    assert_string_equal(nodes[1].path.value, "own");
}

static void args_split_as_in_a_shell(void **state)
{
    (void)state;
    assert_words(
        &load(NODE
              "  args: |\n    a'b c' \"d \\\" \\x\" e\\ f '' $HOME g#h # i\n    \\\n    '\\'\n")
             ->args,
        WORDS("ab c", "d \" \\x", "e f", "", "$HOME", "g#h", "\\"));
    assert_words(&load(NODE "  args: [--n, 007, 'a b', '', '#', 'c:\\\"', null]\n")->args,
                 WORDS("--n", "007", "a b", "", "#", "c:\\\"", "null"));
}

static void build_has_a_command_a_line(void **state)
{
    (void)state;
    const struct flow_node *node =
        load(NODE "  build: |\n    # first\n    make 'a b'\n\n    cc \"x \"y z\" -D\"p q\"\n");
    assert_int_equal(node->build_count, 2);
    assert_words(&node->build[0], WORDS("make", "'a", "b'"));
    assert_words(&node->build[1], WORDS("cc", "x \"y z", "-D\"p", "q\""));
    assert_int_equal(node->build[1].line.position.line, 8);
    assert_int_equal(node->build[1].line.position.column, 5);

    node = load(NODE "  build: [make all, make install]\n");
    assert_int_equal(node->build_count, 2);
    assert_words(&node->build[1], WORDS("make", "install"));
}

static void variables_expand(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"007", "007"},
        {"1.10", "1.10"},
        {"''", ""},
        {"$SET/${SET}x", "v/vx"},
        {"${UNSET:-a b}}", "a b}"},
        {"${UNSET:-${SET}}!", "v!"},
        {"${SET:-${UNSET}}!", "v!"},
        {"$$SET costs $5 $", "$SET costs $5 $"},
    };
    setenv("SET", "v", 1);
    unsetenv("UNSET");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char yaml[128];
        snprintf(yaml, sizeof yaml, NODE "  env:\n    LD_PRELOAD: x\n    V: %s\n", cases[i][0]);
        const struct flow_node *node = load(yaml);
        assert_int_equal(node->env_count, 1);
        assert_string_equal(node->env[0].value, cases[i][1]);
    }
    setenv("DORA_WORKSPACE", "/w", 1);
    assert_string_equal(load("nodes:\n- id: a\n  path: ${DORA_WORKSPACE}/$SET/$$\n")->path.value,
                        "/w/$SET/$$");
}

static void policies_set_the_capacity(void **state)
{
    (void)state;
    static const struct {
        const char *options;
        uint32_t capacity;
        bool waits;
    } cases[] = {
        {"", 10, false},
        {"queue_size: 0", 1, false},
        {"queue_policy: latest", 1, false},
        {"queue_policy: backpressure, queue_size: 2", 100, true},
        {"queue_policy: backpressure, queue_size: 1000000", 10000000, true},
        {"queue_policy: lossless, queue_size: '3'", 3, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char yaml[256];
        snprintf(yaml, sizeof yaml,
                 NODE "  inputs: {i: {source: b/o, %s}}\n- {id: b, path: b, outputs: [o]}\n",
                 cases[i].options);
        load(yaml);
        assert_int_equal(flow->endpoints[0].inputs[0].capacity, cases[i].capacity);
        assert_int_equal(flow->endpoints[0].inputs[0].waits, cases[i].waits);
    }
}

static void timers_have_periods(void **state)
{
    (void)state;
    static const int64_t periods_ns[] = {2 * NS_PER_S, 3 * NS_PER_MS, 4000, 5, 33333333, 400000000};
    load(NODE "  inputs: {a: dora/timer/secs/2, b: dora/timer/millis/3, c: dora/timer/micros/4,\n"
              "    d: dora/timer/nanos/5, e: dora/timer/hz/30, f: {source: dora/timer/hz/2.5}}\n");
    for (size_t i = 0; i < COUNT_OF(periods_ns); i++)
        assert_int_equal(flow->endpoints[0].inputs[i].period_ns, periods_ns[i]);
}

static void the_feedback_edge_stops_waiting(void **state)
{
    (void)state;
    load("x-w: &w {queue_policy: lossless}\n"
         "x-n: &n {path: p, outputs: [o]}\n"
         "nodes:\n"
         "- {<<: *n, id: last, inputs: {i: {<<: *w, source: first/o}}}\n"
         "- {<<: *n, id: first, inputs: {i: {<<: *w, source: start/o},\n"
         "                               back: {<<: *w, source: last/o}}}\n"
         "- {<<: *n, id: start, inputs: {drops: last/o}}\n");
    assert_true(flow->endpoints[0].inputs[0].waits);
    assert_true(flow->endpoints[1].inputs[0].waits);
    assert_false(flow->endpoints[1].inputs[1].waits);
    assert_int_equal(problems.warnings.count, 1);
}

static void a_long_ring_loads(void **state)
{
    (void)state;
    enum { COUNT = 20000 };
    struct text yaml = {0};
    dora__text_add(&yaml, "nodes:\n");
    for (int i = 0; i < COUNT; i++)
        dora__text_format(&yaml,
                          "- {id: n%d, path: p, outputs: [o],\n"
                          "   inputs: {i: {source: n%d/o, queue_policy: lossless}}}\n",
                          i, (i + COUNT - 1) % COUNT);
    load(yaml.data);
    dora__text_free(&yaml);
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(flow->endpoints[i].inputs[0].waits, i > 0);
}

static void json_has_upstreams_shape(void **state)
{
    (void)state;
#define PORTS                                                                                   \
    "\"inputs\":{\"i\":{\"source\":\"7/o\",\"queue_size\":3},\"t\":\"dora/timer/millis/100\"}," \
    "\"outputs\":[\"o\",\"z\"]"
    load("x-unused: 1\n"
         "nodes:\n"
         "- id: 7\n"
         "  path: a.py\n"
         "  env: {B: 007, A: 1, LD_AUDIT: x, C: '2', D: true}\n"
         "  restart_delay: 1\n"
         "  outputs: [z, o]\n"
         "  inputs: {t: {source: dora/timer/hz/10}, i: {source: 7/o, queue_size: 3}}\n");
    assert_string_equal(flow->endpoints[0].config_json, "{" PORTS "}");
    assert_string_equal(
        flow->descriptor_json,
        "{\"nodes\":[{\"id\":\"7\",\"path\":\"a.py\","
        "\"env\":{\"A\":1,\"B\":\"007\",\"C\":\"2\",\"D\":true},\"restart_delay\":1.0," PORTS
        ",\"name\":null,\"description\":null,\"restart_policy\":\"never\",\"max_restarts\":0,"
        "\"deploy\":null}],\"deploy\":null,\"debug\":{\"enable_debug_inspection\":false},"
        "\"health_check_interval\":null}");
}

int main(void)
{
#define TEST(name) cmocka_unit_test_teardown(name, unload)
    const struct CMUnitTest tests[] = {
        TEST(a_pipeline_is_wired),
        TEST(empty_keys_are_absent),
        TEST(any_layout_loads),
        TEST(utf16_loads),
        TEST(a_pipe_loads),
        TEST(written_keys_win_over_merged_ones),
        TEST(args_split_as_in_a_shell),
        TEST(build_has_a_command_a_line),
        TEST(variables_expand),
        TEST(policies_set_the_capacity),
        TEST(timers_have_periods),
        TEST(the_feedback_edge_stops_waiting),
        TEST(a_long_ring_loads),
        TEST(json_has_upstreams_shape),
    };
    setlocale(LC_ALL, "");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
