#include "formats/checksums.h"

#include <string.h>

static uint32_t rotate(uint32_t word, int bits) { return word << bits | word >> (32 - bits); }

uint32_t km_lookup3(const uint8_t *bytes, size_t size)
{
    static const int MIX[] = {4, 6, 8, 16, 19, 4};
    static const int FINISH[] = {14, 11, 25, 16, 4, 14, 24};
    uint32_t seed = 0xdeadbeef + (uint32_t)size;
    uint32_t state[] = {seed, seed, seed};
    if (!size) return seed;
    for (;; bytes += 12, size -= 12) {
        uint32_t words[3] = {0};
        memcpy(words, bytes, size < 12 ? size : 12);
        for (int i = 0; i < 3; i++) state[i] += words[i];
        if (size <= 12) break;
        for (int i = 0; i < KM_LENGTH(MIX); i++) {
            uint32_t *before = &state[(i + 2) % 3];
            state[i % 3] = (state[i % 3] - *before) ^ rotate(*before, MIX[i]);
            *before += state[(i + 1) % 3];
        }
    }
    for (int i = 0; i < KM_LENGTH(FINISH); i++) {
        uint32_t before = state[(i + 1) % 3];
        state[(i + 2) % 3] = (state[(i + 2) % 3] ^ before) - rotate(before, FINISH[i]);
    }
    return state[2];
}

/* Modulo 65535, where a multiple other than zero is written as 65535. */
static uint32_t fold(uint64_t sum) { return sum ? (uint32_t)((sum - 1) % 65535 + 1) : 0; }

uint32_t km_fletcher32(const uint8_t *bytes, size_t size)
{
    uint64_t sum = 0;
    uint64_t sum_of_sums = 0;
    for (size_t i = 0; i < size; i += 2) {
        sum += (uint32_t)bytes[i] << 8 | (i + 1 < size ? bytes[i + 1] : 0);
        sum_of_sums += sum;
        if (i % 65536) continue;
        sum = fold(sum);
        sum_of_sums = fold(sum_of_sums);
    }
    return fold(sum_of_sums) << 16 | fold(sum);
}

/* tables[n] gives the effect of a byte that has n more after it. */
static uint32_t tables[8][256];

static void fill_tables(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 64; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
            tables[bit / 8][byte] = crc;
        }
    }
}

uint32_t km_crc32c(uint32_t crc, const uint8_t *bytes, size_t size)
{
    if (!tables[0][1]) fill_tables();
    crc = ~crc;
    for (; size >= 8; size -= 8, bytes += 8)
        crc = tables[7][(crc ^ bytes[0]) & 0xff] ^ tables[6][(crc >> 8 ^ bytes[1]) & 0xff] ^
              tables[5][(crc >> 16 ^ bytes[2]) & 0xff] ^ tables[4][crc >> 24 ^ bytes[3]] ^
              tables[3][bytes[4]] ^ tables[2][bytes[5]] ^ tables[1][bytes[6]] ^ tables[0][bytes[7]];
    for (; size; size--) crc = crc >> 8 ^ tables[0][(crc ^ *bytes++) & 0xff];
    return ~crc;
}

uint32_t km_masked_crc(uint32_t crc) { return rotate(crc, 17) + 0xa282ead8; }
