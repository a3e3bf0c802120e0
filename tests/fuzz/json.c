/* Mutating JSON so that it stays JSON. */
#include "fuzz/harness.h"

#include <string.h>

static const char *const VALUES[] = {"0",
                                     "1",
                                     "-1",
                                     "2",
                                     "3",
                                     "-2",
                                     "7",
                                     "64",
                                     "1000",
                                     "65536",
                                     "2147483647",
                                     "-2147483648",
                                     "4294967296",
                                     "9223372036854775807",
                                     "-9223372036854775808",
                                     "0.5",
                                     "-0.5",
                                     "1e30",
                                     "1e-30",
                                     "NaN",
                                     "Infinity",
                                     "-Infinity",
                                     "null",
                                     "true",
                                     "false",
                                     "[]",
                                     "{}",
                                     "\"\"",
                                     "[0]",
                                     "[-1]",
                                     "[1, 1]",
                                     "[0, 0]",
                                     "[null]",
                                     "[[]]",
                                     "[null, null, null]",
                                     "[1, 1, 1, 1, 1, 1, 1, 1]",
                                     "\"string\"",
                                     "\"int32\"",
                                     "\"int64\"",
                                     "\"bool\"",
                                     "\"uint8\"",
                                     "\"same\"",
                                     "\"causal\"",
                                     "\"channels_first\""};

/* The JSON value that starts after the first separator from `at` on; empty if there is none. */
static fuzz_input value_from(const uint8_t *at, const uint8_t *end)
{
    while (at < end && *at != ':' && *at != '[' && !(*at == ',' && at + 2 < end && at[2] != '"'))
        at++;
    if (at == end) return (fuzz_input){end, 0};
    const uint8_t *start = ++at;
    bool is_quoted = false;
    for (int depth = 0; at < end; at++) {
        if (*at == '"' && at[-1] != '\\') is_quoted = !is_quoted;
        if (is_quoted) continue;
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        if (depth < 0 || (!depth && *at == ',')) break;
    }
    return (fuzz_input){start, (size_t)(at - start)};
}

/* Changing bytes seldom leaves valid JSON, so most mutations swap one value for another. */
size_t fuzz_mutate_json(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    static uint8_t copy[4096];
    uint32_t choice = fuzz_random(&seed) % 10;
    if (!choice || !size) return LLVMFuzzerMutate(bytes, size, capacity);
    const uint8_t *end = bytes + size;
    fuzz_input old = value_from(bytes + fuzz_random(&seed) % size, end);
    const char *text = VALUES[fuzz_random(&seed) % KM_LENGTH(VALUES)];
    fuzz_input fresh = {(const uint8_t *)text, strlen(text)};
    if (choice < 3) fresh = value_from(bytes + fuzz_random(&seed) % size, end);
    if (fresh.size > sizeof copy || size - old.size + fresh.size > capacity) return size;
    memcpy(copy, fresh.bytes, fresh.size);
    uint8_t *at = bytes + (old.bytes - bytes);
    memmove(at + fresh.size, at + old.size, (size_t)(end - at) - old.size);
    memcpy(at, copy, fresh.size);
    return size - old.size + fresh.size;
}
