/* Normalizing, and the losses that models compute inside their graphs. */
#include "functions/function.h"

#include <math.h>

static km_value *l2_normalize(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST);
    return km_unit_length(f->p, x, km_fn_axes(f, "axis", km_rank(x)),
                          (float)km_fn_number(f, "epsilon"));
}

static km_value *normalize(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST);
    km_value *norm =
        km_vector_norm(f->p, x, km_fn_count(f, "order"), km_fn_axes(f, "axis", km_rank(x)), true);
    return km_divide(f->p, x, km_clamp(f->p, norm, (float)km_fn_number(f, "epsilon"), INFINITY));
}

static km_value *clip_by_norm(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, KM_FIRST), *limit = km_fn_floats(f, "clip_norm");
    km_value *norm = km_vector_norm(p, x, 2, km_fn_axes(f, "axes", km_rank(x)), true);
    return km_divide(p, km_multiply(p, x, limit), km_binary(p, KM_MAXIMUM, norm, limit));
}

/* That parameter, which has the sizes of `axes`, shaped to broadcast against `x`; or NULL. */
static km_value *aligned(km_fn *f, const char *name, const km_value *x, unsigned axes)
{
    if (!km_fn_given(f, name)) return NULL;
    km_value *parameter = km_fn_floats(f, name);
    bool broadcasts = !axes || km_rank(parameter) == km_rank(x) || km_count(parameter) == 1;
    return broadcasts ? parameter : km_along_axes(f->p, parameter, x, axes);
}

static float epsilon_of(km_fn *f) { return (float)km_fn_number(f, "epsilon"); }

static km_value *batch_normalization(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST);
    unsigned axes = km_fn_given(f, "axis") ? km_fn_axes(f, "axis", km_rank(x)) : 0;
    km_value *mean = aligned(f, "mean", x, axes), *variance = aligned(f, "variance", x, axes);
    if (!mean || !variance) km_fn_refuse(f, mean ? "variance" : "mean", "a tensor");
    return km_batch_normalize(f->p, x, mean, km_inverse_deviation(f->p, variance, epsilon_of(f)),
                              aligned(f, "scale", x, axes), aligned(f, "offset", x, axes));
}

static bool is_filled_with(km_value *x, float number)
{
    const km_step *step = km_viewed(x)->producer;
    if (step && step->primitive == KM_BROADCAST) x = step->inputs[0];
    bool is_filled = x->is_constant && x->dtype == KM_FLOAT32;
    for (int i = 0; is_filled && i < km_count(x); i++) is_filled = ((float *)x->data)[i] == number;
    return is_filled;
}

/* Keras 2 makes a layer norm of this op, with one sample whose channels are the rows. */
static km_value *normalize_by_batch(km_fn *f, km_value *x, unsigned channels)
{
    km_program *p = f->p;
    km_value *scale = aligned(f, "scale", x, channels), *offset = aligned(f, "offset", x, channels);
    if (!scale || !offset) km_fn_refuse(f, scale ? "offset" : "scale", "a tensor");
    unsigned lone_sample = km_dim(x, 0) == 1;
    x = km_standardize(p, x, km_all_axes(x) & ~channels & ~lone_sample, epsilon_of(f), NULL);
    if (!is_filled_with(scale, 1)) x = km_multiply(p, x, scale);
    return is_filled_with(offset, 0) ? x : km_add(p, x, offset);
}

static km_value *moving_average(km_fn *f, const char *name, km_value *latest)
{
    float share = (float)km_fn_number(f, "exponential_avg_factor");
    if (share == 1) return latest;
    return km_add(f->p, km_affine(f->p, km_fn_floats(f, name), 1 - share, 0),
                  km_affine(f->p, latest, share, 0));
}

