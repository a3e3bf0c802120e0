#include "keras/preprocessing/tokens.h"

#include "base/hashes.h"
#include "keras/graph/graph.h"

#include <string.h>

km_token km_token_at(const km_value *x, int index)
{
    if (x->dtype != KM_STRING) return (km_token){(const char *)x->data + (size_t)index * 8, 8};
    const km_string *text = ((const km_string *const *)x->data)[index];
    return (km_token){text->bytes, text->length};
}

int64_t km_token_integer(km_token token)
{
    int64_t integer = 0;
    memcpy(&integer, token.bytes, sizeof integer);
    return integer;
}

static km_string *new_string(km_arena *arena, size_t length)
{
    km_string *text = km_arena_take(arena, 1, sizeof(km_string) + length + 1);
    text->length = (uint32_t)length;
    return text;
}

static km_string *string_from_json(km_arena *arena, const char *from)
{
    km_string *text = new_string(arena, strlen(from));
    for (text->length = 0; *from; text->length++) {
        bool is_nul = from[0] == '\xC0' && from[1] == '\x80';
        if (!is_nul) text->bytes[text->length] = *from;
        from += 1 + is_nul;
    }
    return text;
}

km_string *km_token_from_json(km_arena *arena, const cJSON *json, km_dtype dtype, const char *key)
{
    if (dtype == KM_STRING ? !cJSON_IsString(json) : !cJSON_IsNumber(json))
        km_fail(KM_BAD_CONFIG, "expected only %s in its %s",
                dtype == KM_STRING ? "strings" : "integers", key);
    if (dtype == KM_STRING) return string_from_json(arena, json->valuestring);
    int64_t integer = km_json_integer(json);
    km_string *token = new_string(arena, sizeof integer);
    memcpy(token->bytes, &integer, sizeof integer);
    return token;
}

cJSON *km_floats_to_json(km_arena *arena, const float *values, int count)
{
    cJSON *list = km_json_new(arena, cJSON_Array);
    for (int i = 0; i < count; i++) km_json_append(list, km_json_new_number(arena, values[i]));
    return list;
}

km_value *km_as_tokens(km_program *p, km_value *x)
{
    return x->dtype == KM_STRING ? x : km_cast(p, x, KM_INT64);
}

km_hasher km_option_hasher(const km_call *call)
{
    const cJSON *salt = km_option(call, "salt");
    if (!salt) return (km_hasher){0};
    bool is_pair = cJSON_IsArray(salt);
    if (is_pair && cJSON_GetArraySize(salt) != 2)
        km_fail(KM_BAD_CONFIG, "its salt must be one integer or two");
    return (km_hasher){{(uint64_t)km_json_integer(is_pair ? salt->child : salt),
                        (uint64_t)km_json_integer(is_pair ? salt->child->next : salt)},
                       true};
}

uint64_t km_hash_token(const km_hasher *hasher, km_token token, km_dtype dtype)
{
    char digits[24];
    if (dtype != KM_STRING) {
        km_text text = {.data = digits, .capacity = sizeof digits};
        km_text_format(&text, "%l", km_token_integer(token));
        token = (km_token){digits, text.length};
    }
    return hasher->is_salted ? km_siphash(hasher->salt, token.bytes, token.length)
                             : km_farmhash(token.bytes, token.length);
}

km_output_mode km_option_output_mode(const km_call *call, km_output_mode fallback,
                                     km_output_mode last)
{
    const char *name = km_option_text(call, "output_mode", NULL);
    if (!name) return fallback;
    int mode = km_word_index("int one_hot multi_hot count tf_idf", name);
    if (km_equal(name, "binary")) mode = KM_MULTI_HOT;
    if (km_equal(name, "tf-idf")) mode = KM_TF_IDF;
    if (mode < 0 || mode > (int)last) km_fail(KM_BAD_CONFIG, "it has no output_mode %q", name);
    return (km_output_mode)mode;
}

