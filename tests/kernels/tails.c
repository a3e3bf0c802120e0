/*
 * Every kernel against a plain loop at every tail size, under the sanitizers. Outputs have exactly
 * their size, and inputs only the seven spare floats that a kernel may read.
 */
#include "base/shape.h"
#include "cpu/kernels/elementwise.h"
#include "cpu/kernels/gates.h"
#include "cpu/kernels/gemm.h"
#include "cpu/kernels/pools.h"
#include "cpu/kernels/reduce.h"
#include "cpu/kernels/runs.h"
#include "cpu/kernels/scan.h"
#include "cpu/kernels/skipping.h"
#include "cpu/kernels/strided.h"
#include "cpu/kernels/strips.h"
#include "cpu/kernels/totals.h"
#include "cpu/kernels/window.h"
#include "cpu/kernels/winograd.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SPARE = 7, MOST_BLOCKS = 16 };

static float *blocks[MOST_BLOCKS];
static int block_count, compared;

static float *output(size_t count)
{
    static unsigned state;
    float *values = blocks[block_count++] = malloc(count * sizeof(float));
    for (size_t i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        values[i] = (float)(state >> 8) / (1 << 23) - 1;
    }
    return values;
}

static float *input(size_t count) { return output(count + SPARE); }

static void free_blocks(void)
{
    while (block_count) free(blocks[--block_count]);
}

static void expect(const char *kernel, int size, float found, double wanted)
{
    compared++;
    if (fabs(found - wanted) <= 2e-5 * fmax(1, fabs(wanted))) return;
    printf("%s at size %d: %g, not %g\n", kernel, size, found, wanted);
    exit(1);
}

static km_epilogue some_epilogue(int columns, int count)
{
    size_t padded = km_packed_floats(1, columns);
    return (km_epilogue){
        .scale = output(padded),
        .bias = output(padded),
        .residual = count ? input(count) : NULL,
        .low = -1.5F,
        .high = 2,
    };
}

static double finished(const km_epilogue *epilogue, double sum, int column, int at)
{
    sum = sum * epilogue->scale[column] + epilogue->bias[column];
    if (epilogue->residual) sum += epilogue->residual[at];
    return fmin(fmax(sum, epilogue->low), epilogue->high);
}

static void check_product(int rows, int depth, int columns)
{
    const float *left = output(rows * depth);
    const float *right = output(depth * columns);
    float *packed = output(km_packed_floats(depth, columns));
    float *unpacked = output(depth * columns);
    km_pack(right, columns, 1, depth, columns, packed);
    km_unpack(packed, depth, columns, unpacked);
    for (int at = 0; at < depth * columns; at++) expect("unpack", columns, unpacked[at], right[at]);

    km_product product = km_plain_product(depth, packed, columns, output(rows * columns), columns);
    product.epilogue = some_epilogue(columns, rows * columns);
    km_multiply_rows(&product, left, depth, rows);
    for (int at = 0; at < rows * columns; at++) {
        double sum = 0;
        for (int k = 0; k < depth; k++)
            sum += (double)left[at / columns * depth + k] * right[k * columns + at % columns];
        expect("product", columns, product.out[at],
               finished(&product.epilogue, sum, at % columns, at));
    }
    free_blocks();
}

static void expect_same(const char *kernel, int size, const float *found, const float *wanted,
                        int count)
{
    for (int at = 0; at < count; at++) expect(kernel, size, found[at] == wanted[at], true);
}

static void check_skipping(int rows, int taps, int depth, int columns)
{
    int all = taps * depth;
    float *left = output(rows * all);
    for (int at = 0; at < rows * all; at++)
        left[at] = at < all && rows > 1 ? 0 : fmaxf(left[at], rows == 7 ? 0.1F : 0);
    km_product product =
        km_plain_product(all, output(all * columns), columns, output(rows * columns), columns);
    product.epilogue = some_epilogue(columns, taps % 2 * rows * columns);
    km_multiply_rows(&product, left, all, rows);
    const float *wanted = product.out, *pieces[3 * 7];
    for (int at = 0; at < taps * rows; at++)
        pieces[at] = left + at % rows * all + at / rows * depth;
    product.taps = taps;
    product.depth = depth;
    product.out = output(rows * columns);
    km_multiply_skipping(&product, pieces, rows,
                         output(km_skipping_scratch_floats(&product, rows)));
    if (all <= KM_LONGEST_FLOAT_SUM)
        expect_same("skipping", depth, product.out, wanted, rows * columns);
    for (int at = 0; at < rows * columns; at++)
        expect("skipping", depth, product.out[at], wanted[at]);
    free_blocks();
}

