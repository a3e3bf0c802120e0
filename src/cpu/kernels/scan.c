#include "cpu/kernels/scan.h"

#include "cpu/kernels/pairs.h"

/* Each sum waits for the one before it, so two rows go side by side. An odd last row is both. */
void km_running_sums(const float *in, int rows, int length, bool is_exclusive, float *out)
{
    for (; rows > 0; rows -= 2, in += 2 * (size_t)length, out += 2 * (size_t)length) {
        int other = rows > 1 ? length : 0;
        km_pair sums = {0};
        out[0] = out[other] = 0;
        float *to = out + is_exclusive;
        for (int at = 0; at < length - is_exclusive; at++) {
            sums += (km_pair){in[at], in[at + other]};
            km_floats rounded = km_pair_to_floats(sums);
            to[at] = rounded[0];
            to[at + other] = rounded[1];
        }
    }
}

void km_running_column_sums(const float *in, size_t stride, int rows, int columns,
                            bool is_exclusive, void *scratch, float *out)
{
    memset(scratch, 0, (columns + 3) * sizeof(double));
    if (is_exclusive) memset(out, 0, columns * sizeof *out);
    for (size_t row = is_exclusive; row < rows; row++, in += stride) {
        km_pair *totals = scratch;
        float *to = out + row * stride;
        for (int c = 0; c < columns; c += 4, totals += 2) {
            km_pair sums[2];
            KM_EACH_HALF (half)
                totals[half] = sums[half] = totals[half] + km_load_pair(in + c + 2 * half);
            km_store_some(to + c, km_join_halves(sums), columns - c);
        }
    }
}
