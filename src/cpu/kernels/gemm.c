#include "cpu/kernels/gemm.h"

#include "base/host.h"
#include "base/shape.h"
#include "cpu/kernels/finish.h"
#include "cpu/kernels/totals.h"
#include "cpu/kernels/widening.h"

/*
 * The tallest tiles that x86's 16 registers hold; a separate multiply and add needs one more.
 * With FMA, advancing pointers is a quarter of the instructions, so the busiest loops are unrolled.
 * Each copy has its own way out: in one block the loads would all move to the top, and spill.
 */
#ifdef __wasm_relaxed_simd__
enum { X86_TILE_ROWS = 5, UNROLLED = 8, UNROLLED_ROW = 4 };
#else
enum { X86_TILE_ROWS = 4, UNROLLED = 1, UNROLLED_ROW = 1 };
#endif

/* The epilogue from memory, for any number of columns. Rows of `sums` are a panel apart. */
__attribute__((noinline)) static void finish_edge(const km_product *product, const float *sums,
                                                  int first_row, int rows, int column, int count)
{
    const km_epilogue epilogue = product->epilogue;
    for (int c = 0; c < count; c += 4) {
        size_t at = first_row * product->out_stride + column + c;
        for (int r = 0; r < rows; r++, at += product->out_stride) {
            km_floats sum = km_load_vector(sums + r * KM_PANEL + c);
            km_store_some(product->out + at, km_finished(&epilogue, sum, column + c, at),
                          count - c);
        }
    }
}

KM_INLINE void accumulate(km_floats sums[][2], const float *const *left, const float *right, int k,
                          const int rows)
{
    km_floats first = km_load_vector(right + k * KM_PANEL);
    km_floats second = km_load_vector(right + k * KM_PANEL + 4);
    KM_UNROLL for (int r = 0; r < rows; r++)
    {
        km_floats value = km_load_splat(left[r] + k);
        sums[r][0] = km_madd(value, first, sums[r][0]);
        sums[r][1] = km_madd(value, second, sums[r][1]);
    }
}

KM_INLINE void accumulate_piece(km_floats sums[][2], const float **left, const float *right,
                                int depth, const int rows)
{
    const int unrolled = rows == X86_TILE_ROWS ? UNROLLED : rows == 4 ? UNROLLED_ROW : 1;
    for (; depth > 0; depth -= unrolled, right += unrolled * KM_PANEL) {
        KM_UNROLL for (int k = 0; k < unrolled; k++)
        {
            if (k && depth == k) return;
            accumulate(sums, left, right, k, rows);
        }
        KM_UNROLL for (int r = 0; r < rows; r++) left[r] += unrolled;
    }
}

KM_INLINE void finish_panel(const km_product *product, km_floats sums[][2], int first_row,
                            int column, bool clamps, const int rows)
{
    const km_epilogue *epilogue = &product->epilogue;
    size_t stride = product->out_stride;
    size_t offset = first_row * stride + column;
    if (epilogue->scale) {
        KM_UNROLL for (int half = 0; half < 2; half++)
        {
            km_floats scale = km_load_vector(epilogue->scale + column + 4 * half);
            km_floats bias = km_load_vector(epilogue->bias + column + 4 * half);
            KM_UNROLL for (int r = 0; r < rows; r++) sums[r][half] =
                km_madd(sums[r][half], scale, bias);
        }
    }
    if (epilogue->residual) {
        const float *residual = epilogue->residual + offset;
        KM_UNROLL for (int r = 0; r < rows; r++)
        {
            sums[r][0] += km_load_vector(residual + r * stride);
            sums[r][1] += km_load_vector(residual + r * stride + 4);
        }
    }
    if (clamps) {
        km_floats low = km_load_splat(&epilogue->low), high = km_load_splat(&epilogue->high);
        KM_UNROLL for (int r = 0; r < rows; r++) KM_EACH_HALF (half) sums[r][half] =
            km_at_most(km_at_least(sums[r][half], low), high);
    }
    float *out = product->out + offset;
    KM_UNROLL for (int r = 0; r < rows; r++) km_store_pair(out + r * stride, sums[r]);
}

static size_t panel_size(const km_product *product)
{
    return (size_t)product->taps * product->depth * KM_PANEL + product->panel_gap;
}

