/*
 * Zip's CRC-32 at close to the speed of a copy. Its polynomial divides the five-term
 * x^300 + x^155 + x^117 + x^89 + 1, and so also that one's 128th power, whose terms lie whole
 * 16-byte words apart. Dividing by the power takes four XORs a word, and leaves a remainder of 300
 * words with the same CRC. Only those go through the usual table.
 */
#include "formats/file.h"

#include <string.h>

typedef uint32_t word __attribute__((vector_size(16)));

enum { DEGREE = 300, BLOCK_WORDS = 4096 };
static const int DISTANCES[] = {DEGREE - 155, DEGREE - 117, DEGREE - 89, DEGREE};

/* Its own function, so that an engine swaps in optimised code between blocks. */
__attribute__((noinline)) static void divide(word *words, int count)
{
    const word *history = words - DEGREE;
    for (int i = 0; i < count; i++, history++)
        words[i] ^= history[0] ^ history[89] ^ history[117] ^ history[155];
}

uint32_t km_crc32(uint32_t before, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    uint32_t crc = ~before;
    uint32_t table[256];
    for (uint32_t i = 0; i < 256; i++) {
        uint32_t entry = i;
        for (int bit = 0; bit < 8; bit++) entry = entry >> 1 ^ (entry & 1 ? 0xedb88320 : 0);
        table[i] = entry;
    }
    for (size_t i = 0; i < size; i++) crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 0xff];
    return ~crc;
}

uint32_t km_file_crc32(const km_file *file)
{
    word history[DEGREE + BLOCK_WORDS]; /* the last DEGREE words of the quotient, then a block */
    word *block = history + DEGREE;
    memset(history, 0, DEGREE * sizeof(word));
    uint32_t crc = UINT32_MAX;
    uint64_t offset = 0;
    while (file->size - offset >= (DEGREE + 1) * sizeof(word)) {
        uint64_t spare = (file->size - offset) / sizeof(word) - DEGREE;
        int count = spare < BLOCK_WORDS ? (int)spare : BLOCK_WORDS;
        km_file_read(file, offset, block, count * sizeof(word));
        block[0] ^= (word){crc};
        crc = 0;
        divide(block, count);
        memmove(history, history + count, DEGREE * sizeof(word));
        offset += count * sizeof(word);
    }
    size_t rest = (size_t)(file->size - offset);
    km_file_read(file, offset, block, rest);
    for (int term = 0; offset && term < KM_LENGTH(DISTANCES); term++)
        for (int i = 0; i < DISTANCES[term]; i++) block[i] ^= block[i - DISTANCES[term]];
    return km_crc32(~crc, block, rest);
}
