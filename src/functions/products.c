/* Matrix products, contractions and attention. */
#include "functions/function.h"
#include "tensor/complex.h"

#include <math.h>

/* TensorFlow multiplies integers as they are. keras.ops mostly turns them into floats. */
static km_value *as_factor(km_fn *f, km_value *x)
{
    if (f->library != KM_KERAS_OPS || km_fn_flag(f, "exact")) return x;
    return km_cast(f->p, x, x->dtype == KM_INT8 ? KM_INT32 : KM_FLOAT32);
}

static km_value *factor(km_fn *f, const char *name) { return as_factor(f, km_fn_numeric(f, name)); }

static km_value *in_dtype_of_operands(km_fn *f, km_value *product)
{
    km_value *a = NULL, *b = NULL;
    if (km_fn_numeric(f, KM_FIRST)->dtype == KM_FLOAT32) return product;
    km_fn_operands(f, KM_FIRST, KM_SECOND, &a, &b);
    return km_cast(f->p, product,
                   a->dtype == KM_INT8 && f->library == KM_KERAS_OPS ? KM_INT32 : a->dtype);
}

static km_value *matrix_operand(km_fn *f, const char *name, const char *transpose,
                                const char *adjoint)
{
    km_value *x = km_fn_tensor(f, name);
    if (x->dtype != KM_COMPLEX64) x = factor(f, name);
    km_fn_need_rank(f, x, 1, KM_MAX_RANK);
    x = km_cast(f->p, x, km_fn_dtype(f, "output_type", x->dtype));
    if (km_fn_flag(f, adjoint)) x = km_conjugate(f->p, x);
    return km_fn_flag(f, transpose) || km_fn_flag(f, adjoint) ? km_move_axis(f->p, x, -1, -2) : x;
}

static km_value *matmul(km_fn *f)
{
    km_program *p = f->p;
    km_value *a = matrix_operand(f, KM_FIRST, "transpose_a", "adjoint_a");
    km_value *b = matrix_operand(f, KM_SECOND, "transpose_b", "adjoint_b");
    bool is_complex = a->dtype == KM_COMPLEX64 || b->dtype == KM_COMPLEX64;
    bool is_row = km_rank(a) == 1, is_column = km_rank(b) == 1 || f->variant;
    if (is_row) a = km_expand_dims(p, a, 0);
    if (is_column) b = km_expand_dims(p, b, -1);
    km_value *x = is_complex ? km_complex_product(p, a, b, km_matmul) : km_exact_matmul(p, a, b);
    if (is_row) x = km_squeeze(p, x, -2);
    if (is_column) x = km_squeeze(p, x, -1);
    return is_complex || km_fn_given(f, "output_type") ? x : in_dtype_of_operands(f, x);
}

/* Sums over the pairs of axes; the first `shared` axes of both are a batch. */
static km_value *contract(km_fn *f, km_integers left, km_integers right, int shared)
{
    km_value *a = factor(f, KM_FIRST), *b = factor(f, KM_SECOND);
    char first[KM_MAX_RANK + 1] = {0}, second[KM_MAX_RANK + 1] = {0},
                             result[2 * KM_MAX_RANK + 1] = {0};
    if (left.count != right.count || left.count > KM_MAX_RANK)
        km_fn_refuse(f, "axes", "axes in pairs");
    for (int i = 0; i < left.count; i++) {
        int from_a = km_axis(left.values[i], km_rank(a)),
            from_b = km_axis(right.values[i], km_rank(b));
        if (first[from_a] || second[from_b] || km_min(from_a, from_b) < shared)
            km_fn_refuse(f, "axes", "axes that are not repeated or the batch");
        first[from_a] = second[from_b] = (char)('a' + i);
    }
    int kept = 0;
    for (int axis = 0; axis < km_rank(a); axis++)
        if (!first[axis]) result[kept++] = first[axis] = (char)('i' + axis);
    for (int axis = 0; axis < km_rank(b); axis++) {
        if (axis < shared) second[axis] = first[axis];
        if (!second[axis]) result[kept++] = second[axis] = (char)('q' + axis);
    }
    const char *equation = km_format(f->p->arena, "%s,%s->%s", first, second, result);
    return in_dtype_of_operands(f, km_einsum(f->p, equation, a, b));
}

static km_value *contract_pair(km_fn *f, int left, int right, int shared)
{
    return contract(f, (km_integers){1, &left}, (km_integers){1, &right}, shared);
}

