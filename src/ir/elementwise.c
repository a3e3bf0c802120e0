/* Element-wise expressions. Each starts as one term, and the fusing pass joins them. */
#include "ir/build.h"

km_shape km_broadcast_shapes(const km_shape *a, const km_shape *b)
{
    km_shape shape = {km_max(a->rank, b->rank)};
    for (int back = 1; back <= shape.rank; back++) {
        int first = back <= a->rank ? a->dims[a->rank - back] : 1;
        int second = back <= b->rank ? b->dims[b->rank - back] : 1;
        if (first != 1 && second != 1 && !km_sizes_agree(first, second))
            km_fail(KM_BAD_CONFIG, "the shapes %S and %S cannot be broadcast together.", a, b);
        shape.dims[shape.rank - back] = first == 1    ? second
                                        : second == 1 ? first
                                                      : km_max(first, second);
    }
    return shape;
}

/* Shape arithmetic keeps the sizes that are known. */
static void keep_known_elements(const km_term *term, km_value *const *operands, km_value *out)
{
    if (term->operand_count > 2 || (term->operand_count == 2 && km_rank(out) > 1)) return;
    for (int at = 0; at < km_count(out); at++) {
        int64_t known[2] = {0};
        for (int i = 0; i < term->operand_count; i++)
            known[i] = km_known_integer(operands[i], km_count(operands[i]) > 1 ? at : 0);
        if (known[0] == KM_UNKNOWN_ELEMENT || known[1] == KM_UNKNOWN_ELEMENT) continue;
        if (km_can_fail(term->op, out->dtype) && !known[1]) continue; /* if it runs, it fails */
        km_store_integer(out->dtype, out->data, at,
                         term->op == KM_CAST
                             ? known[0]
                             : km_combine_integers(term->op, out->dtype, known[0], known[1]));
    }
}

km_value *km_elementwise(km_program *p, km_term term, km_value *const *operands, int count)
{
    km_shape shape = operands[0]->shape;
    term.operand_count = count;
    for (int i = 1; i < count; i++) {
        shape = km_broadcast_shapes(&shape, &operands[i]->shape);
        term.operands[i] = i;
    }
    /* Only the terms in use are kept. */
    km_expression expression = {.count = 1, .terms = {term}};
    km_value *result = km_emit(p, KM_ELEMENTWISE, operands, count, &expression,
                               offsetof(km_expression, terms[1]), term.dtype, shape);
    if (result->is_partial) keep_known_elements(&term, operands, result);
    return km_keeping_rows(result, true);
}

km_value *km_cast(km_program *p, km_value *x, km_dtype dtype)
{
    if (x->dtype == dtype) return x;
    if (!km_is_real(x->dtype) || !km_is_real(dtype))
        km_fail(KM_BAD_CONFIG, "expected %T, but found %T.", dtype, x->dtype);
    return km_elementwise(p, (km_term){.op = KM_CAST, .dtype = dtype}, &x, 1);
}
