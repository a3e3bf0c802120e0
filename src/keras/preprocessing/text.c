/* TextVectorization. Its input is read as rows: one text to split, or a row of whole tokens. */
#include "cpu/host/words.h"
#include "keras/preprocessing/lowerings.h"
#include "keras/preprocessing/vocabulary.h"

#include <string.h>

enum { MAX_NGRAM_SIZES = 33 };

typedef struct {
    const km_vocabulary *vocabulary;
    km_word_rules rules;
    int size_count, sizes[MAX_NGRAM_SIZES]; /* of n-grams */
} text_options;

static int ngram_count(const text_options *options, int words)
{
    if (words == KM_UNKNOWN) return KM_UNKNOWN;
    int64_t count = 0;
    for (int i = 0; i < options->size_count; i++) count += km_max(words - options->sizes[i] + 1, 0);
    return km_size(count);
}

static int row_count(const km_value *x) { return km_shape_product(&x->shape, 0, km_rank(x) - 1); }

static void run_longest(km_step *step)
{
    const text_options *options = step->options;
    const km_value *texts = step->inputs[0];
    km_words words = km_words_for(step, texts, 1);
    int longest = 0;
    for (int row = 0, rows = row_count(texts); row < rows; row++) {
        km_read_words(&words, &options->rules, texts, row, 1);
        longest = km_max(longest, ngram_count(options, words.count));
    }
    *(int32_t *)step->outputs[0]->data = longest;
}

/* Fills a zeroed row of `y`: int64 with the n-grams' indices in order, float with their counts. */
static void fill_row(const text_options *options, const km_words *words, km_value *y, int row)
{
    int length = km_dim(y, -1);
    size_t start = (size_t)row * length;
    int written = 0;
    for (int i = 0; i < options->size_count; i++) {
        int size = options->sizes[i];
        for (int first = 0; first <= words->count - size && written < length; first++) {
            int index = km_token_index(options->vocabulary, km_ngram(words, first, size));
            if (y->dtype == KM_INT64)
                ((int64_t *)y->data)[start + written++] = index;
            else if (index >= 0)
                ((float *)y->data)[start + index] += 1;
        }
    }
}

static void run_vectorize(km_step *step)
{
    const text_options *options = step->options;
    const km_value *texts = step->inputs[0];
    km_value *y = step->outputs[0];
    int width = km_dim(texts, -1);
    km_words words = km_words_for(step, texts, width);
    memset(y->data, 0, km_tensor_bytes(y->dtype, &y->shape));
    for (int row = 0, rows = row_count(texts); row < rows; row++) {
        km_read_words(&words, &options->rules, texts, row * width, width);
        fill_row(options, &words, y, row);
    }
}

static const km_op longest_op = {"longest text", run_longest, NULL, 0};
static const km_op vectorize_op = {"vectorize text", run_vectorize, NULL, 0};

static void read_ngrams(const km_call *call, text_options *options)
{
    const cJSON *ngrams = km_option(call, "ngrams");
    bool is_list = cJSON_IsArray(ngrams);
    int count = is_list ? cJSON_GetArraySize(ngrams) : km_option_integer(call, "ngrams", 1);
    if (count < 1 || count > MAX_NGRAM_SIZES)
        km_fail(KM_LIMIT, "expected 1 to %d sizes of ngrams, but found %d", MAX_NGRAM_SIZES, count);
    options->size_count = count;
    if (is_list) km_option_integers(call, "ngrams", count, 1, options->sizes);
    for (int i = 0; i < count; i++) {
        if (!is_list) options->sizes[i] = i + 1;
        if (options->sizes[i] < 1) km_fail(KM_BAD_CONFIG, "its ngrams must be at least 1");
    }
}

/* The option's word, or the name of the Python function that it holds; NULL for none. */
static const char *step_name(const km_call *call, const char *key, const char *fallback)
{
    const cJSON *option = km_option(call, key);
    if (!cJSON_IsObject(option)) return km_nullable_text(call, key, fallback);
    const char *name = km_json_string(option, "config");
    if (!name) name = km_json_string(option, "class_name");
    return name ? name : key;
}

