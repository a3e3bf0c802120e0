#include "ir/compressed.h"

#include "ir/build.h"

km_value *km_note_compressed(km_program *p, km_value *value, km_compressed matrix)
{
    km_viewed(value)->compressed = km_arena_copy(p->arena, &matrix, sizeof matrix);
    return value;
}

static bool is_made_by(const km_value *value, km_primitive primitive)
{
    return value->producer && value->producer->primitive == primitive;
}

/* The parts, if all that `transpose` does is to bring `depth` to the front; or else 0. */
static int parts_before(const km_step *transpose, int depth)
{
    const km_shape *shape = &transpose->inputs[0]->shape;
    const int *order = ((const km_selection *)transpose->attributes)->axes;
    int at = 0, first = -1, end = 0;
    for (; at < shape->rank && (first < 0 || km_shape_product(shape, first, end) < depth); at++) {
        if (shape->dims[order[at]] == 1) continue;
        if (first < 0) first = end = order[at];
        if (order[at] < end || km_shape_product(shape, end, order[at]) != 1) return 0;
        end = order[at] + 1;
    }
    for (int latest = -1; at < shape->rank; at++) {
        if (shape->dims[order[at]] == 1) continue;
        if (order[at] < latest) return 0;
        latest = order[at];
    }
    return km_shape_product(shape, first, end) == depth ? km_shape_product(shape, 0, first) : 0;
}

/* Returns false for scales that change down a column. */
static bool take_scales(km_program *p, km_compressed *matrix)
{
    const km_packing *packing = &matrix->weight->packing;
    int part = matrix->depth * matrix->width, columns = matrix->parts * matrix->width;
    if (packing->run % part && matrix->width % ((int64_t)packing->run * packing->channels))
        return false;
    matrix->scales = km_blank_constant(p, KM_FLOAT32, KM_SHAPE(1, columns));
    for (int column = 0; column < columns; column++) {
        int top = column / matrix->width * part + column % matrix->width;
        ((float *)matrix->scales->data)[column] =
            packing->scales[top / packing->run % packing->channels];
    }
    return true;
}

/* The int8 weight that `value` is a cast of, or NULL. */
static km_weight *cast_levels(const km_value *value)
{
    if (!is_made_by(value, KM_ELEMENTWISE)) return NULL;
    const km_expression *expression = value->producer->attributes;
    km_value *source = value->producer->inputs[0];
    bool is_cast = expression->count == 1 && expression->terms->op == KM_CAST;
    return is_cast && source->dtype == KM_INT8 ? km_viewed(source)->weight : NULL;
}

bool km_find_compressed(const km_step *product, km_compressed *found)
{
    const km_matrices *sizes = product->attributes;
    km_value *value = km_viewed(product->inputs[KM_KERNEL]);
    if (product->program->root->disabled_passes & KM_PASS_LEVELS) return false;
    if (!value->is_static || sizes->batches != 1 || product->columns < 2 ||
        (int64_t)sizes->depth * product->columns < KM_FEWEST_COMPRESSED)
        return false;
    int parts = 1;
    if (!value->compressed && is_made_by(value, KM_TRANSPOSE)) {
        parts = parts_before(value->producer, sizes->depth);
        if (!parts) return false;
        value = km_viewed(value->producer->inputs[0]);
    }
    if (value->compressed) {
        *found = *value->compressed;
        return found->parts == parts && found->depth == sizes->depth;
    }
    *found = (km_compressed){
        .weight = cast_levels(value),
        .encoding = KM_AS_INT8,
        .parts = parts,
        .depth = sizes->depth,
        .width = product->columns / parts,
    };
    if (found->weight) return found->weight->dtype == KM_INT8;
    if (!value->weight || !value->weight->packing.encoding) return false;
    found->weight = value->weight;
    found->encoding = value->weight->packing.encoding;
    return take_scales(product->program, found);
}
