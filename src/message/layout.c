#include "message/layout.h"

#include "base/error.h"
#include "base/memory.h"

/* In the order of dora_type, from 0. */
static const struct {
    char format[2];
    uint8_t size;
} number_types[] = {{"", 0},  {"C", 1}, {"c", 1}, {"S", 2}, {"s", 2}, {"I", 4},
                    {"i", 4}, {"L", 8}, {"l", 8}, {"e", 2}, {"f", 4}, {"g", 8}};

/* A format that ends in ":" has parameters behind it. */
static const struct {
    const char *format;
    enum layout_kind kind;
    int width;
} formats[] = {
    {"n", LAYOUT_NULL, 0},
    {"b", LAYOUT_BITS, 0},
    {"u", LAYOUT_BINARY, 4},
    {"U", LAYOUT_BINARY, 8},
    {"z", LAYOUT_BINARY, 4},
    {"Z", LAYOUT_BINARY, 8},
    {"+s", LAYOUT_STRUCT, 0},
    {"+m", LAYOUT_LIST, 4},
    {"+l", LAYOUT_LIST, 4},
    {"+L", LAYOUT_LIST, 8},
    {"+vl", LAYOUT_LIST_VIEW, 4},
    {"+vL", LAYOUT_LIST_VIEW, 8},
    {"+w:", LAYOUT_FIXED_LIST, 0},
    {"+r", LAYOUT_RUN_END, 0},
    {"+us:", LAYOUT_SPARSE_UNION, 0},
    {"+ud:", LAYOUT_DENSE_UNION, 4},
    {"vu", LAYOUT_BINARY_VIEW, VIEW_BYTES},
    {"vz", LAYOUT_BINARY_VIEW, VIEW_BYTES},
    {"w:", LAYOUT_FIXED, 0},
    {"d:", LAYOUT_FIXED, 0},
    {"tdD", LAYOUT_FIXED, 4},
    {"tdm", LAYOUT_FIXED, 8},
    {"tts", LAYOUT_FIXED, 4},
    {"ttm", LAYOUT_FIXED, 4},
    {"ttu", LAYOUT_FIXED, 8},
    {"ttn", LAYOUT_FIXED, 8},
    {"tss:", LAYOUT_FIXED, 8},
    {"tsm:", LAYOUT_FIXED, 8},
    {"tsu:", LAYOUT_FIXED, 8},
    {"tsn:", LAYOUT_FIXED, 8},
    {"tDs", LAYOUT_FIXED, 8},
    {"tDm", LAYOUT_FIXED, 8},
    {"tDu", LAYOUT_FIXED, 8},
    {"tDn", LAYOUT_FIXED, 8},
    {"tiM", LAYOUT_FIXED, 4},
    {"tiD", LAYOUT_FIXED, 8},
    {"tin", LAYOUT_FIXED, 16},
};

static const struct layout kinds[] = {
    [LAYOUT_NULL] = {.buffer_count = 0},
    [LAYOUT_BITS] = {.buffer_count = 2, .has_validity = true},
    [LAYOUT_FIXED] = {.buffer_count = 2, .has_validity = true},
    [LAYOUT_BINARY] = {.buffer_count = 3, .has_validity = true},
    [LAYOUT_BINARY_VIEW] = {.buffer_count = 2, .has_validity = true},
    [LAYOUT_LIST] = {.buffer_count = 2, .child_count = 1, .has_validity = true},
    [LAYOUT_LIST_VIEW] = {.buffer_count = 3, .child_count = 1, .has_validity = true},
    [LAYOUT_FIXED_LIST] = {.buffer_count = 1, .child_count = 1, .has_validity = true},
    [LAYOUT_STRUCT] = {.buffer_count = 1, .child_count = ANY_CHILD_COUNT, .has_validity = true},
    [LAYOUT_SPARSE_UNION] = {.buffer_count = 1},
    [LAYOUT_DENSE_UNION] = {.buffer_count = 2},
    [LAYOUT_RUN_END] = {.child_count = 2},
};

size_t dora_type_size(dora_type type)
{
    return (size_t)type < COUNT_OF(number_types) ? number_types[type].size : 0;
}

