/* Reading weights in the encoding that they are kept in. ir/compressed.h has the layouts. */
#include "ir/compressed.h"
#include "gpu/dispatch.h"
#include "gpu/memory.h"
#include "ir/build.h"

/* The weight's bytes as words. The last may pass their end, which km_allocate() allows. */
static km_value *words_of(km_gpu_dispatch *d, km_weight *weight)
{
    km_encoding encoding = weight->packing.encoding;
    int levels_a_word = encoding == KM_AS_FLOAT16 || encoding == KM_AS_BFLOAT16 ? 2 : 4;
    int count = km_divide_up(km_shape_count(&weight->shape), levels_a_word);
    km_value *words = km_new_value(d->plan->program, KM_INT32, &KM_SHAPE(count));
    words->is_static = words->is_constant = true;
    words->data = weight->data;
    words->fingerprint = km_hash(weight->version, &count, sizeof count);
    return words;
}

/*
 * Declares NAME_level(i), which gives level i of the weight, and NAME_scales and NAME_zeros.
 * Returns false, with nothing declared, if that would take too many bindings.
 */
static bool read_levels(km_gpu_dispatch *d, const char *name, const km_value *plain,
                        const km_compressed *matrix)
{
    static const char *const DECODERS[] = {
        [KM_AS_FLOAT16] = "float16_in(%s_words(i >> 1), i)",
        [KM_AS_BFLOAT16] = "bfloat16_in(%s_words(i >> 1), i)",
        [KM_AS_INT8] = "integer_in(%s_words(i >> 2), i, 8)",
        [KM_AS_INT4] = "integer_in(%s_words(i >> 3), i, 4)",
        [KM_AS_INT4_APART] = "integer_in(%s_words(i >> 3), i, 4)",
    };
    km_value *words = words_of(d, matrix->weight);
    int more = km_gpu_page_count(words) - km_gpu_page_count(plain);
    if (matrix->scales) more += km_gpu_page_count(matrix->scales);
    if (matrix->zeros) more += km_gpu_page_count(matrix->zeros);
    if (!words->data || more > d->plan->spare_bindings) return false;
    d->plan->spare_bindings -= more;
    matrix->weight->in_use = true;

    km_gpu_read(d, km_format(d->arena, "%s_words", name), words, 0);
    km_gpu_read(d, km_format(d->arena, "%s_scales", name), matrix->scales, 0);
    km_gpu_read(d, km_format(d->arena, "%s_zeros", name), matrix->zeros, 0);
    km_gpu_print(d, "fn %s_level(i: i32) -> f32 { return %s; }\n", name,
                 km_format(d->arena, DECODERS[matrix->encoding], name));
    return true;
}

bool km_gpu_read_encoded(km_gpu_dispatch *d, const char *name, km_value *value, const char *start)
{
    km_weight *weight = km_viewed(value)->weight;
    if (!weight || (!weight->packing.encoding && weight->dtype != KM_INT8)) return false;
    const km_packing *packing = &weight->packing;
    km_compressed matrix = {weight, packing->encoding ? packing->encoding : KM_AS_INT8};
    if (packing->encoding)
        matrix.scales =
            km_constant(d->plan->program, KM_FLOAT32, KM_SHAPE(packing->channels), packing->scales);
    if (!read_levels(d, name, value, &matrix)) return false;
    km_gpu_print(d, "fn %s(at: i32) -> %s { %sreturn ", name, km_gpu_type(value->dtype), start);
    if (packing->encoding)
        km_gpu_print(d, "%s_level(i) * %s_scales(i / %d %% %d); }\n", name, name, packing->run,
                     packing->channels);
    else
        km_gpu_print(d, "i32(%s_level(i)); }\n", name);
    return true;
}

bool km_gpu_read_compressed(km_gpu_dispatch *d, const km_step *product)
{
    km_compressed matrix;
    km_value *kernel = product->inputs[KM_KERNEL];
    if (km_viewed(kernel)->weight || !km_find_compressed(product, &matrix) ||
        !read_levels(d, "kernel", kernel, &matrix))
        return false;
    km_gpu_include(d, "compressed");
    km_gpu_constant(d, "DEPTH", matrix.depth);
    km_gpu_constant(d, "WIDTH", product->columns);
    km_gpu_constant(d, "PART_WIDTH", matrix.width);
    km_gpu_constant(d, "APART", matrix.encoding == KM_AS_INT4_APART ? matrix.apart : 1);
    km_gpu_constant(d, "GROUP_ROWS", matrix.group_size ? matrix.group_size : matrix.depth);
    km_gpu_flag(d, "IS_INT4", matrix.encoding == KM_AS_INT4);
    km_gpu_flag(d, "IS_APART", matrix.encoding == KM_AS_INT4_APART);
    km_gpu_flag(d, "IS_TRANSPOSED", km_is_transposed(&matrix));
    return true;
}
