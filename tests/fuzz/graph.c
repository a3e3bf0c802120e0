/* TensorFlow graphs in every format: reading, inlining and judging them, and a prediction. */
#include "functions/function.h"
#include "fuzz/harness.h"
#include "tensorflow/lower.h"

#include <stdio.h>
#include <string.h>

void fuzz(const fuzz_input *input)
{
    fuzz_model(input, fuzz_add_files(input), KM_WEIGHTS_WITH_MODEL, NULL);
}

enum { MAX_NAME = 64 };

static uint32_t state;
static size_t below(size_t count) { return fuzz_random(&state) % count; }

static void choose_op(char *op)
{
    static const km_tf_op *const TABLES[] = {km_tf_flow_ops, km_tf_variable_ops, km_tf_list_ops,
                                             km_tf_table_ops};
    const char *chosen = "";
    size_t seen = 0;
    for (int i = 0; i < KM_LENGTH(TABLES); i++)
        for (const km_tf_op *row = TABLES[i]; row->names; row++)
            if (!below(++seen)) chosen = row->names;
    KM_EACH_ROW (km_function, row, km_functions_role, names)
        for (const char *name = row->names; (name = strstr(name, "raw.")); name++)
            if (!below(++seen)) chosen = name + strlen("raw.");
    snprintf(op, MAX_NAME, "%.*s", (int)strcspn(chosen, " "), chosen);
}

/* Gives a node of a graph in JSON another op, so that each op meets inputs of every sort. */
static size_t swap_op(uint8_t *bytes, size_t size, size_t capacity)
{
    static const char KEY[] = "\"op\":\"";
    size_t start = below(size), key_size = strlen(KEY);
    while (start + key_size < size && memcmp(bytes + start, KEY, key_size) != 0) start++;
    start += key_size;
    const uint8_t *end = start < size ? memchr(bytes + start, '"', size - start) : NULL;
    char op[MAX_NAME];
    choose_op(op);
    size_t rest = end ? size - (size_t)(end - bytes) : 0, length = strlen(op);
    if (!end || start + length + rest > capacity) return size;
    memmove(bytes + start + length, end, rest);
    memcpy(bytes + start, op, length); /* NOLINT(bugprone-not-null-terminated-result) */
    return start + length + rest;
}

/* A protocol buffer states its lengths, so most of its mutations keep them. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    state = seed;
    if (size && *bytes == '{')
        return below(2) ? swap_op(bytes, size, capacity)
                        : fuzz_mutate_json(bytes, size, capacity, seed);
    if (!size || !below(8)) return LLVMFuzzerMutate(bytes, size, capacity);
    size_t at = below(size), length = 1 + below(4);
    if (at + length <= size) LLVMFuzzerMutate(bytes + at, length, length);
    return size;
}
