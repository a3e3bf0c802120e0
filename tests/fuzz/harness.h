/* What the fuzz targets share. */
#pragma once

#include "formats/store.h"
#include "native/require.h"

/* What one input may allocate: small, so that absurd sizes end early. */
enum { FUZZ_MEMORY = 32 << 20, FUZZ_MODEL_MEMORY = 4 << 20 };

typedef struct {
    const uint8_t *bytes;
    size_t size;
} fuzz_input;

/* Each target defines this. It may fail, but must leak nothing. */
void fuzz(const fuzz_input *input);

/*
 * Gives the host the input's files, and returns the first one's handle. An input is one file, or
 * several that each start with a line "@@file NAME".
 */
int fuzz_add_files(const fuzz_input *input);

/* A reader within FUZZ_MEMORY, whose arena is deferred. */
km_reader fuzz_reader(void);

/* Reads every value that a store lists. */
void fuzz_read_store(km_store *store);

/* Loads a model, with its Python unless `source` is NULL, inspects it, and runs it if it is small.
 */
void fuzz_model(const fuzz_input *input, int file, int weights, const char *source);

/* For mutators. */
uint32_t fuzz_random(uint32_t *state);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);
size_t fuzz_mutate_json(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
