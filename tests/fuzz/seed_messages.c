/* Writes a message of each Arrow layout into the current folder, for fuzz_message to start from. */
#include "fuzz.h"
#include "message/message.h"

enum { ROWS = 2 };

static const uint8_t bits[] = {1};
static const int8_t type_ids[] = {0, 1};
static const int32_t offsets[] = {0, 1, 2};
static const int64_t long_offsets[] = {0, 1, 2};
static const int32_t ones[] = {1, 1};
static const int32_t views[] = {1, 'a', 0, 0, 16, 0, 0, 0};
static const char letters[32] = "abcdefghijklmnop";
static const int64_t letter_count[] = {16};
static const int32_t field_metadata[] = {1, 4, 'k', 4, 'v'};

/* Every child, and a dictionary, holds the numbers 1 and 2, which also suit as run ends. */
static const struct seed {
    const char *format;
    int64_t buffer_count;
    const void *buffers[4];
    int64_t child_count;
    bool has_dictionary;
} seeds[] = {
    {"n", 0, {NULL}, 0, false},
    {"b", 2, {bits, bits}, 0, false},
    {"f", 2, {bits, ones}, 0, false},
    {"i", 2, {NULL, offsets}, 0, true},
    {"w:3", 2, {NULL, letters}, 0, false},
    {"d:9,2", 2, {NULL, letters}, 0, false},
    {"tsn:UTC", 2, {NULL, long_offsets}, 0, false},
    {"u", 3, {bits, offsets, letters}, 0, false},
    {"Z", 3, {NULL, long_offsets, letters}, 0, false},
    {"vz", 4, {NULL, views, letters, letter_count}, 0, false},
    {"+l", 2, {bits, offsets}, 1, false},
    {"+L", 2, {NULL, long_offsets}, 1, false},
    {"+vl", 3, {NULL, offsets, ones}, 1, false},
    {"+vL", 3, {NULL, long_offsets, long_offsets}, 1, false},
    {"+w:1", 1, {NULL}, 1, false},
    {"+s", 1, {bits}, 2, false},
    {"+us:0,1", 1, {type_ids}, 2, false},
    {"+ud:0,1", 2, {type_ids, offsets}, 2, false},
    {"+r", 0, {NULL}, 2, false},
};

static void write_message(struct contents *contents)
{
    static unsigned count;
    REQUIRE(dora__message_measure(contents) == DORA_OK);
    char *bytes = calloc(1, contents->message_bytes);
    REQUIRE(bytes != NULL);
    REQUIRE(dora__message_write(contents, bytes) == DORA_OK);
    char name[32];
    snprintf(name, sizeof name, "seed-%u", count++);
    write_file(name, bytes, contents->message_bytes);
    free(bytes);
}

static void write_arrow(struct seed seed)
{
    struct ArrowArray child = {
        .length = ROWS, .n_buffers = 2, .buffers = (const void *[]){NULL, offsets + 1}};
    struct ArrowSchema child_schema = {
        .format = "i", .name = "item", .metadata = (const char *)field_metadata};
    struct ArrowArray array = {.length = ROWS,
                               .null_count = seed.buffers[0] == bits,
                               .n_buffers = seed.buffer_count,
                               .buffers = seed.buffers,
                               .n_children = seed.child_count,
                               .children = (struct ArrowArray *[]){&child, &child},
                               .dictionary = seed.has_dictionary ? &child : NULL};
    struct ArrowSchema schema = {.format = seed.format,
                                 .n_children = seed.child_count,
                                 .children = (struct ArrowSchema *[]){&child_schema, &child_schema},
                                 .dictionary = seed.has_dictionary ? &child_schema : NULL};
    write_message(&(struct contents){.type = DORA_UINT8, .array = &array, .schema = &schema});
}

static void write_parameters(void)
{
    dora_metadata *metadata = dora_metadata_new();
    REQUIRE(metadata != NULL);
    REQUIRE(dora_metadata_set_bool(metadata, "b", true) == DORA_OK);
    REQUIRE(dora_metadata_set_int(metadata, "i", 1) == DORA_OK);
    REQUIRE(dora_metadata_set_float(metadata, "f", 0.5) == DORA_OK);
    REQUIRE(dora_metadata_set_string(metadata, "s", letters) == DORA_OK);
    REQUIRE(dora_metadata_set_timestamp(metadata, "t", 1) == DORA_OK);
    REQUIRE(dora_metadata_set_ints(metadata, "is", long_offsets, 2) == DORA_OK);
    REQUIRE(dora_metadata_set_floats(metadata, "fs", (double[]){1, 2}, 2) == DORA_OK);
    REQUIRE(dora_metadata_set_strings(metadata, "ss", (const char *[]){"a", ""}, 2) == DORA_OK);
    write_message(&(struct contents){.type = DORA_UINT8,
                                     .count = 3,
                                     .metadata = metadata,
                                     .trace = &(struct trace_context){1, 2, 3, 1}});
    dora_metadata_free(metadata);
}

int main(void)
{
    for (size_t i = 0; i < COUNT_OF(seeds); i++)
        write_arrow(seeds[i]);
    write_message(&(struct contents){
        .type = DORA_FLOAT32, .count = 6, .shape = (size_t[]){2, 3}, .dimensions = 2});
    write_parameters();
    return 0;
}
