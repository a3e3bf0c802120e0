#include "base/memory.h"

#include "base/error.h"
#include "base/host.h"
#include "base/limits.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16, CACHE_LINE = 64, READABLE_PAST_END = 32 };

/* Sits just before each block. */
typedef struct {
    void *start;
    km_budget *budget;
    size_t bytes;
} block_header;

km_budget *km_current_budget;
static size_t live_bytes, peak_bytes;
static unsigned allocation_count;
static int failure_countdown;

#ifdef __wasm__
#include <emscripten/emmalloc.h>

extern char __heap_base; /* NOLINT(bugprone-reserved-identifier): the linker's name */

/* Volatile, because the compiler assumes that malloc() reads none of our variables. */
static volatile bool heap_is_fixed;

/* Replaces the C library's, which grows by the page: each growth is slow and detaches JS views. */
void *sbrk(intptr_t change)
{
    enum { PAGE = 65536 };
    static uintptr_t heap_end;
    if (!heap_end) heap_end = (uintptr_t)&__heap_base;
    uint64_t wanted = (uint64_t)((int64_t)heap_end + change);
    size_t pages = __builtin_wasm_memory_size(0);
    if (heap_is_fixed || wanted > UINT32_MAX - PAGE) return (void *)-1;
    if (wanted > (uint64_t)pages * PAGE) {
        size_t missing = (size_t)(wanted / PAGE) + 1 - pages;
        if (__builtin_wasm_memory_grow(0, missing + pages / 4) == SIZE_MAX &&
            __builtin_wasm_memory_grow(0, missing) == SIZE_MAX)
            return (void *)-1;
    }
    uintptr_t previous = heap_end;
    heap_end = (uintptr_t)wanted;
    return (void *)previous;
}

/* In two steps, because sbrk() would take a change past 2 GB for one of the other sign. */
static void release_free_end(void)
{
    emmalloc_trim(KM_MAX_TENSOR_BYTES);
    emmalloc_trim(0);
}

/* emmalloc grows the heap by a whole block, even when most of it would fit in the free end. */
static void *take_from_heap(size_t bytes)
{
    if (bytes >= 1 << 20) release_free_end();
    return malloc(bytes);
}

/* The most that was allocated at once since km_fix_heap(), which the host still holds. */
KM_EXPORT(km_peak_bytes) size_t km_peak_bytes(void) { return peak_bytes; }

/* Gives the heap's end. While it is fixed, blocks come from holes, where the host finds them. */
KM_EXPORT(km_fix_heap) void *km_fix_heap(bool is_fixed)
{
    heap_is_fixed = false;
    release_free_end();
    void *end = sbrk(0);
    heap_is_fixed = is_fixed;
    peak_bytes = live_bytes;
    return end;
}
#else
static void *take_from_heap(size_t bytes) { return malloc(bytes); }
#endif

static void *allocate(km_budget *budget, uint64_t bytes)
{
    if (bytes > KM_MAX_TENSOR_BYTES)
        km_fail(KM_LIMIT, "a block of %l bytes is too large; the limit is 2 GB.", (int64_t)bytes);
    if (budget && budget->limit && budget->used + bytes > budget->limit)
        km_fail(KM_OUT_OF_MEMORY,
                "the model needs at least %l bytes of memory, but maxMemory is %l.",
                (int64_t)(budget->used + bytes), (int64_t)budget->limit);

    size_t alignment = bytes >= 1024 ? CACHE_LINE : ALIGNMENT;
    bool injected = failure_countdown && --failure_countdown == 0;
    size_t padded = (size_t)bytes + sizeof(block_header) + alignment + READABLE_PAST_END;
    char *start = injected ? NULL : take_from_heap(padded);
    if (!start) km_fail(KM_OUT_OF_MEMORY, "out of memory for %l more bytes.", (int64_t)bytes);

    char *block = start + sizeof(block_header);
    block += -(uintptr_t)block & (alignment - 1);
    ((block_header *)block)[-1] = (block_header){start, budget, (size_t)bytes};
    live_bytes += (size_t)bytes;
    if (live_bytes > peak_bytes) peak_bytes = live_bytes;
    allocation_count++;
    if (budget) {
        budget->used += bytes;
        if (budget->used > budget->peak) budget->peak = budget->used;
    }
    return block;
}

