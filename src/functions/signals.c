/* Signal processing. keras.ops has a complex tensor as a pair of real ones; TensorFlow as one. */
#include "functions/function.h"
#include "tensor/complex.h"
#include "tensor/fourier.h"

#include <math.h>

/* ---- Complex tensors ---- */

static km_spectrum read_spectrum(km_fn *f)
{
    if (f->library == KM_KERAS_OPS && km_fn_arg(f, KM_FIRST)->kind == KM_ARG_LIST) {
        int count = 0;
        km_value **parts = km_fn_tensors(f, KM_FIRST, &count);
        if (count != 2) km_fn_refuse(f, KM_FIRST, "a real and an imaginary part");
        return (km_spectrum){parts[0], parts[1]};
    }
    return km_complex_parts(f->p, km_fn_tensor(f, KM_FIRST));
}

static km_value *return_spectrum(km_fn *f, km_spectrum x)
{
    if (f->library == KM_KERAS_OPS) return km_fn_return_pair(f, x.real, x.imaginary);
    return km_complex(f->p, x.real, x.imaginary);
}

static km_value *complex_from_parts(km_fn *f)
{
    km_value *real = km_fn_floats(f, KM_FIRST);
    return km_complex(f->p, real, km_fn_floats(f, KM_SECOND));
}

static km_value *conjugate(km_fn *f) { return km_conjugate(f->p, km_fn_tensor(f, KM_FIRST)); }

static km_value *part(km_fn *f)
{
    f->result = *km_fn_arg(f, KM_FIRST); /* a real tensor is its own real part, mask and all */
    if (!f->variant && f->result.mask && f->result.value->dtype == KM_FLOAT32) return NULL;
    return km_complex_part(f->p, km_fn_tensor(f, KM_FIRST), f->variant);
}

static km_value *angle(km_fn *f)
{
    km_spectrum x = read_spectrum(f);
    return km_binary(f->p, KM_ATAN2, x.imaginary, x.real);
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
    km_value *x = km_fn_floats(f, KM_FIRST);
    return return_spectrum(
        f, km_rfft(f->p, x,
                   km_fn_given(f, "fft_length") ? km_fn_size(f, "fft_length") : km_dim(x, -1)));
}

static km_value *irfft(km_fn *f)
{
    km_spectrum x = read_spectrum(f);
    int length = km_fn_given(f, "fft_length")
                     ? km_fn_size(f, "fft_length")
                     : km_size_times(km_size_plus(km_dim(x.real, -1), -1), 2);
    return km_irfft(f->p, x, length);
}

/* By default, the height of `x` and `width`. */
static km_shape read_lengths(km_fn *f, const km_value *x, int width)
{
    km_shape lengths = km_fn_given(f, "fft_length") ? km_fn_shape(f, "fft_length")
                                                    : KM_SHAPE(km_dim(x, -2), width);
    if (lengths.rank != 2) km_fn_refuse(f, "fft_length", "two lengths");
    return lengths;
}

static km_spectrum along_columns(km_program *p, km_spectrum x, km_transform transform, int length)
{
    km_transforming how = {transform, length};
    return transposed(p, km_fourier(p, transposed(p, x), how, length));
}

static km_value *rfft_2d(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST);
    km_shape lengths = read_lengths(f, x, km_dim(x, -1));
    km_spectrum rows = km_rfft(f->p, x, lengths.dims[1]);
    return return_spectrum(f, along_columns(f->p, rows, KM_FORWARD, lengths.dims[0]));
}

static km_value *irfft_2d(km_fn *f)
{
    km_spectrum x = read_spectrum(f);
    km_shape lengths =
        read_lengths(f, x.real, km_size_times(km_size_plus(km_dim(x.real, -1), -1), 2));
    return km_irfft(f->p, along_columns(f->p, x, KM_INVERSE, lengths.dims[0]), lengths.dims[1]);
}

/* ---- Frames ---- */

static km_value *frames(km_fn *f)
{
    km_value *x = km_fn_numeric(f, KM_FIRST);
    int axis = km_fn_given(f, "axis") ? km_fn_integer(f, "axis") : -1, size = km_dim(x, axis);
    int length = km_fn_count(f, "frame_length"), step = km_fn_count(f, "frame_step");
    if (km_fn_flag(f, "pad_end") && size > 0) {
        int missing = km_max(length - ((size - 1) % step + 1), 0);
        x = km_pad_axis(f->p, x, axis, 0, missing, km_fn_number(f, "pad_value"));
    }
    return km_windows(f->p, x, axis, length, step, 1);
}

