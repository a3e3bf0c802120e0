/* Contrast-limited adaptive histogram equalization. */
#include "cpu/jobs.h"
#include "ir/host.h"

#include <string.h>

enum { LEVELS = 256 };

/* One channel of one image, as a grid of tiles that may reach past its edges. */
typedef struct {
    const km_equalizing *options;
    const float *pixels;
    int size[2], tile[2], channels;
} plane;

static bool is_byte_range(km_range values) { return values.low == 0 && values.high == LEVELS - 1; }

static int mirrored(int at, int size) { return at / size % 2 ? size - 1 - at % size : at % size; }

static int level_at(const plane *image, int y, int x)
{
    size_t pixel =
        (size_t)mirrored(y, image->size[0]) * image->size[1] + mirrored(x, image->size[1]);
    float value = image->pixels[pixel * image->channels];
    km_range values = image->options->values;
    if (!is_byte_range(values))
        value = (value - values.low) / (values.high - values.low) * (LEVELS - 1);
    if (value >= LEVELS - 1) return LEVELS - 1;
    return value > 0 ? (int)value : 0;
}

/* Shares out what each level holds past `limit` among all levels. */
static void clip_histogram(float *counts, float limit)
{
    float excess = 0;
    for (int level = 0; level < LEVELS; level++) {
        if (counts[level] <= limit) continue;
        excess += counts[level] - limit;
        counts[level] = limit;
    }
    for (int level = 0; level < LEVELS; level++) counts[level] += excess / LEVELS;
}

/* Fills `curve` with what each level becomes in the tile at `row` and `column`. */
static void tile_curve(const plane *image, int row, int column, float *curve)
{
    const int *tile = image->tile;
    memset(curve, 0, LEVELS * sizeof(float));
    for (int y = 0; y < tile[0]; y++)
        for (int x = 0; x < tile[1]; x++)
            curve[level_at(image, row * tile[0] + y, column * tile[1] + x)] += 1;
    float area = (float)tile[0] * (float)tile[1];
    if (image->options->clip_limit > 0)
        clip_histogram(curve, image->options->clip_limit * area / LEVELS);

    float darkest = curve[0];
    float rest = area == darkest ? 1 : area - darkest;
    float sum = 0;
    for (int level = 0; level < LEVELS; level++) {
        sum += curve[level];
        curve[level] = __builtin_fminf((sum - darkest) * (LEVELS - 1) / rest, LEVELS - 1);
    }
}

/* The two tiles whose centres lie around a position, and the share of the second. */
typedef struct {
    size_t first, second;
    float share;
} neighbours;

static neighbours neighbours_of(const plane *image, int axis, int position)
{
    float place = (float)position / (float)image->tile[axis] + 0.5F;
    int second = (int)place;
    return (neighbours){km_max(second - 1, 0), km_min(second, image->options->grid[axis] - 1),
                        place - (float)second};
}

static float blend(const float *curves, neighbours tiles)
{
    return curves[tiles.first * LEVELS] * (1 - tiles.share) +
           curves[tiles.second * LEVELS] * tiles.share;
}

static void equalize(const plane *image, float *curves, float *out)
{
    const int *grid = image->options->grid;
    km_range values = image->options->values;
    size_t stride = (size_t)grid[1] * LEVELS;
    for (int tile = 0; tile < grid[0] * grid[1]; tile++)
        tile_curve(image, tile / grid[1], tile % grid[1], curves + (size_t)tile * LEVELS);
    for (int y = 0; y < image->size[0]; y++) {
        neighbours rows = neighbours_of(image, 0, y);
        for (int x = 0; x < image->size[1]; x++) {
            neighbours columns = neighbours_of(image, 1, x);
            const float *at = curves + level_at(image, y, x);
            float level = blend(at + rows.first * stride, columns) * (1 - rows.share) +
                          blend(at + rows.second * stride, columns) * rows.share;
            if (!is_byte_range(values))
                level = level / (LEVELS - 1) * (values.high - values.low) + values.low;
            out[((size_t)y * image->size[1] + x) * image->channels] = level;
        }
    }
}

static void run_equalize(km_job *job)
{
    const km_equalizing *options = job->attributes;
    const int *dims = job->inputs[0]->shape.dims;
    plane image = {
        .options = options,
        .size = {dims[1], dims[2]},
        .tile = {km_divide_up(dims[1], options->grid[0]), km_divide_up(dims[2], options->grid[1])},
        .channels = dims[3],
    };
    for (int i = 0; i < dims[0] * dims[3]; i++) {
        size_t start = (size_t)(i / dims[3]) * dims[1] * dims[2] * dims[3] + i % dims[3];
        image.pixels = (const float *)job->inputs[0]->data + start;
        equalize(&image, job->scratch, (float *)job->outputs[0]->data + start);
    }
}

static void prepare_equalize(km_program *p, km_job *job)
{
    (void)p;
    const int *grid = ((const km_equalizing *)job->attributes)->grid;
    job->scratch_bytes = km_tensor_bytes(KM_FLOAT32, &KM_SHAPE(grid[0], grid[1], LEVELS));
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_EQUALIZE, run_equalize, prepare_equalize},
    {0},
};
const km_feature km_cpu_equalize = {km_cpu_role, PRIMITIVES};