static km_value *tensor_dot(km_fn *f)
{
    if (!km_is_number(km_fn_arg(f, "axes"))) {
        km_integers axes = km_fn_integers(f, "axes");
        int half = axes.count / 2;
        return contract(f, (km_integers){half, axes.values},
                        (km_integers){axes.count - half, axes.values + half}, 0);
    }
    int count = km_fn_size(f, "axes"), left[KM_MAX_RANK], right[KM_MAX_RANK];
    for (int i = 0; i < km_min(count, KM_MAX_RANK); i++) left[i] = (right[i] = i) - count;
    return contract(f, (km_integers){count, left}, (km_integers){count, right}, 0);
}

enum { DOT, INNER };

static km_value *dot(km_fn *f)
{
    int rank = km_rank(km_fn_numeric(f, KM_SECOND));
    if (rank == 0 || km_rank(km_fn_numeric(f, KM_FIRST)) == 0)
        return contract(f, (km_integers){0}, (km_integers){0}, 0);
    return contract_pair(f, -1, f->variant == INNER || rank == 1 ? -1 : -2, 0);
}

/* outer and vdot: both flatten first, and the variant is how many axes to sum over. */
static km_value *flat_product(km_fn *f)
{
    km_fn_set(f, KM_FIRST, km_tensor_arg(km_flattened(f->p, km_fn_numeric(f, KM_FIRST))));
    km_fn_set(f, KM_SECOND, km_tensor_arg(km_flattened(f->p, km_fn_numeric(f, KM_SECOND))));
    int axis = 0;
    return contract(f, (km_integers){f->variant, &axis}, (km_integers){f->variant, &axis}, 0);
}

static km_value *batch_dot(km_fn *f)
{
    int left = -1, right = km_rank(km_fn_numeric(f, KM_SECOND)) == 2 ? -1 : -2;
    if (km_fn_given(f, "axes")) {
        km_integers axes = km_fn_integers(f, "axes");
        if (axes.count != 1 && axes.count != 2) km_fn_refuse(f, "axes", "one axis or two");
        left = axes.values[0];
        right = axes.values[axes.count - 1];
    }
    /* Before Keras 2.2.3, and in tf.keras before 2.1, further leading axes were a batch too. */
    if (km_rank(km_fn_numeric(f, KM_FIRST)) > 3 && km_rank(km_fn_numeric(f, KM_SECOND)) > 3 &&
        km_fn_may_be_tensorflow_1(f))
        km_fail(KM_UNSUPPORTED,
                "K.batch_dot of tensors past rank 3 differs between early Keras releases");
    km_value *x = contract_pair(f, left, right, 1);
    return km_rank(x) == 1 ? km_expand_dims(f->p, x, 1) : x;
}

/* ---- einsum ---- */

/* Whether an operand after the first two, or the result, still needs the subscript. */
static bool is_needed(const char *later, char letter)
{
    for (; *later; later++)
        if (*later == letter) return true;
    return false;
}

/* Contracts the first two of several operands, and returns the equation that is left. */
static const char *contract_first_two(km_program *p, const char *equation, km_value **operands)
{
    const char *later = equation;
    for (int commas = 0; *later && (commas += *later == ',') < 2;) later++;
    if (!*later || !is_needed(later, '>'))
        km_fail(KM_UNSUPPORTED,
                "einsum of three or more operands needs each one's subscripts and \"->\"");
    const char *pair = km_arena_copy(p->arena, equation, later - equation);
    km_text kept = {.arena = p->arena};
    km_text_format(&kept, "%s", is_needed(pair, '.') ? "..." : "");
    for (const char *at = pair; *at; at++)
        if (*at >= 'A' && is_needed(later, *at) && !is_needed(at + 1, *at))
            km_text_add(&kept, at, 1);
    const char *letters = kept.length ? kept.data : "";
    operands[1] =
        km_einsum(p, km_format(p->arena, "%s->%s", pair, letters), operands[0], operands[1]);
    return km_format(p->arena, "%s%s", letters, later);
}