/* The variant is how many results it has. The last ones are for its gradient. */
static km_value *fused_batch_norm(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, KM_FIRST), *results[6] = {[5] = km_scalar(p, 0)};
    km_fn_need_rank(f, x, 4, 5);
    int axis = km_fn_is_channels_first(f, "data_format") ? 1 : km_rank(x) - 1;
    if (km_fn_flag(f, "is_training")) {
        km_moments moments = km_moments_of(p, x, km_all_axes(x) & ~(1U << axis), NULL);
        int samples = km_count(x) / km_max(km_dim(x, axis), 1);
        float unbiasing = (float)samples / (float)km_max(samples - 1, 1);
        results[0] = normalize_by_batch(f, x, 1U << axis);
        results[3] = km_flattened(p, moments.mean);
        results[4] = km_flattened(p, moments.variance);
        results[1] = moving_average(f, "mean", results[3]);
        results[2] = moving_average(f, "variance", km_affine(p, results[4], unbiasing, 0));
    } else {
        km_fn_set(f, "axis", km_integer_arg(axis));
        results[0] = batch_normalization(f);
        results[1] = results[3] = km_fn_floats(f, "mean");
        results[2] = results[4] = km_fn_floats(f, "variance");
    }
    return km_fn_return(f, results, f->variant);
}

static km_value *global_normalization(km_fn *f)
{
    if (!km_fn_flag(f, "scale_after_normalization")) km_fn_set(f, "scale", (km_arg){0});
    return batch_normalization(f);
}

static km_value *layer_normalization(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, KM_FIRST);
    unsigned axes = km_fn_axes(f, "axis", km_rank(x));
    bool centres = !km_fn_flag(f, "rms_scaling");
    x = centres ? km_standardize(p, x, axes, epsilon_of(f), NULL)
                : km_unit_variance(p, x, axes, epsilon_of(f));
    if (km_fn_given(f, "gamma")) x = km_multiply(p, x, aligned(f, "gamma", x, axes));
    return centres && km_fn_given(f, "beta") ? km_add(p, x, aligned(f, "beta", x, axes)) : x;
}

static km_value *rms_normalization(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST);
    x = km_rms_normalize(f->p, x, km_fn_axes(f, "axis", km_rank(x)), epsilon_of(f));
    return km_fn_given(f, "scale") ? km_multiply(f->p, x, km_fn_floats(f, "scale")) : x;
}

static km_value *standardize_images(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, KM_FIRST);
    int first = km_axis(-3, km_rank(x)), pixels = km_shape_product(&x->shape, first, first + 3);
    km_moments moments = km_moments_of(p, x, 7U << first, NULL);
    km_value *deviation = km_unary(p, KM_SQRT, moments.variance);
    deviation = km_clamp(p, deviation, 1 / sqrtf((float)km_max(pixels, 1)), INFINITY);
    return km_divide(p, km_subtract(p, x, moments.mean), deviation);
}

static km_value *local_response(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, KM_FIRST);
    int radius = km_size(km_fn_integer(f, "depth_radius")), last = km_axis(-1, km_rank(x));
    km_value *squares = km_pad_axis(p, km_multiply(p, x, x), last, radius, radius, 0);
    squares = km_windows(p, squares, last, km_size(2 * (int64_t)radius + 1), 1, 1);
    km_value *total = km_reduce(p, KM_SUM, squares, 2U << last, false);
    total = km_affine(p, total, (float)km_fn_number(f, "alpha"), (float)km_fn_number(f, "bias"));
    return km_divide(p, x, km_raise(p, total, km_fn_number(f, "beta")));
}

/* ---- Losses, which take the target and then the output ---- */

static km_value *clipped_log(km_program *p, km_value *probability)
{
    const float epsilon = 1e-7F;
    return km_unary(p, KM_LOG, km_clamp(p, probability, epsilon, 1 - epsilon));
}