const char *dora__format_of_type(dora_type type)
{
    return number_types[type].format;
}

bool dora__type_of_format(char format, dora_type *type)
{
    for (size_t i = DORA_UINT8; i < COUNT_OF(number_types); i++) {
        if (number_types[i].format[0] == format) {
            *type = (dora_type)i;
            return true;
        }
    }
    return false;
}

/* Advances over a number up to INT32_MAX; -1 if there is none. */
static int64_t read_number(const char **text)
{
    int64_t number = -1;
    for (; **text >= '0' && **text <= '9' && number <= INT32_MAX; (*text)++)
        number = MAX_OF(number, 0) * 10 + (**text - '0');
    return number <= INT32_MAX ? number : -1;
}

static int64_t whole_number(const char *text)
{
    int64_t number = read_number(&text);
    return *text ? -1 : number;
}

/* "precision,scale", and then the width in bits unless it is 128. */
static int64_t decimal_width(const char *parameters)
{
    const char *scale = strchr(parameters, ',');
    const char *width = scale ? strchr(scale + 1, ',') : NULL;
    int64_t bits = width ? whole_number(width + 1) : 128;
    return scale && (bits == 32 || bits == 64 || bits == 128 || bits == 256) ? bits / 8 : -1;
}

int dora__union_children(const char *format, int8_t child_of_type[UNION_TYPE_IDS])
{
    memset(child_of_type, -1, UNION_TYPE_IDS);
    int count = 0;
    for (const char *ids = format + strlen("+us:"); *ids; count++) {
        if (count > 0 && *ids++ != ',')
            return -1;
        int64_t id = read_number(&ids);
        if (id < 0 || id >= UNION_TYPE_IDS || child_of_type[id] >= 0)
            return -1;
        child_of_type[id] = (int8_t)count;
    }
    return count;
}

static bool apply_parameters(const char *format, const char *parameters, struct layout *layout)
{
    if (layout->kind == LAYOUT_SPARSE_UNION || layout->kind == LAYOUT_DENSE_UNION) {
        int8_t child_of_type[UNION_TYPE_IDS];
        layout->child_count = dora__union_children(format, child_of_type);
        return layout->child_count >= 0;
    }
    if (format[0] == 'd')
        layout->width = decimal_width(parameters);
    else if (format[0] != 't')
        layout->width = whole_number(parameters);
    return layout->width >= 0;
}

static void start_layout(struct layout *layout, enum layout_kind kind, int64_t width)
{
    *layout = kinds[kind];
    layout->kind = kind;
    layout->width = width;
}

int dora__layout_parse(const char *format, struct layout *layout)
{
    dora_type type;
    if (format[0] && !format[1] && dora__type_of_format(format[0], &type)) {
        start_layout(layout, LAYOUT_FIXED, number_types[type].size);
        return DORA_OK;
    }
    size_t length = strcspn(format, ":");
    bool has_parameters = format[length] == ':';
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strncmp(formats[i].format, format, length + 1) != 0)
            continue;
        start_layout(layout, formats[i].kind, formats[i].width);
        if (!has_parameters || apply_parameters(format, format + length + 1, layout))
            return DORA_OK;
    }
    return dora__fail(DORA_E_TYPE, "\"%.40s\" is not an Arrow format that dora knows", format);
}

int64_t dora__field_metadata_bytes(const char *metadata, uint64_t limit)
{
    /* A count of pairs, then each key and each value behind its length, all as int32. */
    enum { LENGTH_BYTES = 4 };
    if (limit < LENGTH_BYTES)
        return -1;
    int64_t strings = 2 * load_integer(metadata, LENGTH_BYTES, 0);
    uint64_t size = LENGTH_BYTES;
    for (; strings > 0 && size + LENGTH_BYTES <= limit; strings--) {
        int64_t length = load_integer(metadata + size, LENGTH_BYTES, 0);
        if (length < 0)
            return -1;
        size += LENGTH_BYTES + (uint64_t)length;
    }
    return strings == 0 && size <= limit ? (int64_t)size : -1;
}
