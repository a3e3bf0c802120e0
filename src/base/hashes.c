#include "base/hashes.h"

#include <string.h>

static const uint64_t PRIME_0 = 0xc3a5c85c97cb3127;
static const uint64_t PRIME_1 = 0xb492b66fbe98f273;
static const uint64_t PRIME_2 = 0x9ae16a3b2f90404f;

/* Up to eight bytes, little-endian as every target is. */
static uint64_t read_bytes(const char *bytes, size_t count)
{
    uint64_t value = 0;
    memcpy(&value, bytes, count);
    return value;
}

static uint64_t word(const char *bytes) { return read_bytes(bytes, 8); }
static uint64_t rotate_right(uint64_t value, int by) { return value >> by | value << (64 - by); }
static uint64_t rotate_left(uint64_t value, int by) { return rotate_right(value, 64 - by); }
static uint64_t fold(uint64_t value) { return value ^ value >> 47; }

static uint64_t merge(uint64_t first, uint64_t second, uint64_t factor)
{
    return fold((second ^ fold((first ^ second) * factor)) * factor) * factor;
}

static uint64_t farm_up_to_16(const char *bytes, size_t length, uint64_t factor)
{
    if (length >= 8) {
        uint64_t head = word(bytes) + PRIME_2;
        uint64_t tail = word(bytes + length - 8);
        return merge(rotate_right(tail, 37) * factor + head,
                     (rotate_right(head, 25) + tail) * factor, factor);
    }
    if (length >= 4)
        return merge(length + (read_bytes(bytes, 4) << 3), read_bytes(bytes + length - 4, 4),
                     factor);
    if (length == 0) return PRIME_2;
    uint64_t front = read_bytes(bytes, 1) + (read_bytes(bytes + length / 2, 1) << 8);
    uint64_t back = length + (read_bytes(bytes + length - 1, 1) << 2);
    return fold(front * PRIME_2 ^ back * PRIME_0) * PRIME_2;
}

static uint64_t spread(uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    return rotate_right(a + b, 43) + rotate_right(c, 30) + d;
}

static uint64_t farm_up_to_64(const char *bytes, size_t length, uint64_t factor)
{
    const char *end = bytes + length;
    uint64_t head = word(bytes) * (length <= 32 ? PRIME_1 : PRIME_2);
    uint64_t tail = word(end - 8) * factor;
    uint64_t outer = spread(head, word(bytes + 8), tail, word(end - 16) * PRIME_2);
    uint64_t hash = merge(outer, head + rotate_right(word(bytes + 8) + PRIME_2, 18) + tail, factor);
    if (length <= 32) return hash;

    uint64_t middle = word(bytes + 16) * factor;
    uint64_t late = (outer + word(end - 32)) * factor;
    uint64_t inner = spread(middle, word(bytes + 24), late, (hash + word(end - 24)) * factor);
    return merge(inner, middle + rotate_right(word(bytes + 24) + head, 18) + late, factor);
}

typedef struct {
    uint64_t x, y, z, front[2], back[2];
} farm_state;

static void absorb_32(uint64_t lane[2], const char *bytes, uint64_t seed, uint64_t other_seed)
{
    uint64_t start = seed + word(bytes);
    uint64_t sum = start + word(bytes + 8) + word(bytes + 16);
    uint64_t last = word(bytes + 24);
    lane[0] = sum + last;
    lane[1] = rotate_right(other_seed + start + last, 21) + rotate_right(sum, 44) + start;
}

static void absorb_64(farm_state *s, const char *bytes, uint64_t factor, uint64_t weight)
{
    uint64_t x = rotate_right(s->x + s->y + s->front[0] + word(bytes + 8), 37) * factor;
    x ^= s->back[1] * weight;
    s->y = rotate_right(s->y + s->front[1] + word(bytes + 48), 42) * factor;
    s->y += s->front[0] * weight + word(bytes + 40);
    s->x = rotate_right(s->z + s->back[0], 33) * factor;
    s->z = x;
    absorb_32(s->front, bytes, s->front[1] * factor, x + s->back[0]);
    absorb_32(s->back, bytes + 32, s->x + s->back[1], s->y + word(bytes + 16));
}

static uint64_t farm_long(const char *bytes, size_t length)
{
    const uint64_t seed = 81;
    farm_state s = {.x = seed * PRIME_2 + word(bytes), .y = seed * PRIME_1 + 113};
    s.z = fold(s.y * PRIME_2 + 113) * PRIME_2;
    for (size_t at = 0; at + 64 < length; at += 64) absorb_64(&s, bytes + at, PRIME_1, 1);

    uint64_t factor = PRIME_1 + ((s.z & 0xff) << 1);
    s.back[0] += (length - 1) % 64;
    s.front[0] += s.back[0];
    s.back[0] += s.front[0];
    absorb_64(&s, bytes + length - 64, factor, 9);
    return merge(merge(s.front[0], s.back[0], factor) + fold(s.y) * PRIME_0 + s.z,
                 merge(s.front[1], s.back[1], factor) + s.x, factor);
}

uint64_t km_farmhash(const char *bytes, size_t length)
{
    uint64_t factor = PRIME_2 + (uint64_t)length * 2;
    if (length <= 16) return farm_up_to_16(bytes, length, factor);
    return length <= 64 ? farm_up_to_64(bytes, length, factor) : farm_long(bytes, length);
}

static void sip_rounds(uint64_t v[4], int rounds)
{
    for (int round = 0; round < rounds; round++) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = rotate_left(v[1], 13) ^ v[0];
        v[3] = rotate_left(v[3], 16) ^ v[2];
        v[0] = rotate_left(v[0], 32) + v[3];
        v[2] += v[1];
        v[1] = rotate_left(v[1], 17) ^ v[2];
        v[3] = rotate_left(v[3], 21) ^ v[0];
        v[2] = rotate_left(v[2], 32);
    }
}

static void sip_absorb(uint64_t v[4], uint64_t message)
{
    v[3] ^= message;
    sip_rounds(v, 2);
    v[0] ^= message;
}

uint64_t km_siphash(const uint64_t key[2], const char *bytes, size_t length)
{
    uint64_t v[4] = {key[0] ^ 0x736f6d6570736575, key[1] ^ 0x646f72616e646f6d,
                     key[0] ^ 0x6c7967656e657261, key[1] ^ 0x7465646279746573};
    size_t at = 0;
    for (; at + 8 <= length; at += 8) sip_absorb(v, word(bytes + at));
    sip_absorb(v, read_bytes(bytes + at, length - at) | (uint64_t)length << 56);
    v[2] ^= 0xff;
    sip_rounds(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

static const uint64_t MURMUR_FACTOR = 0xc6a4a7935bd1e995;

static uint64_t murmur_absorb(uint64_t hash, uint64_t message)
{
    return (hash ^ fold(message * MURMUR_FACTOR) * MURMUR_FACTOR) * MURMUR_FACTOR;
}

uint64_t km_murmur_hash(const char *bytes, size_t length)
{
    uint64_t hash = 0xDECAFCAFFE ^ length * MURMUR_FACTOR;
    for (; length >= 8; length -= 8, bytes += 8) hash = murmur_absorb(hash, word(bytes));
    if (length) hash = (hash ^ read_bytes(bytes, length)) * MURMUR_FACTOR;
    return fold(fold(hash) * MURMUR_FACTOR);
}

uint64_t km_cross_hash(uint64_t hash, uint64_t feature)
{
    return fold(fold(murmur_absorb(hash ^ MURMUR_FACTOR, feature)) * MURMUR_FACTOR);
}