/* What a softmax or a sigmoid turned into `x`, or NULL. */
static km_value *logits_behind(const km_value *x)
{
    const km_step *step = x->producer;
    if (step && step->primitive == KM_ELEMENTWISE) {
        const km_expression *expression = step->attributes;
        return expression->terms[0].op == KM_SIGMOID ? step->inputs[0] : NULL;
    }
    if (step && step->primitive == KM_SOFTMAX) return step->inputs[0];
    if (!step || step->primitive != KM_TRANSPOSE) return NULL;
    /* A softmax along an earlier axis lies between two transposes. */
    step = step->inputs[0]->producer;
    step = step && step->primitive == KM_SOFTMAX ? step->inputs[0]->producer : NULL;
    bool moves_back = step && step->primitive == KM_TRANSPOSE &&
                      km_shapes_equal(&step->inputs[0]->shape, &x->shape);
    return moves_back ? step->inputs[0] : NULL;
}

/* Keras's losses go back to the logits where they can, whatever `from_logits` says. */
static void prefer_logits(km_fn *f, bool is_binary)
{
    const km_value *x = km_fn_floats(f, KM_SECOND);
    km_value *logits = logits_behind(x);
    if (!logits || f->library == KM_TENSORFLOW) return;
    /* Logits that were not remembered are found only behind the function that suits the loss. */
    const km_origin *origin = x->producer->origin;
    bool is_remembered = km_version_has(f->caller->dialect, KM_FUNCTIONS_REMEMBER_LOGITS) ||
                         (origin && !km_ends_with(origin->class_name, "Lambda"));
    if (!is_remembered && is_binary != (x->producer->primitive == KM_ELEMENTWISE)) return;
    km_fn_set(f, KM_SECOND, km_tensor_arg(logits));
    km_fn_set(f, "from_logits", km_bool_arg(true));
}

static km_value *binary_crossentropy(km_fn *f)
{
    km_program *p = f->p;
    prefer_logits(f, true);
    km_value *target = km_fn_floats(f, KM_FIRST), *x = km_fn_floats(f, KM_SECOND);
    if (km_fn_flag(f, "from_logits"))
        return km_subtract(p, km_unary(p, KM_SOFTPLUS, x), km_multiply(p, x, target));
    /* Keras 2 adds its epsilon again after clipping. */
    bool adds_epsilon = km_version_has(f->caller->dialect, KM_CROSSENTROPY_ADDS_EPSILON);
    float extra = f->library == KM_BACKEND && adds_epsilon ? 1e-7F : 0;
    x = km_clamp(p, x, 1e-7F, 1 - 1e-7F);
    km_value *yes = km_multiply(p, target, km_unary(p, KM_LOG, km_affine(p, x, 1, extra)));
    km_value *miss = km_unary(p, KM_LOG, km_affine(p, km_affine(p, x, -1, 1), 1, extra));
    return km_subtract(p, km_multiply(p, km_affine(p, target, 1, -1), miss), yes);
}

static km_value *against_target(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, KM_SECOND);
    unsigned axes = km_fn_axes(f, "axis", km_rank(x));
    x = km_fn_flag(f, "from_logits")
            ? km_log_softmax(p, x, axes)
            : clipped_log(p, km_divide(p, x, km_reduce(p, KM_SUM, x, axes, true)));
    return km_affine(
        p, km_reduce(p, KM_SUM, km_multiply(p, km_fn_floats(f, KM_FIRST), x), axes, false), -1, 0);
}

static km_value *categorical_crossentropy(km_fn *f)
{
    prefer_logits(f, false);
    return against_target(f);
}

static km_value *sparse_crossentropy(km_fn *f)
{
    prefer_logits(f, false);
    km_value *labels = km_fn_indices(f, KM_FIRST), *x = km_fn_floats(f, KM_SECOND);
    if (km_rank(labels) == km_rank(x)) labels = km_squeeze(f->p, labels, -1);
    km_value *classes = km_iota(f->p, km_dim(x, -1));
    labels = km_gather(f->p, classes, labels, 0, false); /* checks their range */
    km_fn_set(f, KM_FIRST,
              km_tensor_arg(km_binary(f->p, KM_EQUAL, km_expand_dims(f->p, labels, -1), classes)));
    if (!km_fn_flag(f, "from_logits")) km_fn_set(f, KM_SECOND, km_tensor_arg(clipped_log(f->p, x)));
    km_fn_set(f, "from_logits", km_bool_arg(true));
    return against_target(f);
}

