/* The named activations that have no kernel of their own. */
#include "keras/layers/full-layers.h"

#include <math.h>
#include <string.h>

static float hard_shrink(float x) { return fabsf(x) > 0.5F ? x : 0; }
static float soft_shrink(float x) { return fabsf(x) > 0.5F ? x - copysignf(0.5F, x) : 0; }
static float square_plus(float x) { return (x + sqrtf(x * x + 4)) / 2; }

static float sparse_plus(float x)
{
    if (x <= -1) return 0;
    return x < 1 ? (x + 1) * (x + 1) / 4 : x;
}

static void sift_down(float *heap, int count, int at)
{
    while (at < count / 2) {
        int child = 2 * at + 1;
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (!(heap[child] > heap[at])) return;
        float parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
        at = child;
    }
}

/* Keras adds up the running sums of the support, where the paper adds its values: follow Keras. */
static float sparsemax_threshold(float *heap, int count)
{
    for (int at = count / 2 - 1; at >= 0; at--) sift_down(heap, count, at);
    float running = 0;
    float total = 0;
    int support = 0;
    for (; count > 0; support++) {
        running += heap[0];
        if (!(heap[0] - (running - 1) / (float)(support + 1) > 0)) break;
        total += running;
        heap[0] = heap[--count];
        sift_down(heap, count, 0);
    }
    return (total - 1) / (float)support;
}

static void prepare_thresholds(km_program *p, km_step *step)
{
    (void)p;
    step->scratch_bytes = (size_t)km_dim(step->inputs[0], -1) * sizeof(float);
}

static void run_thresholds(km_step *step)
{
    const float *row = step->inputs[0]->data;
    float *out = step->outputs[0]->data;
    int width = km_dim(step->inputs[0], -1);
    for (int i = 0, rows = km_count(step->outputs[0]); i < rows; i++, row += width) {
        memcpy(step->scratch, row, (size_t)width * sizeof(float));
        out[i] = sparsemax_threshold(step->scratch, width);
    }
}

static km_value *sparsemax(km_program *p, km_value *x)
{
    static const km_op op = {"sparsemax", run_thresholds, prepare_thresholds, 0};
    km_shape shape = x->shape;
    shape.dims[km_axis(-1, shape.rank)] = 1;
    km_value *threshold = km_emit(p, &op, &x, 1, NULL, 0, KM_FLOAT32, shape);
    x = km_subtract(p, x, km_keeping_rows(threshold, shape.rank > 1));
    return km_clamp(p, x, 0, INFINITY);
}

static km_value *gated_linear(km_program *p, km_value *x)
{
    int size = km_dim(x, -1);
    if (size != KM_UNKNOWN && size % 2)
        km_fail(KM_BAD_CONFIG, "glu needs a last axis of even size, found %S", &x->shape);
    int half = km_size_over(size, 2);
    km_value *gate = km_unary(p, KM_SIGMOID, km_slice(p, x, -1, half, half, 1));
    return km_multiply(p, km_slice(p, x, -1, 0, half, 1), gate);
}

static km_value *log_softmax(km_program *p, km_value *x)
{
    x = km_subtract(p, x, km_reduce(p, KM_MAX, x, km_last_axis(x), true));
    km_value *sum = km_reduce(p, KM_SUM, km_unary(p, KM_EXP, x), km_last_axis(x), true);
    return km_subtract(p, x, km_unary(p, KM_LOG, sum));
}

km_value *km_rare_activation(km_call *call, const char *name, km_value *x)
{
    static const char names[] = "hard_shrink soft_shrink squareplus sparse_plus celu tanh_shrink "
                                "sparse_sigmoid log_sigmoid glu sparsemax log_softmax "
                                "log_softmax_v2";
    static float (*const scalar[])(float) = {hard_shrink, soft_shrink, square_plus, sparse_plus};
    enum { CELU = 4, TANH_SHRINK, SPARSE_SIGMOID, LOG_SIGMOID, GLU, SPARSEMAX };
    km_program *p = call->p;
    int index = km_word_index(names, name);
    if (index < 0)
        km_fail(KM_UNSUPPORTED, "unknown activation %q; supply it through customObjects", name);
    switch (index) {
    case CELU: return km_activate(p, x, (km_activation){KM_ELU, 1, 1});
    case TANH_SHRINK: return km_subtract(p, x, km_unary(p, KM_TANH, x));
    case SPARSE_SIGMOID: return km_activate(p, x, (km_activation){KM_HARD_SIGMOID, 0.5F, 0});
    case LOG_SIGMOID: return km_affine(p, km_unary(p, KM_SOFTPLUS, km_affine(p, x, -1, 0)), -1, 0);
    case GLU: return gated_linear(p, x);
    case SPARSEMAX: return sparsemax(p, x);
    default: return index < CELU ? km_apply(p, scalar[index], x) : log_softmax(p, x);
    }
}
