/* The hash functions behind TensorFlow's buckets. Their values are part of a trained model. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* FarmHash's Fingerprint64. */
uint64_t km_farmhash(const char *bytes, size_t length);

/* SipHash-2-4. */
uint64_t km_siphash(const uint64_t key[2], const char *bytes, size_t length);

/* MurmurHash64A, with TensorFlow's seed. */
uint64_t km_murmur_hash(const char *bytes, size_t length);

/* Folds one more feature into the hash of a feature cross. */
uint64_t km_cross_hash(uint64_t hash, uint64_t feature);