KM_INLINE void tile(const km_product *product, const km_tiles *tiles, int first_column,
                    const int rows)
{
    const bool is_rare = rows == 2; /* and not worth an epilogue of its own */
    float edge[KM_MAX_TILE_ROWS][KM_PANEL];
    const float *first_right = product->packed + first_column / KM_PANEL * panel_size(product);
    bool clamps = km_clamps(&product->epilogue);
    size_t shift = 0;
    for (int row = tiles->first_row, count = tiles->count; count--;
         row += rows, shift += tiles->step) {
        const float *right = first_right;
        for (int column = first_column; column < product->columns; column += KM_PANEL) {
            km_floats sums[KM_MAX_TILE_ROWS][2] = {0};
            const float *const *piece = tiles->pieces;
            int taps = product->taps;
            do {
                const float *left[KM_MAX_TILE_ROWS];
                KM_UNROLL for (int r = 0; r < rows; r++) left[r] = piece[r] + shift;
                accumulate_piece(sums, left, right, product->depth, rows);
                right += product->depth * KM_PANEL;
                piece += KM_MAX_TILE_ROWS;
            } while (--taps);
            right += product->panel_gap;
            if (is_rare || column + KM_PANEL > product->columns) {
                KM_UNROLL for (int r = 0; r < rows; r++)
                {
                    km_store_vector(edge[r], sums[r][0]);
                    km_store_vector(edge[r] + 4, sums[r][1]);
                }
                finish_edge(product, edge[0], row, rows, column,
                            km_min(product->columns - column, KM_PANEL));
                continue;
            }
            finish_panel(product, sums, row, column, clamps, rows);
        }
    }
}

/* Two panels at once: 20 vectors, which fit x86's registers only where pairs of them are widened.
 */
enum { WIDE_ROWS = KM_WIDE_TILE_ROWS, WIDE_VECTORS = KM_WIDE_TILE_COLUMNS / 4, WIDE_UNROLLED = 4 };

#define EACH_WIDE_SUM(r, v)                                                                        \
    KM_UNROLL for (int r = 0; r < rows; r++) KM_UNROLL for (int v = 0; v < WIDE_VECTORS; v++)

KM_INLINE void accumulate_wide(km_floats sums[][WIDE_VECTORS], const float **left,
                               const float *first, const float *second, int depth, const int rows)
{
    for (; depth > 0; depth -= WIDE_UNROLLED) {
        KM_UNROLL for (int k = 0; k < WIDE_UNROLLED; k++)
        {
            if (k && depth == k) return;
            km_floats right[WIDE_VECTORS];
            KM_UNROLL for (int v = 0; v < WIDE_VECTORS; v++) right[v] =
                km_load_vector((v < 2 ? first : second) + k * KM_PANEL + v % 2 * 4);
            EACH_WIDE_SUM (r, v)
                sums[r][v] = km_madd(km_load_splat(left[r] + k), right[v], sums[r][v]);
        }
        KM_UNROLL for (int r = 0; r < rows; r++) left[r] += WIDE_UNROLLED;
        first += WIDE_UNROLLED * KM_PANEL;
        second += WIDE_UNROLLED * KM_PANEL;
    }
}

