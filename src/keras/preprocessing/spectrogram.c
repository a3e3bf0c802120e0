/* MelSpectrogram and STFTSpectrogram. */
#include "keras/layers/layers.h"
#include "tensor/fourier.h"

#include <math.h>

static const float KERAS_EPSILON = 1e-7F;

static km_value *power_of(km_program *p, km_spectrum z)
{
    return km_add(p, km_multiply(p, z.real, z.real), km_multiply(p, z.imaginary, z.imaginary));
}

static km_value *at_least(km_program *p, km_value *x, float low)
{
    return km_clamp(p, x, low, INFINITY);
}

/* An option that is `fallback` when null or zero, and otherwise positive. */
static int count_or(const km_call *call, const char *key, int fallback)
{
    return km_option_integer(call, key, 0) ? km_option_count(call, key) : fallback;
}

static km_value *mel_filters(km_call *call, int bins)
{
    int bands = count_or(call, "num_mel_bins", 128);
    double nyquist = km_option_number(call, "sampling_rate", 16000) / 2;
    double highest = km_option_number(call, "max_freq", 0);
    return km_mel_filters(call->p, bins, bands, nyquist, km_option_number(call, "min_freq", 20),
                          highest != 0 ? highest : floor(nyquist));
}

static km_value *mel_window(km_call *call, int length)
{
    const cJSON *given = km_option(call, "window");
    if (given && !cJSON_IsString(given)) {
        km_arg values = km_arg_from_json(call->p, given);
        return km_cast(call->p, km_arg_tensor(call->p, &values), KM_FLOAT32);
    }
    const char *name = km_nullable_text(call, "window", "hann");
    return name ? km_taper(call->p, name, length, true) : NULL;
}

/* The floor follows the loudest value of the whole batch, as in Keras. */
static km_value *to_decibels(km_call *call, km_value *x)
{
    km_program *p = call->p;
    double least = km_option_number(call, "min_power", 1e-10);
    double reference = fmax(fabs(km_option_number(call, "ref_power", 1)), least);
    x = km_affine(p, km_unary(p, KM_LOG, at_least(p, x, (float)least)), (float)(10 / log(10)),
                  (float)(-10 * log10(reference)));
    km_value *loudest = km_reduce(p, KM_MAX, x, km_all_axes(x), false);
    float range = (float)km_option_number(call, "top_db", 80);
    return km_binary(p, KM_MAXIMUM, x, km_affine(p, loudest, 1, -range));
}

static km_arg lower_mel_spectrogram(km_call *call)
{
    km_program *p = call->p;
    int fft_length = count_or(call, "fft_length", 2048);
    int length = count_or(call, "sequence_length", fft_length);
    int stride = count_or(call, "sequence_stride", 512);
    float exponent = (float)km_option_number(call, "mag_exp", 2);

    km_value *x = km_float_input(call, 0);
    x = power_of(p, km_stft(p, x, length, stride, fft_length, mel_window(call, length), true));
    x = km_matmul(p, km_raise(p, x, exponent / 2), mel_filters(call, fft_length / 2 + 1));
    if (km_option_flag(call, "power_to_db", true)) x = to_decibels(call, x);
    return km_tensor_arg(km_move_axis(p, x, -1, -2));
}

static int stft_bins(const km_call *call, int length)
{
    int64_t power_of_two = 1;
    while (power_of_two < length) power_of_two *= 2;
    return count_or(call, "fft_length", km_size(power_of_two)) / 2 + 1;
}

/* One trained kernel over each channel: [batch, channels, time, 1] to [.., frames, bins]. */
static km_value *filter_bank(km_call *call, km_value *x, const char *name)
{
    int length = count_or(call, "frame_length", 256);
    int bins = stft_bins(call, length);
    km_window window = {.rank = 2,
                        .size = {1, length},
                        .stride = {1, count_or(call, "frame_step", length / 2)},
                        .dilation = {1, 1},
                        .same = km_equal(km_option_choice(call, "padding", "valid same"), "same")};
    km_value *kernel = km_trainable(call, name, KM_SHAPE(length, 1, bins), "stft");
    return km_conv(call->p, x, km_expand_dims(call->p, kernel, 0), &window, 1);
}

/* Each bin but the first and last also stands for its negative frequency. */
static km_value *one_sided(km_program *p, km_value *power)
{
    int bins = km_dim(power, -1);
    km_value *factors = km_blank_constant(p, KM_FLOAT32, KM_SHAPE(bins));
    for (int i = 0; i < bins; i++) ((float *)factors->data)[i] = i > 0 && i < bins - 1 ? 2 : 1;
    return km_multiply(p, power, factors);
}

static km_value *stft_values(km_call *call, km_value *x)
{
    km_program *p = call->p;
    const char *mode = km_option_choice(call, "mode", "log magnitude psd real imag angle stft");
    if (km_equal(mode, "imag")) return filter_bank(call, x, "imag_kernel");
    km_spectrum z = {.real = filter_bank(call, x, "real_kernel")};
    if (km_equal(mode, "real")) return z.real;
    z.imaginary = filter_bank(call, x, "imag_kernel");
    if (km_equal(mode, "angle")) return km_binary(p, KM_ATAN2, z.imaginary, z.real);
    if (km_equal(mode, "stft")) return km_concat(p, (km_value *[]){z.real, z.imaginary}, 2, -1);
    if (km_equal(mode, "psd")) return one_sided(p, power_of(p, z));
    x = km_unary(p, KM_SQRT, at_least(p, power_of(p, z), KERAS_EPSILON));
    return km_equal(mode, "log") ? km_unary(p, KM_LOG, x) : x;
}

static km_arg lower_stft_spectrogram(km_call *call)
{
    km_program *p = call->p;
    bool is_first = km_is_channels_first(call);
    km_value *x = km_float_input(call, 3);
    x = stft_values(call, km_expand_dims(p, is_first ? x : km_move_axis(p, x, 2, 1), -1));
    if (km_option_flag(call, "expand_dims", false))
        return km_tensor_arg(is_first ? x : km_move_axis(p, x, 1, 3));

    int batch = km_dim(x, 0);
    int frames = km_dim(x, 2);
    int features = km_size_times(km_dim(x, 1), km_dim(x, 3));
    km_shape shape =
        is_first ? KM_SHAPE(batch, features, frames) : KM_SHAPE(batch, frames, features);
    return km_tensor_arg(km_reshape(p, km_move_axis(p, x, 2, is_first ? 3 : 1), shape));
}

static const km_layer_kind LAYERS[] = {
    {"MelSpectrogram", lower_mel_spectrogram, 0, 0,
     "fft_length sequence_stride sequence_length window sampling_rate num_mel_bins min_freq "
     "max_freq power_to_db top_db mag_exp min_power ref_power"},
    {"STFTSpectrogram", lower_stft_spectrogram, 0, 0,
     "mode frame_length frame_step fft_length window periodic scaling padding expand_dims "
     "data_format"},
    {0},
};
const km_feature km_spectrogram_layers = {km_layers_role, LAYERS, "Preprocessing"};
