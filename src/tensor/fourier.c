/*
 * A radix-2 transform in doubles, so that quiet bins beside loud ones keep their digits. Any other
 * length becomes a convolution at a power of two (Bluestein's method).
 */
#include "tensor/fourier.h"

#include "functions/function.h"

#include <math.h>
#include <string.h>

#define PI 3.14159265358979323846

enum { MAX_LENGTH = 1 << 24 };

typedef struct {
    double *real, *imaginary;
} signal;

typedef enum { FORWARD, INVERSE, INVERSE_TO_REAL } direction;

typedef struct {
    direction way;
    int length, padded;
    signal twiddles;      /* those of the stage that joins runs of n start at n */
    signal chirp, filter; /* only when `padded` is not `length` */
} transform;

static signal new_signal(km_arena *arena, int count)
{
    return (signal){KM_ARRAY(arena, double, count), KM_ARRAY(arena, double, count)};
}

static void reverse_bits(signal x, int count)
{
    for (int i = 1, j = 0; i < count; i++) {
        int bit = count / 2;
        for (; j & bit; bit /= 2) j ^= bit;
        j |= bit;
        if (i >= j) continue;
        double real = x.real[i], imaginary = x.imaginary[i];
        x.real[i] = x.real[j];
        x.imaginary[i] = x.imaginary[j];
        x.real[j] = real;
        x.imaginary[j] = imaginary;
    }
}

static void radix_2(const transform *plan, signal x)
{
    reverse_bits(x, plan->padded);
    for (int half = 1; half < plan->padded; half *= 2) {
        const double *cosine = plan->twiddles.real + half, *sine = plan->twiddles.imaginary + half;
        for (int start = 0; start < plan->padded; start += 2 * half) {
            double *restrict low_real = x.real + start, *restrict low_imaginary =
                                                            x.imaginary + start;
            double *restrict high_real = low_real + half, *restrict high_imaginary =
                                                              low_imaginary + half;
            for (int i = 0; i < half; i++) {
                double real = high_real[i] * cosine[i] - high_imaginary[i] * sine[i];
                double imaginary = high_real[i] * sine[i] + high_imaginary[i] * cosine[i];
                high_real[i] = low_real[i] - real;
                high_imaginary[i] = low_imaginary[i] - imaginary;
                low_real[i] += real;
                low_imaginary[i] += imaginary;
            }
        }
    }
}

/* Exchanging the parts before and after a transform inverts it, but for the scale. */
static signal exchanged(signal x) { return (signal){x.imaginary, x.real}; }

static void multiply(signal x, signal by, int count)
{
    for (int i = 0; i < count; i++) {
        double real = x.real[i] * by.real[i] - x.imaginary[i] * by.imaginary[i];
        x.imaginary[i] = x.real[i] * by.imaginary[i] + x.imaginary[i] * by.real[i];
        x.real[i] = real;
    }
}

static void forward(const transform *plan, signal x)
{
    bool is_direct = plan->padded == plan->length;
    if (!is_direct) multiply(x, plan->chirp, plan->length);
    radix_2(plan, x);
    if (is_direct) return;
    multiply(x, plan->filter, plan->padded);
    radix_2(plan, exchanged(x));
    multiply(x, plan->chirp, plan->length);
}

static void prepare_chirp(km_arena *arena, transform *plan)
{
    plan->chirp = new_signal(arena, plan->length);
    plan->filter = new_signal(arena, plan->padded);
    for (int64_t i = 0; i < plan->length; i++) {
        double angle = PI * (double)(i * i % (2 * (int64_t)plan->length)) / plan->length;
        int64_t mirror = (plan->padded - i) % plan->padded;
        plan->chirp.real[i] = cos(angle);
        plan->chirp.imaginary[i] = -sin(angle);
        plan->filter.real[i] = plan->filter.real[mirror] = cos(angle) / plan->padded;
        plan->filter.imaginary[i] = plan->filter.imaginary[mirror] = sin(angle) / plan->padded;
    }
    radix_2(plan, plan->filter);
}

static void prepare_transform(km_program *p, km_step *step)
{
    transform *plan = step->options;
    plan->padded = 1;
    while (plan->padded < plan->length) plan->padded *= 2;
    if (plan->padded != plan->length) plan->padded *= 2;
    plan->twiddles = new_signal(p->arena, plan->padded);
    for (int half = 1; half < plan->padded; half *= 2) {
        for (int i = 0; i < half; i++) {
            plan->twiddles.real[half + i] = cos(PI * i / half);
            plan->twiddles.imaginary[half + i] = -sin(PI * i / half);
        }
    }
    if (plan->padded != plan->length) prepare_chirp(p->arena, plan);
    step->scratch_bytes = 2 * sizeof(double) * plan->padded;
}

/* `sign` is how the half that a real signal's spectrum leaves out mirrors the half that is given.
 */
