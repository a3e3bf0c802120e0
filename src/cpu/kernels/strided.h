/* Copies of small blocks whose elements do not lie in runs. The two sides must not overlap. */
#pragma once

#include "cpu/kernels/elementwise.h"

/* For runs in the cache. The host's memcpy can be several times slower, by how the two are aligned.
 */
void km_copy_run(const float *from, float *to, int count);

/* Several rows go together, so that the processor waits for their memory at once. */
void km_copy_rows(const float *from, ptrdiff_t from_stride, float *to, ptrdiff_t to_stride,
                  int rows, int columns);

/* `to[c * to_stride + r]` becomes `from[r * from_stride + c]`. */
void km_transpose_floats(const float *from, ptrdiff_t from_stride, float *to, ptrdiff_t to_stride,
                         int rows, int columns);

/* `to[at * count + run]` becomes `runs[run][at]`, for two to four runs. */
void km_interleave_floats(const float *const *runs, int count, int length, float *to);

/* As km_copy_block(), an element at a time along the columns. `size` may also be 12, or 16 to 32.
 */
void km_copy_strided(const km_block *block, int size);

/* As km_copy_block() to one run, for some blocks whose rows repeat an element. Or else false. */
bool km_repeat_elements(const km_block *block, int size);

/* Copies entry `positions[i]` of `from` to entry i of `to`. An entry has up to 64 `bytes`. */
void km_gather_entries(const char *from, const int32_t *positions, int count, int bytes, char *to);

/* Returns false, having perhaps written some, unless all `indices` name one of `length` entries. */
bool km_find_positions(const void *indices, bool are_int64, int count, int length, bool wraps,
                       int32_t *positions);
