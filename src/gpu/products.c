/*
 * Matrix products, and convolutions as products whose left side is read through a window. The
 * work comes in parts: the matrices of a batch, or the groups of a convolution.
 */
#include "gpu/dispatch.h"

enum {
    MOST_THIN_ROWS = 4,
    FEWEST_TILED_TERMS = 1 << 18, /* fewer take no longer than the launch */
    LONGEST_SUM = 8192,
    BUSY_GROUPS = 256 /* about as many as keep a device busy */
};

KM_GPU_KNOWS(km_matrices, 3);

typedef struct {
    int parts, rows, depth, columns;
} product;

/* A workgroup is `across` by `down` threads. Each has four columns of `rows_each` rows. */
typedef struct {
    int across, down, rows_each, depth;
} tiling;

static int groups_of(const product *m, tiling tile)
{
    return m->parts * km_divide_up(m->rows, tile.down * tile.rows_each) *
           km_divide_up(m->columns, 4 * tile.across);
}

/* Larger tiles load less for each product, and smaller ones give a small product more threads. */
static tiling choose_tiling(const product *m)
{
    tiling large = {16, 16, 4, 16};
    bool wastes_little = m->columns % 64 == 0 || m->columns > 256;
    if (wastes_little && groups_of(m, large) >= BUSY_GROUPS) return large;
    int across = m->columns > 16 ? 8 : m->columns > 8 ? 4 : 2;
    tiling tile = {across, 64 / across, 4, across == 8 && m->depth > 16 ? 32 : 16};
    while (tile.rows_each > 1 && groups_of(m, tile) < BUSY_GROUPS / 4) tile.rows_each /= 2;
    return tile;
}

static void launch_product(km_gpu_dispatch *d, const km_step *step, const product *m)
{
    if (step->primitive != KM_MATMUL || !km_gpu_read_compressed(d, step))
        km_gpu_read(d, "kernel", step->inputs[KM_KERNEL], m->columns);
    km_gpu_epilogue(d, step, m->columns);
    km_gpu_size(d, "depth", m->depth);
    km_gpu_size(d, "columns", m->columns);
    km_gpu_size(d, "width", step->columns);
    km_gpu_size(d, "rows", m->rows);
    int64_t terms = (int64_t)km_count(step->outputs[0]) * m->depth;
    if (m->rows <= MOST_THIN_ROWS || terms < FEWEST_TILED_TERMS) {
        km_gpu_include(d, "thin");
        int lines = m->parts * m->rows * km_divide_up(m->columns, 4);
        km_gpu_launch_lanes(d, lines, km_divide_up(m->depth, 4), false);
        return;
    }
    km_gpu_include(d, "tiled");
    km_gpu_constant(d, "LONGEST_SUM", LONGEST_SUM);
    km_gpu_flag(d, "IS_LONG", m->depth > LONGEST_SUM);
    tiling tile = choose_tiling(m);
    km_gpu_constant(d, "ACROSS", tile.across);
    km_gpu_constant(d, "ROWS_EACH", tile.rows_each);
    km_gpu_constant(d, "TILE_DEPTH", tile.depth);
    km_gpu_launch(d, groups_of(m, tile), tile.across * tile.down);
}

static void plan_matmul(km_gpu_plan *plan, const km_step *step)
{
    const km_matrices *sizes = step->attributes;
    product m = {sizes->batches, sizes->rows, sizes->depth, step->columns};
    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "epilogue product matmul");
    km_gpu_read(d, "x", step->inputs[KM_SOURCE], m.depth);
    launch_product(d, step, &m);
}

static void plan_convolution(km_gpu_plan *plan, const km_step *step)
{
    const km_sliding *sliding = step->attributes;
    int channels = sliding->channels / sliding->groups;
    product m = {
        .parts = sliding->groups,
        .rows = km_count(step->outputs[0]) / step->columns,
        .columns = step->columns / sliding->groups,
    };
    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "epilogue product window convolution");
    m.depth = km_gpu_window(d, sliding) * channels;
    km_gpu_constant(d, "GROUP_CHANNELS", channels);
    km_gpu_read(d, "x", step->inputs[KM_SOURCE], channels);
    launch_product(d, step, &m);
}

static const km_gpu_primitive PRIMITIVES[] = {
    {KM_MATMUL, plan_matmul},
    {KM_CONVOLUTION, plan_convolution},
    {0},
};
const km_feature km_gpu_products = {km_gpu_role, PRIMITIVES};