static void load_row(const transform *plan, const km_value *from, size_t row, double *to, int sign)
{
    memset(to, 0, plan->padded * sizeof(double));
    if (!from) return;
    bool is_half = plan->way == INVERSE_TO_REAL;
    const float *entries = (const float *)from->data + row * km_dim(from, -1);
    int count = km_min(km_dim(from, -1), is_half ? plan->length / 2 + 1 : plan->length);
    for (int i = 0; i < count; i++) to[i] = entries[i];
    for (int i = 1; is_half && i < count; i++) to[plan->length - i] = sign * to[i];
}

static void run_transform(km_step *step)
{
    const transform *plan = step->options;
    signal x = {step->scratch, (double *)step->scratch + plan->padded};
    size_t width = km_dim(step->outputs[0], -1), rows = km_count(step->outputs[0]) / width;
    double scale = plan->way == FORWARD ? 1 : 1.0 / plan->length;
    for (size_t row = 0; row < rows; row++) {
        load_row(plan, step->inputs[0], row, x.real, 1);
        load_row(plan, step->inputs[1], row, x.imaginary, -1);
        forward(plan, plan->way == FORWARD ? x : exchanged(x));
        for (int part = 0; part < step->output_count; part++) {
            float *out = (float *)step->outputs[part]->data + row * width;
            const double *in = part ? x.imaginary : x.real;
            for (size_t i = 0; i < width; i++) out[i] = (float)(in[i] * scale);
        }
    }
}

static km_spectrum transformed(km_program *p, direction way, km_spectrum x, int length, int width)
{
    static const km_op op = {"fft", run_transform, prepare_transform, 0};
    if (length == 0 || length > MAX_LENGTH || (length < 0 && !p->is_symbolic))
        km_fail(KM_BAD_CONFIG, "a Fourier transform needs a length of 1 to %d, not %d", MAX_LENGTH,
                length);
    if (x.imaginary && !km_shapes_agree(&x.real->shape, &x.imaginary->shape))
        km_fail(KM_BAD_CONFIG, "the real and imaginary parts have shapes %S and %S", &x.real->shape,
                &x.imaginary->shape);
    km_shape shape = x.real->shape;
    shape.dims[km_axis(-1, shape.rank)] = width;
    transform plan;
    memset(&plan, 0, sizeof plan);
    plan.way = way;
    plan.length = length;
    km_value *inputs[] = {km_cast(p, x.real, KM_FLOAT32),
                          x.imaginary ? km_cast(p, x.imaginary, KM_FLOAT32) : NULL};
    km_step *step = km_step_begin(p, &op, inputs, 2, &plan, sizeof plan);
    km_spectrum result = {km_step_output(step, KM_FLOAT32, shape), NULL};
    if (way != INVERSE_TO_REAL) result.imaginary = km_step_output(step, KM_FLOAT32, shape);
    step->keeps_rows = shape.rank > 1;
    km_step_end(step);
    return result;
}

km_spectrum km_rfft(km_program *p, km_value *x, int length)
{
    return transformed(p, FORWARD, (km_spectrum){x, NULL}, length,
                       km_size_plus(km_size_over(length, 2), 1));
}

km_value *km_irfft(km_program *p, km_spectrum x, int length)
{
    return transformed(p, INVERSE_TO_REAL, x, length, length).real;
}

km_spectrum km_fft(km_program *p, km_spectrum x, bool inverse)
{
    int length = km_dim(x.real, -1);
    return transformed(p, inverse ? INVERSE : FORWARD, x, length, length);
}

km_value *km_frames(km_program *p, km_value *x, int length, int step)
{
    return km_sliding(p, x, -1, length, step, 1);
}

km_value *km_taper(km_program *p, const char *name, int length, bool periodic)
{
    int kind = km_word_index("hann hamming", name);
    if (kind < 0)
        km_fail(KM_UNSUPPORTED, "the window %q is not supported; use hann or hamming", name);
    if (length > MAX_LENGTH)
        km_fail(KM_LIMIT, "a window of %d is past the limit of %d", length, MAX_LENGTH);
    double middle = kind ? 0.54 : 0.5;
    /* TensorFlow makes a window periodic only when its length is even. */
    int period = km_size(length) - !(periodic && length % 2 == 0);
    km_value *window = km_blank_constant(p, KM_FLOAT32, KM_SHAPE(length));
    for (int i = 0; i < length; i++)
        ((float *)window->data)[i] =
            period ? (float)(middle - (1 - middle) * cos(2 * PI * i / period)) : 1;
    return window;
}

km_spectrum km_stft(km_program *p, km_value *x, int length, int step, int fft_length,
                    km_value *window, bool center)
{
    if (length < 1 || fft_length < length)
        km_fail(KM_BAD_CONFIG, "fft_length is %d, and must be at least the window's length, %d",
                fft_length, length);
    if (center) x = km_mirror_axis(p, x, -1, fft_length / 2, fft_length / 2, 1);
    x = km_frames(p, x, fft_length, step);
    int spare = fft_length - length;
    if (window) x = km_multiply(p, x, km_pad_axis(p, window, -1, spare / 2, spare - spare / 2, 0));
    return km_rfft(p, x, fft_length);
}