static void check_strips(int depth, int columns, bool backwards)
{
    const float *left = output(depth), *right = output(depth * columns);
    int padded = km_round_up(columns, KM_STRIP);
    float *packed = output(km_packed_floats(depth, columns)), *strips = output(depth * padded),
          *out = output(padded);
    km_pack(right, columns, 1, depth, columns, packed);
    km_product product = km_plain_product(depth, packed, columns, output(columns), columns);
    km_multiply_rows(&product, left, depth, 1);
    km_pack_strips(right, depth, columns, strips);
    km_multiply_strips(left, strips, depth, columns, out, backwards);
    expect_same("strips", columns, out, product.out, columns);
    free_blocks();
}

static void check_windows(int width, int stride, int pixels, int channels)
{
    enum { LINES = 2, PITCH = 64 };
    int count = (pixels - 1) * stride + width;
    const float *image = input(LINES * count * channels);
    const float *weights = input(LINES * width * channels);
    const float *table[LINES * PITCH];
    km_pixel_run run = {.pixels = image, .padding = image, .count = count, .channels = channels};
    for (int line = 0; line < LINES; line++, run.pixels += count * channels)
        km_point_at_pixels(&run, 0, 1, PITCH, table + line * PITCH);
    float *results[] = {output(pixels * channels), output(pixels * channels),
                        output(pixels * channels)};
    km_window_row row = {
        .table = table,
        .lines = LINES,
        .pitch = PITCH,
        .width = width,
        .stride = stride,
        .pixels = pixels,
        .channels = channels,
        .out = results[0],
    };
    km_epilogue epilogue = some_epilogue(channels, 0);
    km_depthwise_row(&row, weights, &epilogue);
    for (int is_max = 0; is_max < 2; is_max++) {
        row.out = results[1 + is_max];
        km_pool_row(&row, is_max, NULL);
    }
    for (int at = 0; at < pixels * channels; at++) {
        int c = at % channels;
        double products = 0;
        double sum = 0;
        double largest = -INFINITY;
        for (int tap = 0; tap < LINES * width; tap++) {
            double value = table[tap / width * PITCH + at / channels * stride + tap % width][c];
            products += value * weights[tap * channels + c];
            sum += value;
            largest = fmax(largest, value);
        }
        expect("depthwise", channels, results[0][at], finished(&epilogue, products, c, at));
        expect("average pool", channels, results[1][at], sum / (LINES * width));
        expect("max pool", channels, results[2][at], largest);
    }
    free_blocks();
}

static void check_winograd(int n, int rows, int columns, int channels, int filters)
{
    int size = n + 2;
    int input_row = km_round_up(channels, 8);
    int product_row = km_round_up(filters, KM_PANEL);
    const float *image = input(size * size * channels);
    const float *kernel = input(9 * channels * filters);
    float *weights = output(size * size * channels * product_row);
    float *inputs = output(size * size * input_row);
    float *products = output(size * size * product_row);
    const float *pixels[6 * KM_WINOGRAD_PITCH];
    for (int i = 0; i < size * size; i++)
        pixels[i / size * KM_WINOGRAD_PITCH + i % size] = image + i * channels;
    km_winograd_weights(n, kernel, channels, filters, weights);
    km_winograd_input(n, pixels, channels, inputs, input_row);
    for (int i = 0; i < size * size; i++) {
        km_product product = km_plain_product(channels, weights + i * channels * product_row,
                                              product_row, products + i * product_row, product_row);
        km_multiply_rows(&product, inputs + i * input_row, input_row, 1);
    }
    int count = rows * columns * filters;
    km_winograd_block block = {
        .out = output(count),
        .row_stride = columns * filters,
        .rows = rows,
        .columns = columns,
        .filters = filters,
        .epilogue = some_epilogue(filters, channels % 2 ? count : 0),
    };
    expect("winograd is finite", filters, km_winograd_output(n, products, product_row, &block), 1);
    for (int at = 0; at < count; at++) {
        int corner = at / filters / columns * size + at / filters % columns;
        double sum = 0;
        for (int k = 0; k < 9 * channels; k++)
            sum += (double)image[(corner + k / channels / 3 * size + k / channels % 3) * channels +
                                 k % channels] *
                   kernel[k * filters + at % filters];
        expect("winograd", filters, block.out[at],
               finished(&block.epilogue, sum, at % filters, at));
    }
    free_blocks();
}