void *km_allocate(uint64_t bytes) { return allocate(km_current_budget, bytes); }

void *km_allocate_zeroed(uint64_t bytes) { return memset(km_allocate(bytes), 0, (size_t)bytes); }

KM_EXPORT(km_host_allocate) void *km_host_allocate(size_t bytes) { return allocate(NULL, bytes); }

KM_EXPORT(km_free) void km_free(void *block)
{
    if (!block) return;
    block_header header = ((block_header *)block)[-1];
    live_bytes -= header.bytes;
    if (header.budget) header.budget->used -= header.bytes;
    free(header.start);
}

KM_EXPORT(km_live_bytes) size_t km_live_bytes(void) { return live_bytes; }

KM_EXPORT(km_allocation_count) unsigned km_allocation_count(void) { return allocation_count; }

KM_EXPORT(km_fail_allocation) void km_fail_allocation(int countdown)
{
    failure_countdown = countdown;
}

/* Under ASan each object gets a block of its own, so that overruns show. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SEPARATE_OBJECTS 1
#endif
#endif
#ifndef SEPARATE_OBJECTS
#define SEPARATE_OBJECTS 0
#endif

enum { FIRST_CHUNK = 2048, LARGEST_CHUNK = 65536 };

typedef struct arena_cleanup {
    struct arena_cleanup *next;
    void (*run)(void *);
    void *pointer;
} arena_cleanup;

struct km_arena {
    km_budget *budget;
    void *chunks; /* each starts with a pointer to the one before */
    char *next;
    size_t room, chunk_bytes;
    arena_cleanup *cleanups;
};

km_arena *km_arena_new(void)
{
    km_arena *arena = km_allocate(sizeof *arena);
    *arena = (km_arena){.budget = km_current_budget, .chunk_bytes = FIRST_CHUNK};
    return arena;
}

void km_arena_free(void *pointer)
{
    km_arena *arena = pointer;
    if (!arena) return;
    for (arena_cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->run(cleanup->pointer);
    while (arena->chunks) {
        void *chunk = arena->chunks;
        arena->chunks = *(void **)chunk;
        km_free(chunk);
    }
    km_free(arena);
}

static char *add_chunk(km_arena *arena, uint64_t bytes)
{
    char *chunk = allocate(arena->budget, bytes + ALIGNMENT);
    *(void **)chunk = arena->chunks;
    arena->chunks = chunk;
    return memset(chunk + ALIGNMENT, 0, (size_t)bytes);
}

void *km_arena_take(km_arena *arena, uint64_t count, size_t size)
{
    uint64_t bytes = (count > UINT32_MAX ? UINT32_MAX : count) * size;
    if (SEPARATE_OBJECTS || bytes > FIRST_CHUNK) return add_chunk(arena, bytes);
    size_t rounded = ((size_t)bytes + 7) & ~(size_t)7;
    if (rounded > arena->room || !arena->next) {
        arena->next = add_chunk(arena, arena->chunk_bytes);
        arena->room = arena->chunk_bytes;
        if (arena->chunk_bytes < LARGEST_CHUNK) arena->chunk_bytes *= 2;
    }
    char *object = arena->next;
    arena->next += rounded;
    arena->room -= rounded;
    return object;
}

void *km_arena_copy(km_arena *arena, const void *data, size_t bytes)
{
    void *copy = km_arena_take(arena, (uint64_t)bytes + 1, 1);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

char *km_arena_string(km_arena *arena, const char *text)
{
    return km_arena_copy(arena, text, strlen(text));
}

void km_arena_on_free(km_arena *arena, void (*cleanup)(void *pointer), void *pointer)
{
    arena_cleanup *entry = KM_NEW(arena, arena_cleanup);
    *entry = (arena_cleanup){arena->cleanups, cleanup, pointer};
    arena->cleanups = entry;
}

km_arena *km_arena_deferred(void)
{
    km_arena *arena = km_arena_new();
    km_defer(km_arena_free, arena);
    return arena;
}
