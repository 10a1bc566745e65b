/* Metadata, and the codec on damaged bytes and malformed arrays. */
#include "check.h"

#include "message/bits.h"
#include "message/message.h"

static dora_metadata *one_of_each(void)
{
    dora_metadata *metadata = dora_metadata_new();
    assert_ok(dora_metadata_set_bool(metadata, "bool", true));
    assert_ok(dora_metadata_set_int(metadata, "int", -5));
    assert_ok(dora_metadata_set_float(metadata, "float", 0.5));
    assert_ok(dora_metadata_set_string(metadata, "string", "é"));
    assert_ok(dora_metadata_set_timestamp(metadata, "time", 7));
    assert_ok(dora_metadata_set_ints(metadata, "ints", (int64_t[]){1, 2}, 2));
    assert_ok(dora_metadata_set_floats(metadata, "floats", (double[]){1.5}, 1));
    assert_ok(dora_metadata_set_strings(metadata, "strings", (const char *[]){"a", "bc"}, 2));
    return metadata;
}

static void check_one_of_each(const dora_metadata *metadata)
{
    bool flag = false;
    int64_t integer = 0;
    int64_t time_ns = 0;
    double real = 0;
    const char *string;
    const int64_t *ints;
    const double *floats;
    const char *const *strings;
    size_t counts[3];
    assert_ok(dora_metadata_get_bool(metadata, "bool", &flag));
    assert_ok(dora_metadata_get_int(metadata, "int", &integer));
    assert_ok(dora_metadata_get_float(metadata, "float", &real));
    assert_ok(dora_metadata_get_string(metadata, "string", &string));
    assert_ok(dora_metadata_get_timestamp(metadata, "time", &time_ns));
    assert_ok(dora_metadata_get_ints(metadata, "ints", &ints, &counts[0]));
    assert_ok(dora_metadata_get_floats(metadata, "floats", &floats, &counts[1]));
    assert_ok(dora_metadata_get_strings(metadata, "strings", &strings, &counts[2]));
    assert_true(flag && integer == -5 && real == 0.5 && time_ns == 7);
    assert_true(counts[0] == 2 && ints[1] == 2 && counts[1] == 1 && floats[0] == 1.5 &&
                counts[2] == 2);
    assert_string_equal(string, "é");
    assert_string_equal(strings[1], "bc");
}

static void metadata_is_copied_replaced_and_removed(void **state)
{
    (void)state;
    dora_metadata *original = one_of_each();
    dora_metadata *metadata = dora_metadata_new();
    assert_ok(dora_metadata_copy(metadata, original));
    dora_metadata_free(original);
    check_one_of_each(metadata);

    const char *own;
    assert_ok(dora_metadata_get_string(metadata, "string", &own));
    assert_ok(dora_metadata_set_strings(metadata, "string", (const char *[]){own, own}, 2));
    assert_int_equal(dora_metadata_type(metadata, "string"), DORA_VALUE_STRINGS);
    assert_ok(dora_metadata_remove(metadata, "int"));
    assert_int_equal(dora_metadata_count(metadata), 7);
    assert_string_equal(dora_metadata_key(metadata, 2), "string");
    assert_null(dora_metadata_key(metadata, 7));

    int64_t fallback = 9;
    assert_fails(dora_metadata_get_int(metadata, "int", &fallback), DORA_E_NOT_FOUND, "\"int\"");
    assert_fails(dora_metadata_get_int(metadata, "float", &fallback), DORA_E_TYPE,
                 "is a float, not an int");
    assert_int_equal(fallback, 9);
    assert_fails(dora_metadata_set_string(metadata, "bool", "\xFF"), DORA_E_INVALID, "not UTF-8");
    assert_int_equal(dora_metadata_type(metadata, "bool"), DORA_VALUE_BOOL);
    dora_metadata_free(metadata);
}

static void bits_are_copied_from_any_offset(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (uint64_t first = 0; first < 17; first++) {
        for (uint64_t count = 1; count < 80; count++) {
            /* Exact sizes, so that the address sanitizer sees a step too far. */
            uint8_t *from = malloc(bitmap_bytes(first + count));
            uint8_t *to = malloc(bitmap_bytes(count));
            for (uint64_t i = 0; i < bitmap_bytes(first + count); i++)
                from[i] = (uint8_t)next_random(&seed);
            dora__copy_bits(to, from, first, count);
            uint64_t set = 0;
            for (uint64_t i = 0; i < count; i++) {
                assert_int_equal(to[i / 8] >> i % 8 & 1,
                                 from[(first + i) / 8] >> (first + i) % 8 & 1);
                set += to[i / 8] >> i % 8 & 1;
            }
            assert_int_equal(dora__count_set_bits(to, bitmap_bytes(count)), set);
            free(from);
            free(to);
        }
    }
}

/* [["a", null], ["bc"]] as a list of strings. */
struct sample {
    const void *text_buffers[3];
    const void *list_buffers[2];
    struct ArrowArray text;
    struct ArrowArray *arrays[1];
    struct ArrowArray list;
    struct ArrowSchema text_type;
    struct ArrowSchema *types[1];
    struct ArrowSchema list_type;
    struct contents contents;
};

static void make_sample(struct sample *s)
{
    static const int32_t text_offsets[] = {0, 1, 1, 3};
    static const int32_t list_offsets[] = {0, 2, 3};
    *s = (struct sample){
        .text_buffers = {"\x05", text_offsets, "abc"},
        .list_buffers = {NULL, list_offsets},
        .text = {.length = 3, .null_count = -1, .n_buffers = 3, .buffers = s->text_buffers},
        .arrays = {&s->text},
        .list = {.length = 2,
                 .n_buffers = 2,
                 .n_children = 1,
                 .buffers = s->list_buffers,
                 .children = s->arrays},
        .text_type = {.format = "u", .name = "item", .metadata = "\1\0\0\0\1\0\0\0k\1\0\0\0v"},
        .types = {&s->text_type},
        .list_type = {.format = "+l", .n_children = 1, .children = s->types},
        .contents = {.array = &s->list, .schema = &s->list_type}};
}