/* Returns how many columns it did. A shorter tile computes its last row several times. */
KM_INLINE int wide_tile(const km_product *product, const km_tiles *tiles, const int rows)
{
    const km_epilogue *epilogue = &product->epilogue;
    size_t piece_floats = (size_t)product->depth * KM_PANEL;
    size_t panel_floats = panel_size(product);
    int columns = product->columns & -KM_WIDE_TILE_COLUMNS, row_of[WIDE_ROWS];
    size_t starts[WIDE_ROWS];
    KM_UNROLL for (int r = 0; r < rows; r++)
    {
        row_of[r] = r < 2 || rows == WIDE_ROWS ? r : km_min(r, tiles->rows - 1);
        starts[r] = row_of[r] * product->out_stride;
    }
    bool clamps = km_clamps(epilogue);
    size_t shift = 0, offset = tiles->first_row * product->out_stride;
    for (int count = tiles->count; count--;
         shift += tiles->step, offset += tiles->rows * product->out_stride) {
        for (int column = 0; column < columns; column += KM_WIDE_TILE_COLUMNS) {
            km_floats sums[WIDE_ROWS][WIDE_VECTORS] = {0};
            const float *right = product->packed + column / KM_PANEL * panel_floats;
            const float *const *piece = tiles->pieces;
            int taps = product->taps;
            do {
                const float *left[WIDE_ROWS];
                KM_UNROLL for (int r = 0; r < rows; r++) left[r] = piece[row_of[r]] + shift;
                accumulate_wide(sums, left, right, right + panel_floats, product->depth, rows);
                right += piece_floats;
                piece += KM_MAX_TILE_ROWS;
            } while (--taps);

            if (epilogue->scale) {
                const float *scale = epilogue->scale + column, *bias = epilogue->bias + column;
                KM_UNROLL for (int v = 0; v < WIDE_VECTORS; v++)
                    KM_UNROLL for (int r = 0; r < rows; r++) sums[r][v] = km_madd(
                        sums[r][v], km_load_vector(scale + 4 * v), km_load_vector(bias + 4 * v));
            }
            if (epilogue->residual) {
                const float *residual = epilogue->residual + offset + column;
                EACH_WIDE_SUM (r, v) sums[r][v] += km_load_vector(residual + starts[r] + 4 * v);
            }
            if (clamps) {
                km_floats low = km_load_splat(&epilogue->low),
                          high = km_load_splat(&epilogue->high);
                EACH_WIDE_SUM (r, v) sums[r][v] = km_at_most(km_at_least(sums[r][v], low), high);
            }
            float *out = product->out + offset + column;
            EACH_WIDE_SUM (r, v) km_store_vector(out + starts[r] + 4 * v, sums[r][v]);
        }
    }
    return columns;
}

#define WIDE_TILE(rows)                                                                            \
    __attribute__((noinline)) static int wide_tile_##rows(const km_product *product,               \
                                                          const km_tiles *tiles)                   \
    {                                                                                              \
        return wide_tile(product, tiles, rows);                                                    \
    }
WIDE_TILE(4)
WIDE_TILE(5)

/* One row has too few sums to hide the latency of adding, so it takes four panels at once. */
enum { PANELS = 4 };

KM_INLINE void accumulate_row(km_floats sums[][2], const float *left, const float *const *panels,
                              int depth)
{
    const float *right[PANELS];
    KM_UNROLL for (int i = 0; i < PANELS; i++) right[i] = panels[i];
    for (; depth > 0; depth -= UNROLLED_ROW, left += UNROLLED_ROW) {
        KM_UNROLL for (int k = 0; k < UNROLLED_ROW; k++)
        {
            if (k && depth == k) return;
            km_floats value = km_load_splat(left + k);
            KM_UNROLL for (int i = 0; i < PANELS; i++)
            {
                sums[i][0] = km_madd(km_load_vector(right[i] + k * KM_PANEL), value, sums[i][0]);
                sums[i][1] =
                    km_madd(km_load_vector(right[i] + k * KM_PANEL + 4), value, sums[i][1]);
            }
        }
        KM_UNROLL for (int i = 0; i < PANELS; i++) right[i] += UNROLLED_ROW * KM_PANEL;
    }
}

static void tile_1(const km_product *product, const km_tiles *tiles, int column)
{
    size_t panel_floats = panel_size(product);
    int step = PANELS * KM_PANEL;
    if (product->runs_backwards) {
        column = (product->columns - 1) / step * step;
        step = -step;
    }
    for (; (unsigned)column < (unsigned)product->columns; column += step) {
        int count = product->columns - column;
        km_floats sums[PANELS][2] = {0};
        const float *right[PANELS] = {product->packed + column / KM_PANEL * panel_floats};
        KM_UNROLL for (int i = 1; i < PANELS; i++) right[i] =
            right[i - 1] + (count > i * KM_PANEL ? panel_floats : 0);
        for (int tap = 0; tap < product->taps; tap++) {
            accumulate_row(sums, tiles->pieces[tap * KM_MAX_TILE_ROWS], right, product->depth);
            KM_UNROLL for (int i = 0; i < PANELS; i++) right[i] += product->depth * KM_PANEL;
        }
        float results[PANELS * KM_PANEL];
        KM_UNROLL for (int i = 0; i < 2 * PANELS; i++)
            km_store_vector(results + 4 * i, sums[i / 2][i % 2]);
        finish_edge(product, results, tiles->first_row, 1, column,
                    count < PANELS * KM_PANEL ? count : PANELS * KM_PANEL);
    }
}