/* TensorFlow's windows are functions, which a config holds by name. */
static km_value *read_window(km_fn *f)
{
    if (!km_fn_given(f, "window")) return NULL;
    const km_arg *name = km_fn_arg(f, "window");
    if (name->kind == KM_ARG_DICT && km_arg_item(name, "config"))
        name = km_arg_item(name, "config");
    if (name->kind != KM_ARG_STRING) return km_fn_floats(f, "window");
    const char *kind = name->text;
    if (km_equal(kind, "hann_window")) kind = "hann";
    if (km_equal(kind, "hamming_window")) kind = "hamming";
    return km_taper(f->p, kind, km_fn_count(f, "frame_length"), true);
}

static km_value *tensorflow_stft(km_fn *f)
{
    km_value *x = frames(f), *window = read_window(f);
    int64_t length = 1;
    while (length < km_fn_count(f, "frame_length")) length *= 2;
    if (km_fn_given(f, "fft_length")) length = km_fn_count(f, "fft_length");
    return return_spectrum(
        f, km_rfft(f->p, window ? km_multiply(f->p, x, window) : x, km_size(length)));
}

static km_value *keras_stft(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST), *window = read_window(f);
    return return_spectrum(f, km_stft(f->p, x, km_fn_count(f, "frame_length"),
                                      km_fn_count(f, "frame_step"), km_fn_count(f, "fft_length"),
                                      window, km_fn_flag(f, "center")));
}

static km_value *taper(km_fn *f)
{
    return km_taper(f->p, km_fn_text(f, "window"), km_fn_count(f, "window_length"),
                    km_fn_flag(f, "periodic"));
}

/* ---- The mel scale ---- */

static km_value *mel_weights(km_fn *f)
{
    return km_mel_filters(f->p, km_fn_count(f, "num_spectrogram_bins"),
                          km_fn_count(f, "num_mel_bins"), km_fn_number(f, "sample_rate") / 2,
                          km_fn_number(f, "lower_edge_hertz"), km_fn_number(f, "upper_edge_hertz"));
}

/* A type II cosine transform, scaled as HTK scales it. */
static km_value *cepstrum(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST);
    int bands = km_dim(x, -1);
    if (bands == KM_UNKNOWN) return x;
    km_value *basis = km_blank_constant(f->p, KM_FLOAT32, KM_SHAPE(bands, bands));
    float *next = basis->data;
    for (int band = 0; band < bands; band++)
        for (int k = 0; k < bands; k++)
            *next++ = (float)(sqrt(2.0 / bands) * cos(acos(-1) * k * (band + 0.5) / bands));
    return km_matmul(f->p, x, basis);
}

static const km_function FUNCTIONS[] = {
    {"tf.complex raw.Complex", "real imag", complex_from_parts},
    {"ops.real tf.real raw.Real", "x|input", part, 0},
    {"ops.imag tf.imag raw.Imag", "x|input", part, 1},
    {"ops.conj ops.conjugate tf.conj raw.Conj", "x|input", conjugate},
    {"ops.angle tf.angle raw.Angle", "x|input", angle},
    {"ops.fft tf.signal.fft raw.FFT", "x|input", fft, 0},
    {"tf.signal.ifft raw.IFFT", "input", fft, INVERSE},
    {"ops.fft2 tf.signal.fft2d raw.FFT2D", "x|input", fft, TWO_AXES},
    {"ops.ifft2 tf.signal.ifft2d raw.IFFT2D", "x|input", fft, TWO_AXES | INVERSE},
    {"ops.rfft tf.signal.rfft raw.RFFT", "x|input_tensor fft_length", rfft},
    {"ops.irfft tf.signal.irfft raw.IRFFT", "x|input_tensor fft_length", irfft},
    {"tf.signal.rfft2d raw.RFFT2D", "input_tensor fft_length", rfft_2d},
    {"tf.signal.irfft2d raw.IRFFT2D", "input_tensor fft_length", irfft_2d},
    {"ops.extract_sequences", "x sequence_length|frame_length sequence_stride|frame_step", frames},
    {"tf.signal.frame", "signal frame_length frame_step pad_end pad_value=0 axis", frames},
    {"ops.stft",
     "x sequence_length|frame_length sequence_stride|frame_step fft_length window=hann center=true",
     keras_stft},
    {"tf.signal.stft",
     "signals frame_length frame_step fft_length window_fn|window=hann pad_end #pad_value=0",
     tensorflow_stft},
    {"tf.signal.hann_window", "window_length periodic=true ~dtype #window=hann", taper},
    {"tf.signal.hamming_window", "window_length periodic=true ~dtype #window=hamming", taper},
    {"tf.signal.linear_to_mel_weight_matrix",
     "num_mel_bins=20 num_spectrogram_bins=129 sample_rate=8000 lower_edge_hertz=125 "
     "upper_edge_hertz=3800 ~dtype",
     mel_weights},
    {"tf.signal.mfccs_from_log_mel_spectrograms", "log_mel_spectrograms", cepstrum},
    {0},
};
const km_feature km_signal_functions = {km_functions_role, FUNCTIONS};
