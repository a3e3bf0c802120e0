/* Lists and maps of pointers, kept in an arena. Zeroed ones are empty. */
#pragma once

#include "base/memory.h"

typedef struct {
    void **items;
    int count, capacity;
} km_list;

void km_list_add(km_arena *arena, km_list *list, void *item);

/* Stable. `before` says whether its first item must come before its second. */
void km_list_sort(km_list *list, int (*before)(const void *first, const void *second));

/* Declares `item` for each entry, also those added meanwhile. Entries must not be NULL. */
#define KM_EACH(type, item, list)                                                                  \
    for (type * item, *item##_at = 0;                                                              \
         (intptr_t)item##_at < (list).count && ((item) = (list).items[(intptr_t)item##_at]);       \
         item##_at = (type *)((intptr_t)item##_at + 1))

/* Keyed by bytes, which are copied. */
typedef struct {
    struct km_map_slot *slots;
    int count, capacity;
} km_map;

void *km_map_get(const km_map *map, const void *key, size_t size); /* NULL when absent */
void km_map_set(km_arena *arena, km_map *map, const void *key, size_t size, void *value);
void *km_map_find(const km_map *map, const char *name);
void km_map_put(km_arena *arena, km_map *map, const char *name, void *value);

void km_seed_maps(uint32_t seed); /* before any map is used */

/* Maps and sets keyed by pointers. */
void *km_lookup(const km_map *map, const void *key);
void km_relate(km_arena *arena, km_map *map, const void *key, const void *value);
bool km_note(km_arena *arena, km_map *set, const void *key); /* whether it was new */

uint64_t km_hash(uint64_t seed, const void *data, size_t size);