static double activated(km_scalar_op kind, double x)
{
    double values[] = {
        [KM_IDENTITY] = x,
        [KM_CLAMP] = fmin(fmax(x, 0.25), 0.5),
        [KM_LEAKY_RELU] = x < 0 ? x / 4 : x,
        [KM_ELU] = (x < 0 ? expm1(x) / 4 : x) / 2,
        [KM_HARD_SIGMOID] = fmin(fmax(x / 4 + 0.5, 0), 1),
        [KM_HARD_SWISH] = x * fmin(fmax(x / 6 + 0.5, 0), 1),
        [KM_SIGMOID] = 1 / (1 + exp(-x)),
        [KM_SWISH] = x / (1 + exp(-x)),
        [KM_TANH] = tanh(x),
        [KM_GELU] = x * erfc(-x / sqrt(2)) / 2,
        [KM_GELU_TANH] = x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2,
        [KM_SOFTPLUS] = log1p(exp(x)),
        [KM_SOFTSIGN] = x / (1 + fabs(x)),
        [KM_EXP] = exp(x),
        [KM_LOG] = log(x),
        [KM_ABS] = fabs(x),
        [KM_SQRT] = sqrt(x),
        [KM_RSQRT] = 1 / sqrt(x),
        [KM_FLOOR] = floor(x),
        [KM_CEIL] = ceil(x),
        [KM_ROUND] = rint(x),
    };
    return values[kind];
}

static void check_activations(int count)
{
    float *in = input(count);
    float *out = output(count);
    for (km_scalar_op kind = KM_IDENTITY; kind <= KM_ROUND; kind++) {
        for (int i = 0; i < count; i++)
            in[i] = kind == KM_LOG ? fabsf(in[i]) : in[i] * (kind ? 1.0F : 6.0F);
        km_activate_floats(&(km_activation){kind, 0.25F, 0.5F}, in, out, count);
        for (int i = 0; i < count; i++) expect("activation", count, out[i], activated(kind, in[i]));
    }
    free_blocks();
}

static double reduced(km_reduction kind, const float *in, int stride, int count)
{
    double total = in[0];
    for (int i = 1; i < count; i++) {
        double next = in[i * stride];
        total = (double[]){total + next, total + next, fmax(total, next), fmin(total, next),
                           total * next}[kind];
    }
    return kind == KM_MEAN ? total / count : total;
}

static void check_reductions(int count)
{
    enum { ROWS = 35 };
    const float *in = input(ROWS * count);
    const float *last = in + (ROWS - 1) * count;
    float *totals = input(count);
    float *out = output(count);
    for (km_reduction kind = KM_SUM; kind <= KM_PRODUCT; kind++) {
        expect("reduce", count, km_reduce_run(kind, last, count), reduced(kind, last, 1, count));
        km_reduce_columns(kind, in, count, ROWS, count, totals);
        for (int c = 0; c < count; c++)
            expect("reduce columns", count, totals[c], reduced(kind, in + c, count, ROWS));
    }
    double mean = reduced(KM_MEAN, last, 1, count);
    double variance = 0.01;
    double sum = 0;
    for (int i = 0; i < count; i++) {
        variance += pow(last[i] - mean, 2) / count;
        sum += exp((double)last[i]);
    }
    km_softmax_row(last, totals, count);
    km_standardize_row(last, out, count, 0.01F);
    for (int i = 0; i < count; i++) {
        expect("softmax", count, totals[i], exp((double)last[i]) / sum);
        expect("standardize", count, out[i], (last[i] - mean) / sqrt(variance));
    }
    free_blocks();
}

static void check_lstm(int units)
{
    const float *gates = input(4 * units);
    const float *projected = input(4 * units);
    const float *before = input(units);
    float *carry = memcpy(input(units), before, units * sizeof(float));
    float *hidden = output(units);
    km_advance_lstm(gates, projected, hidden, carry, units);
    for (int i = 0; i < units; i++) {
        double open[4];
        for (int gate = 0; gate < 4; gate++)
            open[gate] = activated(gate == 2 ? KM_TANH : KM_SIGMOID,
                                   gates[gate * units + i] + projected[gate * units + i]);
        double next = open[0] * open[2] + open[1] * before[i];
        expect("carry", units, carry[i], next);
        expect("hidden", units, hidden[i], open[3] * tanh(next));
    }
    free_blocks();
}

