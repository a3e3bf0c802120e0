/* Allocation. Nothing here returns NULL: running out is a failure (error.h). */
#pragma once

#include "kerasm.h"

/* What one model and its sub-models may use. It must outlive the blocks charged to it. */
typedef struct {
    uint64_t used, peak;
    uint64_t limit; /* 0 for none */
} km_budget;

/* New blocks are charged here, unless NULL. Each API entry sets it; a failure resets it. */
extern km_budget *km_current_budget;

/* Blocks are aligned to 16 bytes, and 32 bytes past their end may be read. */
void *km_allocate(uint64_t bytes); /* not zeroed */
void *km_allocate_zeroed(uint64_t bytes);

size_t km_live_bytes(void); /* of all blocks */

/* For tests. */
unsigned km_allocation_count(void);     /* so far */
void km_fail_allocation(int countdown); /* makes the n-th from now fail; 0 for none */

/* Many small zeroed objects with one lifetime, charged to the budget current at their making. */
typedef struct km_arena km_arena;
km_arena *km_arena_new(void);
void km_arena_free(void *pointer); /* takes NULL, and suits km_defer() */
void *km_arena_take(km_arena *arena, uint64_t count, size_t size);
void *km_arena_copy(km_arena *arena, const void *data, size_t bytes); /* adds a closing NUL */
char *km_arena_string(km_arena *arena, const char *text);

/* Runs `cleanup` when the arena is freed, newest first. On failure it is not registered. */
void km_arena_on_free(km_arena *arena, void (*cleanup)(void *pointer), void *pointer);

/* An arena with its cleanup deferred: close it with km_undo(), or make it last with km_keep(). */
km_arena *km_arena_deferred(void);

#define KM_NEW(arena, type) ((type *)km_arena_take(arena, 1, sizeof(type)))
#define KM_ARRAY(arena, type, count) ((type *)km_arena_take(arena, count, sizeof(type)))
#define KM_LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
