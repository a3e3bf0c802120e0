/* TextVectorization. Its input is read as rows: one text to split, or a row of whole tokens. */
#include "keras/preprocessing/vocabulary.h"

#include <string.h>

static void read_ngrams(const km_call *call, km_vectorizing *options)
{
    const cJSON *ngrams = km_option(call, "ngrams");
    bool is_list = cJSON_IsArray(ngrams);
    int count = is_list ? cJSON_GetArraySize(ngrams) : km_option_integer(call, "ngrams", 1);
    if (count < 1 || count > KM_MAX_NGRAM_SIZES)
        km_fail(KM_LIMIT, "expected 1 to %d sizes of ngrams, but found %d", KM_MAX_NGRAM_SIZES,
                count);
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
    bool does_both = km_equal(name, "lower_and_strip_punctuation");
    rules->lowers = does_both || km_equal(name, "lower");
    rules->strips_punctuation = does_both || km_equal(name, "strip_punctuation");
    if (!name || rules->lowers || rules->strips_punctuation) return x;
    x = km_custom_function(call, name, x);
    if (!x)
        km_fail(KM_UNSUPPORTED,
                "its standardize is the Python function %q; give its source with the `python` "
                "option, or the same in JavaScript, from a tensor of strings to a tensor of "
                "strings: customObjects: {%q: (texts) => ...}",
                name, name);
    return x;
}

static km_split read_split(const km_call *call)
{
    const char *name = step_name(call, "split", "whitespace");
    if (!name) return KM_UNSPLIT;
    if (km_equal(name, "whitespace")) return KM_AT_WHITESPACE;
    if (km_equal(name, "character")) return KM_AT_CHARACTERS;
    km_fail(KM_UNSUPPORTED,
            "its split is the Python function %q; save the model with split=None, and give it "
            "the tokens",
            name);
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

static km_value *vectorize(km_program *p, const km_vectorizing *options, km_value *x,
                           km_dtype dtype, int length)
{
    km_shape shape = x->shape;
    shape.dims[shape.rank - 1] = length;
    km_value *y = km_emit(p, KM_VECTORIZE_TEXT, &x, 1, KM_ATTRIBUTES(*options), dtype, shape);
    return km_keeping_rows(y, shape.rank > 1);
}

static km_value *indices_in_order(km_call *call, km_output_mode mode, const km_vectorizing *options,
                                  km_value *x)
{
    km_program *p = call->p;
    if (mode == KM_INDICES && km_option(call, "output_sequence_length"))
        return vectorize(p, options, x, KM_INT64, km_option_count(call, "output_sequence_length"));
    if (options->rules.split == KM_UNSPLIT)
        return vectorize(p, options, x, KM_INT64, km_ngram_count(options, km_dim(x, -1)));
    km_value *longest =
        km_emit(p, KM_LONGEST_TEXT, &x, 1, KM_ATTRIBUTES(*options), KM_INT32, KM_SCALAR);
    return km_keeping_rows(vectorize(p, options, x, KM_INT64, km_data_size(p, longest)), false);
}

static km_arg lower_text_vectorization(km_call *call)
{
    km_program *p = call->p;
    km_vectorizing options; /* attributes are hashed, so its padding must be zero too */
    memset(&options, 0, sizeof options);
    const km_lookup_state *v = km_layer_vocabulary(call, KM_STRING, "");
    options.vocabulary = &v->table;
    km_split split = options.rules.split = read_split(call);
    read_ngrams(call, &options);
    if (km_option_flag(call, "ragged", false) || (v->mode == KM_ONE_HOT && split != KM_UNSPLIT))
        km_fail(KM_UNSUPPORTED, "its output is ragged; save the model with ragged=False and the "
                                "output_mode \"int\", which pads with 0, and mask the padding");

    km_value *x = as_rows(p, standardize(call, &options.rules, km_first_input(call)->value), split);
    if (v->mode == KM_INDICES || split == KM_UNSPLIT)
        return km_tensor_arg(
            km_encode_indices(call, v, indices_in_order(call, v->mode, &options, x)));
    km_value *counts = vectorize(p, &options, x, KM_FLOAT32, v->depth);
    if (v->mode == KM_MULTI_HOT) counts = km_clamp(p, counts, 0, 1);
    return km_tensor_arg(km_weigh_counts(call, v, counts));
}

static const km_layer_kind LAYERS[] = {
    {"TextVectorization", lower_text_vectorization, 0, KM_NOT_DIFFERENTIABLE,
     KM_VOCABULARY_OPTIONS " standardize split ngrams output_sequence_length ragged"},
    {0},
};
const km_feature km_text_layers = {km_layers_role, LAYERS, "Preprocessing"};