static km_value *standardize(km_call *call, km_word_rules *rules, km_value *x)
{
    const char *name = step_name(call, "standardize", "lower_and_strip_punctuation");
    int choice =
        name ? km_word_index("lower strip_punctuation lower_and_strip_punctuation", name) : -1;
    rules->lowers = choice == 0 || choice == 2;
    rules->strips_punctuation = choice > 0;
    if (!name || choice >= 0) return x;
    x = km_custom_function(call, name, x);
    if (!x)
        km_fail(KM_UNSUPPORTED,
                "its standardize is the Python function %q; give the same in JavaScript, from a "
                "tensor of strings to a tensor of strings: customObjects: {%q: (texts) => ...}",
                name, name);
    return x;
}

static km_split read_split(const km_call *call)
{
    const char *name = step_name(call, "split", "whitespace");
    int choice = name ? km_word_index("whitespace character", name) : KM_UNSPLIT;
    if (choice < 0)
        km_fail(KM_UNSUPPORTED,
                "its split is the Python function %q; save the model with split=None, and give it "
                "the tokens",
                name);
    return (km_split)choice;
}

/* Gives each text to split a row of its own. */
static km_value *as_rows(km_program *p, km_value *x, km_split split)
{
    if (x->dtype != KM_STRING) km_fail(KM_BAD_CONFIG, "expected strings, but found %T", x->dtype);
    if (km_rank(x) < (split == KM_UNSPLIT ? 1 : 2)) return km_expand_dims(p, x, -1);
    if (split != KM_UNSPLIT && !km_sizes_agree(km_dim(x, -1), 1))
        km_fail(KM_BAD_CONFIG, "expected one text a row, as [batch] or [batch, 1], but found %S",
                &x->shape);
    return x;
}

static km_value *vectorize(km_program *p, const text_options *options, km_value *x, km_dtype dtype,
                           int length)
{
    km_shape shape = x->shape;
    shape.dims[shape.rank - 1] = length;
    km_value *y = km_emit(p, &vectorize_op, &x, 1, options, sizeof *options, dtype, shape);
    return km_keeping_rows(y, shape.rank > 1);
}

static km_value *indices_in_order(km_call *call, const text_options *options, km_value *x)
{
    km_program *p = call->p;
    if (options->vocabulary->mode == KM_INDICES && km_option(call, "output_sequence_length"))
        return vectorize(p, options, x, KM_INT64, km_option_count(call, "output_sequence_length"));
    if (options->rules.split == KM_UNSPLIT)
        return vectorize(p, options, x, KM_INT64, ngram_count(options, km_dim(x, -1)));
    km_value *longest =
        km_emit(p, &longest_op, &x, 1, options, sizeof *options, KM_INT32, KM_SCALAR);
    return km_keeping_rows(vectorize(p, options, x, KM_INT64, km_data_size(p, longest)), false);
}

km_arg km_lower_text_vectorization(km_call *call)
{
    km_program *p = call->p;
    text_options options;
    memset(&options, 0, sizeof options);
    const km_vocabulary *v = options.vocabulary = km_layer_vocabulary(call, KM_STRING, "");
    km_split split = options.rules.split = read_split(call);
    read_ngrams(call, &options);
    if (km_option_flag(call, "ragged", false) || (v->mode == KM_ONE_HOT && split != KM_UNSPLIT))
        km_fail(KM_UNSUPPORTED, "its output is ragged; save the model with ragged=False and the "
                                "output_mode \"int\", which pads with 0, and mask the padding");

    km_value *x = as_rows(p, standardize(call, &options.rules, km_first_input(call)->value), split);
    if (v->mode == KM_INDICES || split == KM_UNSPLIT)
        return km_tensor_arg(km_encode_indices(call, v, indices_in_order(call, &options, x)));
    km_value *counts = vectorize(p, &options, x, KM_FLOAT32, v->depth);
    if (v->mode == KM_MULTI_HOT) counts = km_clamp(p, counts, 0, 1);
    return km_tensor_arg(km_weigh_counts(call, v, counts));
}