static char *encode(struct contents *contents)
{
    assert_ok(dora__message_measure(contents));
    char *bytes = malloc(contents->message_bytes);
    assert_ok(dora__message_write(contents, bytes));
    return bytes;
}

static void count_up(void *count)
{
    ++*(int *)count;
}

static void count_down(void *count)
{
    --*(int *)count;
}

static void a_child_can_outlive_its_parent(void **state)
{
    (void)state;
    struct sample sample;
    make_sample(&sample);
    dora_metadata *sent = one_of_each();
    dora_metadata *received = dora_metadata_new();
    sample.contents.metadata = sent;
    char *bytes = encode(&sample.contents);
    struct message message;
    struct ArrowArray array;
    int references = 0;
    assert_ok(dora__message_read(bytes, sample.contents.message_bytes, &message, received));
    check_one_of_each(received);
    assert_ok(dora__message_export(&message, &(struct owner){count_up, count_down, &references},
                                   &array, NULL));

    struct ArrowArray child = *array.children[0];
    array.children[0]->release = NULL;
    array.release(&array);
    assert_int_equal(references, 1);
    assert_int_equal(child.null_count, 1);
    assert_memory_equal(child.buffers[2], "abc", 3);
    child.release(&child);
    assert_int_equal(references, 0);
    free(bytes);
    dora_metadata_free(sent);
    dora_metadata_free(received);
}

static bool decodes(const char *bytes, size_t size)
{
    struct message message;
    dora_metadata metadata = {0};
    struct ArrowArray array;
    struct ArrowSchema schema;
    int references = 0;
    int rc = dora__message_read(bytes, size, &message, &metadata);
    dora__metadata_destroy(&metadata);
    if (rc == DORA_OK) {
        (void)dora__message_numbers(&message, &(dora_array){0});
        rc = dora__message_export(&message, &(struct owner){count_up, count_down, &references},
                                  &array, &schema);
    }
    if (rc == DORA_OK) {
        array.release(&array);
        schema.release(&schema);
    }
    assert_int_equal(references, 0);
    return rc == DORA_OK;
}

static void damaged_bytes_are_never_read_out_of_bounds(void **state)
{
    (void)state;
    struct sample sample;
    make_sample(&sample);
    dora_metadata *metadata = one_of_each();
    sample.contents.metadata = metadata;
    char *whole = encode(&sample.contents);
    size_t size = sample.contents.message_bytes;
    char *bytes = malloc(size);
    for (size_t cut = 0; cut < size; cut++)
        assert_false(decodes(whole, cut));
    uint64_t seed = 5;
    int refused = 0;
    for (int round = 0; round < 30000; round++) {
        memcpy(bytes, whole, size);
        for (int i = 0; i <= round % 4; i++)
            bytes[next_random(&seed) % size] = (char)next_random(&seed);
        refused += !decodes(bytes, size);
    }
    assert_in_range(refused, 10000, 29000);
    free(bytes);
    free(whole);
    dora_metadata_free(metadata);
}

static void malformed_arrays_are_refused(void **state)
{
    (void)state;
    struct sample s;
#define REFUSES(change, code, text) \
    make_sample(&s);                \
    change;                         \
    assert_fails(dora__message_measure(&s.contents), code, text)
    REFUSES(s.text.length = 2, DORA_E_INVALID, "out of range");
    REFUSES(s.list.length = -1, DORA_E_INVALID, "out of range");
    REFUSES(s.text_buffers[2] = NULL, DORA_E_INVALID, "a buffer is NULL");
    REFUSES(s.text.n_buffers = 2, DORA_E_INVALID, "buffers do not match");
    REFUSES(s.list_type.n_children = 0, DORA_E_INVALID, "children do not match");
    REFUSES(s.arrays[0] = NULL, DORA_E_INVALID, "is NULL");
    REFUSES(s.text.dictionary = &s.text, DORA_E_INVALID, "dictionary");
    REFUSES(s.text_type.format = "w:x", DORA_E_TYPE, "not an Arrow format");
    REFUSES((s.text.dictionary = &s.text, s.text_type.dictionary = &s.text_type), DORA_E_TOO_LARGE,
            "nested");
#undef REFUSES
}

static void a_wild_offset_is_passed_on_without_overflow(void **state)
{
    (void)state;
    const void *buffers[] = {NULL, (const int64_t[]){1, INT64_MIN, 2}, "abc"};
    struct contents contents = {
        .array = &(struct ArrowArray){.length = 2, .n_buffers = 3, .buffers = buffers},
        .schema = &(struct ArrowSchema){.format = "Z"}};
    char *bytes = encode(&contents);
    assert_memory_equal(bytes + MESSAGE_DATA_AT, ((const int64_t[]){0, INT64_MAX, 1}),
                        3 * sizeof(int64_t));
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(metadata_is_copied_replaced_and_removed),
        cmocka_unit_test(bits_are_copied_from_any_offset),
        cmocka_unit_test(a_child_can_outlive_its_parent),
        cmocka_unit_test(damaged_bytes_are_never_read_out_of_bounds),
        cmocka_unit_test(malformed_arrays_are_refused),
        cmocka_unit_test(a_wild_offset_is_passed_on_without_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
