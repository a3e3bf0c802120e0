#include "fuzz/harness.h"

#include <string.h>

#define MARK "@@file "
enum { MARK_SIZE = sizeof MARK - 1, MAX_NAME = 64, MAX_FILES = 8 };

static const uint8_t *next_mark(const uint8_t *at, const uint8_t *end)
{
    for (; (at = memchr(at, '@', (size_t)(end - at))); at++)
        if (end - at >= MARK_SIZE && memcmp(at, MARK, MARK_SIZE) == 0) return at;
    return end;
}

int fuzz_add_files(const fuzz_input *input)
{
    const uint8_t *at = input->bytes;
    const uint8_t *end = at + input->size;
    if (input->size < MARK_SIZE || memcmp(at, MARK, MARK_SIZE) != 0)
        return km_open_bytes("model", at, input->size);
    for (int count = 0; at < end && count < MAX_FILES; count++) {
        char name[MAX_NAME] = "";
        at += MARK_SIZE;
        for (int i = 0; at < end && *at++ != '\n' && i < MAX_NAME - 1; i++) name[i] = (char)at[-1];
        const uint8_t *next = next_mark(at, end);
        km_open_bytes(name, at, (size_t)(next - at));
        at = next;
    }
    return 1;
}

uint32_t fuzz_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 8;
}

km_reader fuzz_reader(void)
{
    static km_budget budget = {.limit = FUZZ_MEMORY};
    km_current_budget = &budget;
    return (km_reader){km_arena_deferred()};
}

static void read_values(const km_stored *stored)
{
    if (!stored || !stored->kind) return;
    km_stored_check(stored, KM_FLOAT32);
    float *values = km_allocate(km_tensor_bytes(KM_FLOAT32, &stored->shape));
    km_defer(km_free, values);
    km_stored_read(stored, KM_FLOAT32, values);
    km_undo();
}

void fuzz_read_store(km_store *store)
{
    if (!store) return;
    KM_EACH (km_stored, stored, store->tensors) read_values(stored);
    KM_EACH (km_saved_object, object, store->objects) read_values(object->value);
    KM_EACH (km_saved_layer, layer, store->layers)
        KM_EACH (km_stored, stored, layer->tensors) read_values(stored);
}

/* Arenas make a block of each object here, and recording every one's stack is slow. */
const char *__asan_default_options(void) /* NOLINT(bugprone-reserved-identifier) */
{
    return "malloc_context_size=0:quarantine_size_mb=32";
}

static void run_target(void *input) { fuzz(input); }

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    km_start(0);
    size_t before = km_live_bytes();
    km_status status = km_try(run_target, &(fuzz_input){bytes, size});
    km_fail_allocation(0);
    km_current_budget = NULL;
    km_close_files();
    require(status == KM_OK || *km_error_message(), "a failure has a message");
    require(status < KM_NEEDS_FEATURE, "a failure has a code for callers");
    require(status != KM_HOST_FAILED, "reads stay inside their file, and paths inside the folder");
    require(km_live_bytes() == before, "nothing leaks");
    return 0;
}