static void check_elementwise(int count)
{
    float *a = input(count);
    float *b = input(count);
    float *out = output(count);
    for (km_scalar_op op = KM_ADD; op <= KM_MINIMUM; op++) {
        km_combine_floats(op, a, b, out, count);
        for (int i = 0; i < count; i++) {
            double x = a[i];
            double y = b[i];
            expect("combine", count, out[i],
                   (double[]){x + y, x - y, x * y, x / y, fmax(x, y), fmin(x, y)}[op - KM_ADD]);
        }
    }
    for (int step = 0; step < 2; step++) {
        km_block block = {.data = {(char *)out, (char *)a},
                          .column_stride = {4, 4 * step},
                          .rows = 1,
                          .columns = count};
        km_copy_block(&block, 4);
        for (int i = 0; i < count; i++) expect("copy", count, out[i], a[i * step]);
    }
    km_sum_of_products(a, b, a, a, out, count);
    for (int i = 0; i < count; i++) expect("sum of products", count, out[i], a[i] * (b[i] + a[i]));
    km_multiply_add(a, b, b, out, count);
    for (int i = 0; i < count; i++) expect("multiply and add", count, out[i], (a[i] + 1) * b[i]);
    km_copy_floats(a, out, count);
    for (int i = 0; i < count; i++) expect("copy floats", count, out[i], a[i]);
    km_floats_from_bytes((unsigned char *)a, out, count);
    for (int i = 0; i < count; i++) expect("bytes", count, out[i], ((unsigned char *)a)[i]);
    free_blocks();
}

static void check_transpose(int rows, int columns)
{
    float *in = input((size_t)rows * columns), *out = output((size_t)rows * columns);
    km_transpose_floats(in, columns, out, rows, rows, columns);
    for (int at = 0; at < rows * columns; at++)
        expect("transpose", columns, out[at], in[at % rows * columns + at / rows]);
    free_blocks();
}

static void check_pool(int pixels, int channels, int stride, bool is_max)
{
    int step = stride * channels, offsets[] = {0, channels};
    float *in = input((size_t)(pixels - 1) * step + 2 * channels),
          *out = output((size_t)pixels * channels);
    km_pooling how = {.from = in,
                      .offsets = offsets,
                      .taps = 2,
                      .is_max = is_max,
                      .start = is_max ? -1 : 0,
                      .divisor = 2};
    km_pool_pixels(&how, step, pixels, channels, out);
    for (int at = 0; at < pixels * channels; at++) {
        const float *from = in + at / channels * step + at % channels;
        expect("pool pixels", pixels, out[at],
               reduced(is_max ? KM_MAX : KM_MEAN, from, channels, 2));
    }
    free_blocks();
}

static void check_columns(int rows, int columns)
{
    float *in = input((size_t)rows * columns), *sums = output((size_t)rows * columns);
    km_running_column_sums(in, columns, rows, columns, false, output(2 * (columns + 3)), sums);
    for (int at = 0; at < rows * columns; at++)
        expect("running sums", columns, sums[at],
               reduced(KM_SUM, in + at % columns, columns, at / columns + 1));
    if ((columns <= 4 || columns >= KM_SHORTEST_RUN) && rows * columns >= KM_SHORTEST_RUN) {
        float *out = output(columns);
        km_find_extremes(false, in, rows * columns, columns, out);
        for (int c = 0; c < columns; c++)
            expect("extremes", columns, out[c], reduced(KM_MIN, in + c, columns, rows));
    }
    free_blocks();
}

int main(void)
{
    km_start(0);
    static const int FORMS[][2] = {{1, 1}, {3, 1}, {3, 2}, {5, 1}, {5, 2}, {7, 1}};
    for (int size = 1; size <= 41; size++) {
        for (int rows = 1; rows <= 17; rows++) {
            check_transpose(rows, size);
            check_columns(rows, size);
            for (int stride = 1; stride <= 3; stride++)
                check_pool(size, rows, stride, (size + stride) % 2);
            for (int tile = 1; tile <= 3; tile++) {
                km_choose_tile(tile);
                check_product(rows, 1 + (rows + size) % 11, size);
                if (rows < 4)
                    check_skipping(1 + size % 7, rows, 12 * size - 8, 32 * (1 + size % 5));
                if (rows < 3) check_strips(size, 4 * size + rows, rows == 2);
                for (int form = 0; form < 6 && size < 22 && tile > 1; form++)
                    check_windows(FORMS[form][0], FORMS[form][1], rows, size);
            }
        }
        for (int n = 2; n <= 4; n += 2)
            for (int part = 0; part < n * n; part++)
                check_winograd(n, 1 + part / n, 1 + part % n, 1 + (size + part) % 19, size);
        check_product(4 * size, 3, 25);
        check_product(1 + size % 9, 1020 + size, 2 * size);
        check_activations(size);
        check_reductions(size);
        check_elementwise(size);
        check_lstm(size);
        check_lstm(7 * size);
    }
    printf("The kernels agree with plain loops on %d values.\n", compared);
    return 0;
}
