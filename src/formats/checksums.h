/* The checksums of HDF5 and of TensorFlow's checkpoints. */
#pragma once

#include "formats/file.h"

uint32_t km_lookup3(const uint8_t *bytes, size_t size); /* Bob Jenkins's, with a seed of 0 */
uint32_t km_fletcher32(const uint8_t *bytes, size_t size);

/* CRC-32C. Start with 0; the result goes on with more bytes, or is masked to be compared. */
uint32_t km_crc32c(uint32_t crc, const uint8_t *bytes, size_t size);
uint32_t km_masked_crc(uint32_t crc);
