#include "base/collections.h"

#include "base/error.h"

#include <string.h>

void km_list_add(km_arena *arena, km_list *list, void *item)
{
    if (list->count == list->capacity) {
        int capacity = list->capacity ? 2 * list->capacity : 2;
        void **items = KM_ARRAY(arena, void *, capacity);
        if (list->count) memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = item;
}

void km_list_sort(km_list *list, int (*before)(const void *first, const void *second))
{
    int count = list->count;
    if (count < 2) return;
    void **items = list->items;
    void **merged = km_allocate((uint64_t)count * sizeof *items);
    km_defer(km_free, merged);
    for (int width = 1; width < count; width *= 2) {
        for (int start = 0; start < count; start += 2 * width) {
            int middle = start + width < count ? start + width : count;
            int end = middle + width < count ? middle + width : count;
            for (int at = start, left = start, right = middle; at < end; at++) {
                bool from_right =
                    left == middle || (right < end && before(items[right], items[left]));
                merged[at] = items[from_right ? right++ : left++];
            }
        }
        memcpy(items, merged, count * sizeof *items);
    }
    km_undo();
}

uint64_t km_hash(uint64_t seed, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t hash = seed ^ (size * 0x9e3779b97f4a7c15U);
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        if (size - at >= 8)
            memcpy(&word, bytes + at, 8);
        else
            for (size_t i = at; i < size; i++) word = word << 8 | bytes[i];
        hash = (hash ^ word) * 0xff51afd7ed558ccdU;
        hash = (hash ^ hash >> 29) * 0xc4ceb9fe1a85ec53U;
        hash ^= hash >> 32;
    }
    return hash;
}

struct km_map_slot {
    const void *key;
    void *value;
    uint32_t size, hash;
};

/* Seeded by the host, so that a file cannot be made of names that collide. */
static uint64_t map_seed;

void km_seed_maps(uint32_t seed) { map_seed = seed; }

static struct km_map_slot *find_slot(const km_map *map, const void *key, size_t size, uint32_t hash)
{
    for (uint32_t at = hash;; at++) {
        struct km_map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->key) return slot;
        if (slot->hash == hash && slot->size == size && (!size || !memcmp(slot->key, key, size)))
            return slot;
    }
}

void *km_map_get(const km_map *map, const void *key, size_t size)
{
    if (!map->count) return NULL;
    return find_slot(map, key, size, (uint32_t)km_hash(map_seed, key, size))->value;
}

static void grow(km_arena *arena, km_map *map)
{
    km_map larger = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 8};
    larger.slots = KM_ARRAY(arena, struct km_map_slot, larger.capacity);
    for (int i = 0; i < map->capacity; i++) {
        const struct km_map_slot *slot = &map->slots[i];
        if (slot->key) *find_slot(&larger, slot->key, slot->size, slot->hash) = *slot;
    }
    *map = larger;
}

void km_map_set(km_arena *arena, km_map *map, const void *key, size_t size, void *value)
{
    if (map->count >= map->capacity / 4 * 3) grow(arena, map);
    uint32_t hash = (uint32_t)km_hash(map_seed, key, size);
    struct km_map_slot *slot = find_slot(map, key, size, hash);
    if (!slot->key) {
        *slot = (struct km_map_slot){km_arena_copy(arena, key, size), NULL, (uint32_t)size, hash};
        map->count++;
    }
    slot->value = value;
}

void *km_map_find(const km_map *map, const char *name)
{
    return km_map_get(map, name, strlen(name));
}

void km_map_put(km_arena *arena, km_map *map, const char *name, void *value)
{
    km_map_set(arena, map, name, strlen(name), value);
}

void *km_lookup(const km_map *map, const void *key)
{
    return km_map_get(map, (const void *)&key, sizeof key);
}

void km_relate(km_arena *arena, km_map *map, const void *key, const void *value)
{
    km_map_set(arena, map, (const void *)&key, sizeof key, (void *)value);
}

bool km_note(km_arena *arena, km_map *set, const void *key)
{
    if (km_lookup(set, key)) return false;
    km_relate(arena, set, key, key);
    return true;
}
