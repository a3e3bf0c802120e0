/* Choosing among a detector's boxes. */
#include "functions/function.h"
#include "ir/searches.h"

#include <math.h>

/* `most` is cut to the count of boxes. */
static km_survivors suppress(km_fn *f, km_value *boxes, km_value *scores, int most)
{
    km_program *p = f->p;
    km_value *inputs[KM_SUPPRESSION_INPUTS] = {
        [KM_BOXES] = boxes,
        [KM_BOX_SCORES] = scores,
        [KM_MOST_OVERLAP] = km_fn_scalar(f, "iou_threshold", KM_FLOAT32),
        [KM_LEAST_SCORE] = km_fn_given(f, "score_threshold")
                               ? km_fn_scalar(f, "score_threshold", KM_FLOAT32)
                               : km_scalar(p, -INFINITY),
        [KM_SOFTNESS] = km_fn_given(f, "soft_nms_sigma")
                            ? km_fn_scalar(f, "soft_nms_sigma", KM_FLOAT32)
                            : km_scalar(p, 0),
    };
    return km_suppress(p, inputs, km_min(most, km_dim(scores, 1)));
}

static km_value *is_kept(km_program *p, km_value *scores)
{
    return km_with_number(p, KM_GREATER, scores, -INFINITY);
}

/* The second axis, padded with zeros to `size`. */
static km_value *padded_to(km_program *p, km_value *x, int size)
{
    if (size != KM_UNKNOWN && km_dim(x, 1) != KM_UNKNOWN)
        return km_pad_axis(p, x, 1, 0, size - km_dim(x, 1), 0);
    return km_slice_from(p, x, 1, KM_UNKNOWN, size);
}

enum { GIVES_SCORES = 1, GIVES_COUNT = 2 };

static km_value *non_max_suppression(km_fn *f)
{
    km_program *p = f->p;
    km_value *boxes = km_fn_floats(f, "boxes"), *scores = km_fn_floats(f, "scores");
    km_fn_need_rank(f, scores, 1, 1);
    if (!km_shapes_agree(&boxes->shape, &KM_SHAPE(km_count(scores), 4)))
        km_fn_refuse(f, "boxes", "four numbers for each score");
    int most = km_fn_size(f, "max_output_size");
    km_survivors kept =
        suppress(f, km_expand_dims(p, boxes, 0), km_expand_dims(p, scores, 0), most);
    km_value *count = km_squeeze(p, kept.counts, 0);
    km_value *results[] = {kept.positions, km_or_zero(p, is_kept(p, kept.scores), kept.scores),
                           count};
    bool pads = km_fn_flag(f, "pad_to_max_output_size");
    int size = pads ? most : km_data_size(p, count);
    for (int i = 0; i < 2; i++)
        results[i] = km_squeeze(
            p, pads ? padded_to(p, results[i], size) : km_slice(p, results[i], 1, 0, size, 1), 0);
    switch (f->variant) {
    case GIVES_SCORES: return km_fn_return_pair(f, results[0], results[1]);
    case GIVES_COUNT: return km_fn_return_pair(f, results[0], count);
    case GIVES_SCORES | GIVES_COUNT:
        return km_fn_return_named(f, "selected_indices selected_scores valid_outputs", results);
    default: return results[0];
    }
}

/*
 * Each class is suppressed alone. Boxes are [batch, n, 1 or classes, 4], and scores are
 * [batch, n, classes].
 */
static km_value *combined_suppression(km_fn *f)
{
    km_program *p = f->p;
    km_value *boxes = km_fn_floats(f, "boxes"), *scores = km_fn_floats(f, "scores");
    km_fn_need_rank(f, scores, 3, 3);
    km_fn_need_rank(f, boxes, 4, 4);
    int batch = km_dim(scores, 0), length = km_dim(scores, 1), classes = km_dim(scores, 2);
    bool is_shared = km_sizes_agree(km_dim(boxes, 2), 1);
    if (!km_shapes_agree(&boxes->shape, &KM_SHAPE(batch, length, is_shared ? 1 : classes, 4)))
        km_fn_refuse(f, "boxes", "four numbers for each score, or for each row of scores,");
    int per_class = km_fn_size(f, "max_output_size_per_class"),
        size = km_fn_size(f, "max_total_size");
    if (!per_class || !size)
        km_fn_refuse(f, size ? "max_output_size_per_class" : "max_total_size", "1 or more");
    if (km_fn_flag(f, "pad_per_class"))
        size = km_min(size, km_size_times(km_min(per_class, size), classes));

    boxes = km_move_axis(p, boxes, 2, 1);
    km_survivors kept = suppress(f, km_merge_axes(p, boxes, 0, 2),
                                 km_merge_axes(p, km_move_axis(p, scores, 2, 1), 0, 2), per_class);
    int width = km_dim(kept.scores, 1);
    km_shape joined = KM_SHAPE(batch, km_size_times(classes, width));
    scores = km_reshape(p, kept.scores, joined);
    km_value *best = km_ranked(p, scores, km_min(size, joined.dims[1]), true);
    scores = km_take_along(p, scores, best, 1);

    km_value *labels = km_with_number(p, KM_FLOOR_DIVIDE, best, km_max(width, 1));
    km_value *positions = km_take_along(p, km_reshape(p, kept.positions, joined), best, 1);
    if (!is_shared)
        positions = km_add(p, positions, km_with_number(p, KM_MULTIPLY, labels, length));
    boxes = km_batched_gather(p, km_merge_axes(p, boxes, 1, 3), positions,
                              (km_gathering){.axis = 1, .batch_axes = 1});
    if (km_fn_flag(f, "clip_boxes")) boxes = km_clamp(p, boxes, 0, 1);

    km_value *is_valid = is_kept(p, scores);
    km_value *results[] = {
        padded_to(p, km_or_zero(p, km_expand_dims(p, is_valid, -1), boxes), size),
        padded_to(p, km_or_zero(p, is_valid, scores), size),
        padded_to(p, km_or_zero(p, is_valid, km_cast(p, labels, KM_FLOAT32)), size),
        km_reduce(p, KM_SUM, is_valid, km_last_axis(is_valid), false),
    };
    return km_fn_return_named(f, "nmsed_boxes nmsed_scores nmsed_classes valid_detections",
                              results);
}

#define BOXES "boxes scores max_output_size iou_threshold=0.5 score_threshold"

static const km_function FUNCTIONS[] = {
    {"tf.image.non_max_suppression raw.NonMaxSuppression raw.NonMaxSuppressionV2 "
     "raw.NonMaxSuppressionV3",
     BOXES, non_max_suppression},
    {"tf.image.non_max_suppression_with_scores", BOXES " soft_nms_sigma", non_max_suppression,
     GIVES_SCORES},
    {"raw.NonMaxSuppressionV4", BOXES " pad_to_max_output_size", non_max_suppression, GIVES_COUNT},
    {"raw.NonMaxSuppressionV5", BOXES " soft_nms_sigma pad_to_max_output_size", non_max_suppression,
     GIVES_SCORES | GIVES_COUNT},
    {"tf.image.combined_non_max_suppression raw.CombinedNonMaxSuppression",
     "boxes scores max_output_size_per_class max_total_size iou_threshold=0.5 score_threshold "
     "pad_per_class clip_boxes=true",
     combined_suppression},
    {0},
};
const km_feature km_box_functions = {km_functions_role, FUNCTIONS};
