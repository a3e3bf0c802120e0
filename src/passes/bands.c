/* Joins a depthwise convolution with the products on either side, where its maps are large. */
#include "ir/build.h"
#include "passes/passes.h"

/* A smaller map stays in the cache anyway, and a larger kernel would not. */
enum { FEWEST_MAP_FLOATS = 96 * 1024, MOST_KERNEL_FLOATS = 32 * 1024, FEWEST_CHANNELS = 16 };

static bool is_large(const km_value *map, const km_sliding *s)
{
    return map->readers == 1 && km_count(map) / s->batch >= FEWEST_MAP_FLOATS;
}

/* `step`, if it is a product of each pixel with a small kernel. */
static km_step *as_pointwise(km_step *step)
{
    const km_value *kernel = step && step->primitive == KM_MATMUL ? step->inputs[KM_KERNEL] : NULL;
    return kernel && kernel->is_static && km_rank(kernel) == 2 &&
                   km_count(kernel) <= MOST_KERNEL_FLOATS
               ? step
               : NULL;
}

/* The last of the parts becomes the whole, so that it runs when all their inputs are ready. */
static void join(km_program *p, km_banding *banding, km_step *last)
{
    km_value **inputs = KM_ARRAY(p->arena, km_value *, KM_BAND_PARTS * KM_EPILOGUE_INPUTS);
    km_step whole = *last;
    whole.origin = NULL;
    whole.fused = (km_list){0};
    bool is_first = true;
    for (int at = 0; at < KM_BAND_PARTS; at++) {
        km_step *part = banding->parts[at];
        if (!part) continue;
        for (int i = !is_first; i < KM_EPILOGUE_INPUTS; i++)
            inputs[at * KM_EPILOGUE_INPUTS + i] = part->inputs[i];
        is_first = false;
        km_note_fused(&whole, part);
        banding->parts[at] = km_arena_copy(p->arena, part, sizeof *part);
    }
    whole.primitive = KM_BANDS;
    whole.flags = 0;
    whole.activation.kind = KM_IDENTITY;
    whole.inputs = inputs;
    whole.input_count = KM_BAND_PARTS * KM_EPILOGUE_INPUTS;
    whole.attributes = km_arena_copy(p->arena, banding, sizeof *banding);
    *last = whole;
}

void km_fuse_bands(km_program *p)
{
    for (int at = 0; at < p->steps.count; at++) {
        km_step *step = p->steps.items[at];
        const km_sliding *s = step->attributes;
        if (step->primitive != KM_DEPTHWISE || !km_count(step->outputs[0]) || s->depth.in > 1 ||
            s->depth.out > 1 || s->height.dilation > 1 || s->height.in < 4 * s->height.size ||
            s->channels < FEWEST_CHANNELS)
            continue;
        const km_value *source = step->inputs[KM_SOURCE], *result = step->outputs[0];
        km_step *before = is_large(source, s) ? as_pointwise(source->producer) : NULL;
        km_step *after = at + 1 < p->steps.count ? as_pointwise(p->steps.items[at + 1]) : NULL;
        if (before &&
            (before->inputs[KM_RESIDUAL] || before->columns != s->channels || source->is_static))
            before = NULL;
        if (after && (after->inputs[KM_SOURCE] != result || result->readers > 1 ||
                      !(before || is_large(result, s))))
            after = NULL;
        if (before || after) join(p, &(km_banding){{before, step, after}}, after ? after : step);
    }
    km_prune(p);
}