/* The graph ops also give the gradient. */
static km_value *crossentropy_and_gradient(km_fn *f)
{
    km_arg logits = *km_fn_arg(f, KM_FIRST);
    km_fn_set(f, KM_FIRST, *km_fn_arg(f, KM_SECOND));
    km_fn_set(f, KM_SECOND, logits);
    km_value *loss = f->variant ? sparse_crossentropy(f) : against_target(f);
    km_value *x = km_fn_floats(f, KM_SECOND), *shares = km_softmax(f->p, x, km_last_axis(x));
    return km_fn_return_pair(f, loss, km_subtract(f->p, shares, km_fn_floats(f, KM_FIRST)));
}

#define FUSED "x scale offset mean variance "
#define RAW_FUSED FUSED "epsilon=1e-4 exponential_avg_factor=1 data_format is_training=true ~U"
#define RAW_LOSS "features labels #from_logits=true #axis=-1"

static const km_function FUNCTIONS[] = {
    {"tf.l2_normalize K.l2_normalize", "x axis|dim epsilon=1e-12", l2_normalize},
    {"ops.normalize", "x axis=-1 order=2 epsilon?1e-7", normalize},
    {"tf.clip_by_norm", "t clip_norm axes", clip_by_norm},
    {"ops.batch_normalization", "x mean variance axis offset scale epsilon=1e-3",
     batch_normalization},
    {"tf.batch_normalization", "x mean variance offset scale variance_epsilon|epsilon",
     batch_normalization},
    {"K.batch_normalization", "x mean var|variance beta|offset gamma|scale axis=-1 epsilon=1e-3",
     batch_normalization},
    {"v1.fused_batch_norm",
     FUSED "epsilon=1e-3 data_format is_training=true ~name exponential_avg_factor=1",
     fused_batch_norm, 3},
    {"raw.FusedBatchNorm raw.FusedBatchNormV2", RAW_FUSED, fused_batch_norm, 5},
    {"raw.FusedBatchNormV3", RAW_FUSED, fused_batch_norm, 6},
    {"raw.BatchNormWithGlobalNormalization",
     "t m|mean v|variance beta|offset gamma|scale variance_epsilon|epsilon "
     "scale_after_normalization",
     global_normalization},
    {"ops.layer_normalization", "x gamma beta axis=-1 epsilon?1e-7 rms_scaling",
     layer_normalization},
    {"ops.rms_normalization", "x scale axis=-1 epsilon?1e-7", rms_normalization},
    {"tf.image.per_image_standardization", "image", standardize_images},
    {"tf.local_response_normalization tf.lrn raw.LRN",
     "input depth_radius=5 bias=1 alpha=1 beta=0.5", local_response},
    {"ops.binary_crossentropy K.binary_crossentropy", "target output from_logits",
     binary_crossentropy},
    {"tf.sigmoid_cross_entropy_with_logits", "labels logits #from_logits=true",
     binary_crossentropy},
    {"ops.categorical_crossentropy K.categorical_crossentropy", "target output from_logits axis=-1",
     categorical_crossentropy},
    {"tf.softmax_cross_entropy_with_logits", "labels logits #from_logits=true axis|dim?-1",
     categorical_crossentropy},
    {"ops.sparse_categorical_crossentropy K.sparse_categorical_crossentropy",
     "target output from_logits !axis=-1 #axis=-1", sparse_crossentropy},
    {"tf.sparse_softmax_cross_entropy_with_logits", "labels logits #from_logits=true #axis=-1",
     sparse_crossentropy},
    {"raw.SoftmaxCrossEntropyWithLogits", RAW_LOSS, crossentropy_and_gradient},
    {"raw.SparseSoftmaxCrossEntropyWithLogits", RAW_LOSS, crossentropy_and_gradient, true},
    {0},
};
const km_feature km_normalization_functions = {km_functions_role, FUNCTIONS};