#define TILE(rows)                                                                                 \
    __attribute__((noinline)) static void tile_##rows(const km_product *product,                   \
                                                      const km_tiles *tiles, int column)           \
    {                                                                                              \
        tile(product, tiles, column, rows);                                                        \
    }
TILE(2)
TILE(3)
TILE(4)
TILE(5)
TILE(8)

static bool has_long_sums(const km_product *product)
{
    return product->taps * product->depth > KM_LONGEST_FLOAT_SUM;
}

void km_multiply_tiles(const km_product *product, const km_tiles *tiles)
{
    static void (*const TILES[])(const km_product *, const km_tiles *,
                                 int) = {0, tile_1, tile_2, tile_3, tile_4, tile_5, 0, 0, tile_8};
    int rows = tiles->rows;
    if (has_long_sums(product)) {
        km_multiply_long_tile(product, tiles->pieces, tiles->first_row, rows);
        return;
    }
    bool is_wide = km_is_widened() && rows > 1 && rows <= WIDE_ROWS &&
                   product->columns >= KM_WIDE_TILE_COLUMNS;
    int column = is_wide ? (rows == WIDE_ROWS ? wide_tile_5 : wide_tile_4)(product, tiles) : 0;
    if (column == product->columns) return;
    if (TILES[rows]) {
        TILES[rows](product, tiles, column);
        return;
    }
    tile_3(product, tiles, 0);
    TILES[rows - 3](product, &(km_tiles){tiles->pieces + 3, tiles->first_row + 3, rows - 3, 1}, 0);
}

static int tile_rows;

KM_EXPORT(km_choose_tile) void km_choose_tile(int choice)
{
    /* A NaN made from numbers is negative on x86, and positive on ARM and RISC-V. */
    static const volatile float infinity = __builtin_inff();
    bool has_few_registers = choice ? choice != 2 : __builtin_signbit(infinity - infinity);
    tile_rows = has_few_registers ? X86_TILE_ROWS : KM_MAX_TILE_ROWS;
    km_assume_widening(choice == 3, choice || !has_few_registers);
}

int km_tile_rows(void)
{
    if (!tile_rows) km_choose_tile(0);
    return tile_rows;
}

void km_choose_next_tiles(const km_product *product, int rows, km_tiles *tiles)
{
    /* A second pass needs its rows still in the cache, and V8 replaces code only between calls. */
    enum { SECOND_PASS_COLUMNS = 512, MOST_TILES = 16 };
    int most = km_tile_rows();
    tiles->rows = rows;
    tiles->count = 1;
    if (rows <= most) return;
    /* Short tiles are slow, so several lack a row each. But 7 rows are slow too, so there only two
     * do. */
    int all = km_divide_up(rows, most), lacking = all * most - rows;
    int full = all - (most == KM_MAX_TILE_ROWS ? km_min(lacking, 2) : lacking);
    tiles->rows = full > 0 ? most : km_divide_up(rows, all);
    int limit = product->epilogue.later.kind ? SECOND_PASS_COLUMNS / product->columns : MOST_TILES;
    if (!has_long_sums(product)) tiles->count = km_max(km_min(full, km_min(limit, MOST_TILES)), 1);
}

void km_multiply_rows(const km_product *product, const float *left, size_t stride, int rows)
{
    const float *pieces[KM_MAX_TILE_ROWS];
    for (int row = 0, count; row < rows; row += count) {
        km_tiles tiles = {pieces, row};
        km_choose_next_tiles(product, rows - row, &tiles);
        tiles.step = tiles.rows * stride;
        count = tiles.rows * tiles.count;
        for (int r = 0; r < tiles.rows; r++) pieces[r] = left + (row + r) * stride;
        km_multiply_tiles(product, &tiles);
        if (product->epilogue.later.kind)
            km_finish_later(&product->epilogue, product->out + row * product->out_stride, count,
                            product->columns, product->out_stride);
    }
}

void km_add_packed_row(const float *packed, int rows, int columns, int row, float value, float *out)
{
    km_floats factor = km_splat(value);
    for (int c = 0; c < columns; c += 4) {
        const float *from =
            packed + ((size_t)(c / KM_PANEL) * rows + row) * KM_PANEL + c % KM_PANEL;
        km_store_some(out + c, km_madd(km_load_vector(from), factor, km_load_vector(out + c)),
                      columns - c);
    }
}
