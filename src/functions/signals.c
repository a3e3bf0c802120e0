/* Signal processing. keras.ops has a complex tensor as a pair of real ones; TensorFlow as one. */
#include "functions/function.h"
#include "tensor/fourier.h"

#include <math.h>
#include <string.h>

/* ---- Complex tensors ---- */

static void run_reinterpret(km_step *step)
{
    const km_value *x = step->inputs[0];
    memmove(step->outputs[0]->data, x->data, km_tensor_bytes(x->dtype, &x->shape));
}

static km_value *reinterpreted(km_program *p, km_value *x, km_dtype dtype, km_shape shape)
{
    static const km_op op = {"reinterpret", run_reinterpret, NULL, KM_OP_VIEW};
    return km_keeping_rows(km_emit(p, &op, &x, 1, NULL, 0, dtype, shape), true);
}

km_value *km_complex_part(km_program *p, km_value *x, int part)
{
    if (x->dtype != KM_COMPLEX64) return part ? km_fill(p, x->dtype, x->shape, 0) : x;
    km_shape shape = x->shape;
    km_shape_append(&shape, 2);
    return km_squeeze(p, km_slice(p, reinterpreted(p, x, KM_FLOAT32, shape), -1, part, 1, 1), -1);
}

static km_spectrum read_spectrum(km_fn *f)
{
    if (f->library == KM_KERAS_OPS && f->slots[0].kind == KM_ARG_LIST) {
        int count = 0;
        km_value **parts = km_fn_tensors(f, 0, &count);
        if (count != 2) km_fn_refuse(f, 0, "a real and an imaginary part");
        return (km_spectrum){parts[0], parts[1]};
    }
    km_value *x = km_fn_tensor(f, 0);
    return (km_spectrum){km_complex_part(f->p, x, 0), km_complex_part(f->p, x, 1)};
}

static km_value *return_spectrum(km_fn *f, km_spectrum x)
{
    if (f->library == KM_KERAS_OPS) return km_fn_return_pair(f, x.real, x.imaginary);
    km_value *pairs = km_stack(f->p, (km_value *[]){x.real, x.imaginary}, 2, -1);
    return reinterpreted(f->p, pairs, KM_COMPLEX64, x.real->shape);
}

static km_value *complex_from_parts(km_fn *f)
{
    km_value *real = km_fn_floats(f, 0), *imaginary = km_fn_floats(f, 1);
    km_shape shape = km_broadcast_shapes(&real->shape, &imaginary->shape);
    return return_spectrum(
        f, (km_spectrum){km_broadcast(f->p, real, shape), km_broadcast(f->p, imaginary, shape)});
}

static km_value *part(km_fn *f) { return km_complex_part(f->p, km_fn_tensor(f, 0), f->variant); }

static km_value *angle(km_fn *f)
{
    km_spectrum x = read_spectrum(f);
    return km_apply_pair(f->p, atan2f, km_cast(f->p, x.imaginary, KM_FLOAT32),
                         km_cast(f->p, x.real, KM_FLOAT32));
}

/* ---- Transforms ---- */

enum { INVERSE = 1, TWO_AXES = 2 };

static km_spectrum transposed(km_program *p, km_spectrum x)
{
    return (km_spectrum){km_move_axis(p, x.real, -1, -2), km_move_axis(p, x.imaginary, -1, -2)};
}

static km_value *fft(km_fn *f)
{
    km_spectrum x = km_fft(f->p, read_spectrum(f), f->variant & INVERSE);
    if (f->variant & TWO_AXES)
        x = transposed(f->p, km_fft(f->p, transposed(f->p, x), f->variant & INVERSE));
    return return_spectrum(f, x);
}

static km_value *rfft(km_fn *f)
{
    km_value *x = km_fn_floats(f, 0);
    return return_spectrum(f,
                           km_rfft(f->p, x, km_fn_given(f, 1) ? km_fn_size(f, 1) : km_dim(x, -1)));
}

static km_value *irfft(km_fn *f)
{
    km_spectrum x = read_spectrum(f);
    int length = km_fn_given(f, 1) ? km_fn_size(f, 1)
                                   : km_size_times(km_size_plus(km_dim(x.real, -1), -1), 2);
    return km_irfft(f->p, x, length);
}

/* ---- Frames ---- */

enum { SIGNAL, LENGTH, STEP, PADS_END, PAD_VALUE, AXIS, FFT_LENGTH, WINDOW, CENTER };

static km_value *frames(km_fn *f)
{
    km_value *x = km_fn_numeric(f, SIGNAL);
    int axis = km_fn_given(f, AXIS) ? km_fn_integer(f, AXIS) : -1, size = km_dim(x, axis);
    int length = km_fn_count(f, LENGTH), step = km_fn_count(f, STEP);
    if (km_fn_flag(f, PADS_END) && size > 0) {
        int missing = km_max(length - ((size - 1) % step + 1), 0);
        x = km_pad_axis(f->p, x, axis, 0, missing, km_fn_number(f, PAD_VALUE));
    }
    return km_sliding(f->p, x, axis, length, step, 1);
}