km_dtype km_option_integer_dtype(const km_call *call, km_dtype fallback)
{
    const cJSON *dtype = km_option(call, "dtype");
    const char *name = cJSON_IsString(dtype) ? dtype->valuestring
                                             : km_json_string(km_json_get(dtype, "config"), "name");
    bool is_integer =
        name && km_word_index("int64 int32 int16 int8 uint32 uint16 uint8", name) >= 0;
    return is_integer ? km_dtype_named(name) : fallback;
}

typedef struct {
    int is_binary, refuses_negative, refuses_large;
} count_options;

static void run_count(km_step *step)
{
    const count_options *options = step->options;
    const int64_t *indices = step->inputs[0]->data;
    const float *weights = step->inputs[1] ? step->inputs[1]->data : NULL;
    float *counts = step->outputs[0]->data;
    int width = km_dim(step->inputs[0], -1);
    int depth = km_dim(step->outputs[0], -1);
    memset(counts, 0, km_count(step->outputs[0]) * sizeof(float));
    for (int at = 0, total = km_count(step->inputs[0]); at < total; at++) {
        int64_t index = indices[at];
        if (index >= 0 && index < depth) {
            float *count = counts + (size_t)(at / width) * depth + index;
            *count = options->is_binary ? 1 : *count + (weights ? weights[at] : 1);
        } else if (index < 0 ? options->refuses_negative : options->refuses_large) {
            km_fail(KM_BAD_INPUT, "category %l is out of range: expected 0 to %d", index,
                    depth - 1);
        }
    }
}

static const km_op count_op = {"count categories", run_count, NULL, 0};

/* Puts last the axis whose indices are counted together. */
static km_value *counted_last(km_program *p, km_value *x, km_output_mode mode)
{
    if (km_rank(x) == 0) return km_expand_dims(p, x, 0);
    if (mode != KM_ONE_HOT) return km_rank(x) > 2 ? km_move_axis(p, x, 1, -1) : x;
    return km_rank(x) > 1 && km_dim(x, -1) == 1 ? x : km_expand_dims(p, x, -1);
}

/*
 * Called on a batch of one index, a Keras 2 model takes the batch for a row and drops its axis.
 * Later layers would fail on that, so where one follows, the axis stays, as it does in predict().
 */
static bool drops_batch(const km_layer *layer, const km_value *indices, km_output_mode mode)
{
    const km_layer *model = layer->parent;
    bool is_lone = mode == KM_ONE_HOT && km_rank(indices) == 1 && km_dim(indices, 0) == 1;
    if (!is_lone || layer->dialect.major >= 3 || !model || model->parent || !model->graph)
        return false;
    KM_EACH (km_tensor, output, model->graph->outputs)
        if (output->node->layer == layer) return true;
    return false;
}

km_value *km_encode(km_call *call, km_value *indices, km_encoding encoding)
{
    km_program *p = call->p;
    if (drops_batch(call->layer, indices, encoding.mode)) encoding.mode = KM_MULTI_HOT;
    km_value *inputs[2] = {counted_last(p, km_cast(p, indices, KM_INT64), encoding.mode), NULL};
    if (encoding.weights) {
        km_value *weights = km_cast(p, encoding.weights, KM_FLOAT32);
        inputs[1] = counted_last(p, km_broadcast(p, weights, indices->shape), encoding.mode);
    }
    km_shape shape = inputs[0]->shape;
    shape.dims[shape.rank - 1] = encoding.depth;
    count_options options = {encoding.mode <= KM_MULTI_HOT, encoding.refuses_negative,
                             encoding.refuses_large};
    km_value *counts =
        km_emit(p, &count_op, inputs, 2, &options, sizeof options, KM_FLOAT32, shape);
    return km_keeping_rows(counts, shape.rank > 1);
}

km_value *km_categories(km_call *call, km_value *indices, km_output_mode mode, int64_t depth,
                        km_dtype index_dtype)
{
    if (mode == KM_INDICES)
        return km_cast(call->p, indices, km_option_integer_dtype(call, index_dtype));
    km_value *y = km_encode(call, indices, (km_encoding){.mode = mode, .depth = km_size(depth)});
    return km_cast(call->p, y, km_option_integer_dtype(call, KM_FLOAT32));
}