static km_value *einsum(km_fn *f)
{
    enum { MAX_OPERANDS = 16, LONGEST_EQUATION = 512 };
    const char *equation = km_fn_text(f, "equation");
    int count = 0, length = 0;
    km_value **operands = km_fn_tensors(f, "operands", &count);
    while (equation[length] && length <= LONGEST_EQUATION) length++;
    if (count > MAX_OPERANDS || length > LONGEST_EQUATION)
        km_fn_refuse(f, "equation", "a shorter equation");
    km_dtype dtype = operands[0]->dtype;
    for (int i = 0; i < count; i++) operands[i] = as_factor(f, operands[i]);
    for (; count > 2; count--) equation = contract_first_two(f->p, equation, operands++);
    km_value *x = km_einsum(f->p, equation, operands[0], count > 1 ? operands[1] : NULL);
    return km_cast(f->p, x, dtype == KM_INT8 ? KM_INT32 : dtype);
}

/* ---- Others ---- */

static km_value *cross(km_fn *f)
{
    km_program *p = f->p;
    km_value *a = NULL, *b = NULL;
    km_fn_operands(f, KM_FIRST, KM_SECOND, &a, &b);
    if (km_dim(a, -1) != 3 || km_dim(b, -1) != 3)
        km_fn_refuse(f, km_dim(a, -1) == 3 ? KM_SECOND : KM_FIRST, "vectors of 3");
    km_value *next = km_constant(p, KM_INT32, KM_SHAPE(3), (int32_t[]){1, 2, 0});
    km_value *turned = km_subtract(p, km_multiply(p, a, km_gather(p, b, next, -1, false)),
                                   km_multiply(p, km_gather(p, a, next, -1, false), b));
    return km_gather(p, turned, next, -1, false);
}

static km_value *distances(km_fn *f)
{
    km_value *a = km_expand_dims(f->p, km_fn_floats(f, KM_FIRST), -2);
    km_value *gaps = km_subtract(f->p, a, km_expand_dims(f->p, km_fn_floats(f, KM_SECOND), -3));
    return km_vector_norm(f->p, gaps, 2, 1U << (km_rank(gaps) - 1), false);
}

static km_value *attention(km_fn *f)
{
    km_program *p = f->p;
    km_value *query = km_fn_floats(f, "query"), *key = km_fn_floats(f, "key");
    km_fn_need_rank(f, query, 4, 4);
    km_fn_need_rank(f, key, 4, 4);
    double scale =
        km_fn_given(f, "scale") ? km_fn_number(f, "scale") : 1 / sqrt(km_max(km_dim(key, -1), 1));
    km_scoring scoring = {
        .scale = (float)scale,
        .bias = km_fn_given(f, "bias") ? km_fn_floats(f, "bias") : NULL,
        .masks = {km_fn_given(f, "mask") ? km_cast(p, km_fn_numeric(f, "mask"), KM_BOOL) : NULL},
        .is_causal = km_fn_flag(f, "is_causal"),
        .masking = KM_MASK_REPLACES,
    };
    return km_attention(p, query, key, km_fn_floats(f, "value"), &scoring);
}

static const km_function FUNCTIONS[] = {
    {"ops.matmul", "x1 x2", matmul},
    {"tf.matmul raw.MatMul raw.BatchMatMul raw.BatchMatMulV2 raw.BatchMatMulV3 raw.SparseMatMul",
     "a|x b|y transpose_a transpose_b adjoint_a|adj_x adjoint_b|adj_y ~a_is_sparse ~b_is_sparse "
     "output_type|Tout ~grad_a ~grad_b ~grad_x ~grad_y",
     matmul},
    {"tf.matvec", "a b transpose_a adjoint_a ~a_is_sparse ~b_is_sparse", matmul, true},
    {"ops.tensordot tf.tensordot", "x1|a x2|b axes=2 #exact=true", tensor_dot},
    {"ops.dot K.dot", "x1|x x2|y", dot, DOT},
    {"ops.inner", "x1 x2", dot, INNER},
    {"ops.outer", "x1 x2 #exact=true", flat_product, 0},
    {"ops.vdot", "x1 x2", flat_product, 1},
    {"K.batch_dot", "x y axes", batch_dot},
    {"ops.einsum tf.einsum", "subscripts|equation *operands ~optimize", einsum},
    {"raw.Einsum", "inputs|operands equation", einsum},
    {"ops.cross tf.cross raw.Cross", "x1|a x2|b !axisa=-1 !axisb=-1 !axisc=-1 !axis=-1", cross},
    {"ops.cdist", "x y", distances},
    {"ops.dot_product_attention",
     "query key value bias mask scale is_causal ~flash_attention !attn_logits_soft_cap", attention},
    {0},
};
const km_feature km_product_functions = {km_functions_role, FUNCTIONS};