/* TensorFlow's windows are functions, which a config holds by name. */
static km_value *read_window(km_fn *f)
{
    if (!km_fn_given(f, WINDOW)) return NULL;
    const km_arg *name = &f->slots[WINDOW];
    if (name->kind == KM_ARG_DICT && km_arg_item(name, "config"))
        name = km_arg_item(name, "config");
    if (name->kind != KM_ARG_STRING) return km_fn_floats(f, WINDOW);
    int kind = km_word_index("hann_window hamming_window", name->text);
    return km_taper(f->p,
                    kind < 0 ? name->text
                    : kind   ? "hamming"
                             : "hann",
                    km_fn_count(f, LENGTH), true);
}

static km_value *tensorflow_stft(km_fn *f)
{
    km_value *x = frames(f), *window = read_window(f);
    int64_t length = 1;
    while (length < km_fn_count(f, LENGTH)) length *= 2;
    if (km_fn_given(f, FFT_LENGTH)) length = km_fn_count(f, FFT_LENGTH);
    return return_spectrum(
        f, km_rfft(f->p, window ? km_multiply(f->p, x, window) : x, km_size(length)));
}

static km_value *keras_stft(km_fn *f)
{
    km_value *x = km_fn_floats(f, SIGNAL), *window = read_window(f);
    return return_spectrum(f, km_stft(f->p, x, km_fn_count(f, LENGTH), km_fn_count(f, STEP),
                                      km_fn_count(f, FFT_LENGTH), window, km_fn_flag(f, CENTER)));
}

static km_value *taper(km_fn *f)
{
    return km_taper(f->p, km_fn_text(f, 2), km_fn_count(f, 0), km_fn_flag(f, 1));
}

/* ---- The mel scale ---- */

static double to_mel(double hertz) { return 1127 * log1p(hertz / 700); }

static km_value *mel_weights(km_fn *f)
{
    int bands = km_fn_count(f, 0), bins = km_fn_count(f, 1);
    double nyquist = km_fn_number(f, 2) / 2, lowest = to_mel(km_fn_number(f, 3));
    double spacing = (to_mel(km_fn_number(f, 4)) - lowest) / (bands + 1.0);
    km_value *weights = km_blank_constant(f->p, KM_FLOAT32, KM_SHAPE(bins, bands));
    float *next = weights->data;
    for (int bin = 0; bin < bins; bin++) {
        double place = bin ? (to_mel(nyquist * bin / (bins - 1)) - lowest) / spacing : -1;
        for (int band = 0; band < bands; band++)
            *next++ = (float)fmax(0, 1 - fabs(place - band - 1));
    }
    return weights;
}

/* A type II cosine transform, scaled as HTK scales it. */
static km_value *cepstrum(km_fn *f)
{
    km_value *x = km_fn_floats(f, 0);
    int bands = km_dim(x, -1);
    if (bands == KM_UNKNOWN) return x;
    km_value *basis = km_blank_constant(f->p, KM_FLOAT32, KM_SHAPE(bands, bands));
    float *next = basis->data;
    for (int band = 0; band < bands; band++)
        for (int k = 0; k < bands; k++)
            *next++ = (float)(sqrt(2.0 / bands) * cos(acos(-1) * k * (band + 0.5) / bands));
    return km_matmul(f->p, x, basis);
}

const km_function km_signal_functions[] = {
    {"tf.complex raw.Complex", "real imag", complex_from_parts},
    {"ops.real tf.real raw.Real", "x|input", part, 0},
    {"ops.imag tf.imag raw.Imag", "x|input", part, 1},
    {"ops.angle tf.angle raw.Angle", "x|input", angle},
    {"ops.fft tf.signal.fft raw.FFT", "x|input", fft, 0},
    {"tf.signal.ifft raw.IFFT", "input", fft, INVERSE},
    {"ops.fft2 tf.signal.fft2d raw.FFT2D", "x|input", fft, TWO_AXES},
    {"ops.ifft2 tf.signal.ifft2d raw.IFFT2D", "x|input", fft, TWO_AXES | INVERSE},
    {"ops.rfft tf.signal.rfft raw.RFFT", "x|input_tensor fft_length", rfft},
    {"ops.irfft tf.signal.irfft raw.IRFFT", "x|input_tensor fft_length", irfft},
    {"ops.extract_sequences", "x sequence_length sequence_stride", frames},
    {"tf.signal.frame", "signal frame_length frame_step pad_end pad_value=0 axis", frames},
    {"ops.stft", "x sequence_length sequence_stride fft_length@6 window=hann center=true",
     keras_stft},
    {"tf.signal.stft", "signals frame_length frame_step fft_length@6 window_fn=hann pad_end@3 =0",
     tensorflow_stft},
    {"tf.signal.hann_window", "window_length periodic=true ~dtype =hann", taper},
    {"tf.signal.hamming_window", "window_length periodic=true ~dtype =hamming", taper},
    {"tf.signal.linear_to_mel_weight_matrix",
     "num_mel_bins=20 num_spectrogram_bins=129 sample_rate=8000 lower_edge_hertz=125 "
     "upper_edge_hertz=3800 ~dtype",
     mel_weights},
    {"tf.signal.mfccs_from_log_mel_spectrograms", "log_mel_spectrograms", cepstrum},
    {0}};
