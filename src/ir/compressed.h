/* The right side of a product, as the compressed weight that it comes from. */
#pragma once

#include "ir/program.h"

/* A smaller weight is as well off as floats. */
enum { KM_FEWEST_COMPRESSED = 1 << 14, KM_GROUP_MULTIPLE = 16 };

/*
 * The levels lie in the weight's data as [parts, depth, width]. Level (p, k, i) belongs to row k
 * and column p * width + i of the matrix. So a Dense kernel has one part, and a table that is
 * multiplied by its transpose has a width of 1.
 *
 * A line runs along the width, or in a transposed matrix along the depth. It starts on a byte.
 */
typedef struct km_compressed {
    km_weight *weight;
    km_encoding encoding;
    int parts, depth, width;
    int apart; /* KM_AS_INT4_APART: row k shares with row k + apart, if k / apart is even */

    /*
     * An element is (level - zero) * scale. These are static floats, [groups, columns], or NULL for
     * ones and zeros. Row k is in group k / group_size.
     */
    km_value *scales, *zeros;
    int group_size; /* a multiple of KM_GROUP_MULTIPLE, or 0 when there is one group */
} km_compressed;

static inline bool km_has_integer_levels(km_encoding encoding) { return encoding >= KM_AS_INT8; }

static inline bool km_is_transposed(const km_compressed *matrix)
{
    return matrix->width == 1 && matrix->parts > 1;
}

/* Records that `value`, whose elements are in the levels' order, equals `matrix`. Returns it. */
km_value *km_note_compressed(km_program *p, km_value *value, km_compressed matrix);

/* Whether the kernel of a KM_MATMUL step is such a matrix. */
bool km_find_compressed(const km_step *product, km_compressed *found);
