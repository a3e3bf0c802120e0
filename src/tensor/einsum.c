/* An equation comes down to at most one matrix product, between transposes and reshapes. */
#include "base/text.h"
#include "tensor/tensor.h"

#include <string.h>

/* One character for each axis. The axes under an ellipsis get digits, counted from its right. */
typedef struct {
    char text[2 * KM_MAX_RANK + 1];
} labels;

typedef struct {
    km_value *value;
    labels axes;
} operand;

static _Noreturn void refuse(const char *equation, const char *why)
{
    km_fail(KM_BAD_CONFIG, "the equation %q %s", equation, why);
}

static bool has(const labels *list, char label) { return strchr(list->text, label) != NULL; }
static int length(const labels *list) { return (int)strlen(list->text); }
static int position(const labels *list, char label)
{
    return (int)(strchr(list->text, label) - list->text);
}

static void append(labels *list, char label)
{
    int count = length(list);
    if (count == 2 * KM_MAX_RANK)
        km_fail(KM_LIMIT, "the equation has more axes than the limit of %d", KM_MAX_RANK);
    list->text[count] = label;
}

static void drop(labels *list, int axis)
{
    memmove(list->text + axis, list->text + axis + 1, sizeof list->text - (size_t)axis - 1);
}

static labels joined(labels first, labels second)
{
    for (const char *label = second.text; *label; label++) append(&first, *label);
    return first;
}

/* The labels of `list` that are in `other`, or those that are not. */
static labels filtered(labels list, const labels *other, bool present)
{
    labels kept = {0};
    for (const char *label = list.text; *label; label++)
        if (has(other, *label) == present) append(&kept, *label);
    return kept;
}

static bool is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }

/* Reads one term, giving its ellipsis `hidden` axes. */
static labels read_term(const char **cursor, int hidden)
{
    labels term = {0};
    const char *at = *cursor;
    for (; is_letter(*at) || *at == ' ' || km_starts_with(at, "..."); at++) {
        if (*at == '.') {
            for (; hidden > 0; hidden--) append(&term, (char)('0' + hidden));
            at += 2;
        } else if (*at != ' ') {
            append(&term, *at);
        }
    }
    *cursor = at;
    return term;
}

static operand read_operand(const char *equation, const char **cursor, km_value *value,
                            int *most_hidden)
{
    const char *start = *cursor;
    labels named = read_term(&start, 0);
    int hidden = km_rank(value) - length(&named);
    operand x = {value, read_term(cursor, hidden)};
    if (length(&x.axes) != km_rank(value)) {
        km_fail(KM_BAD_CONFIG, "the equation %q does not fit the shape %S", equation,
                &value->shape);
    }
    *most_hidden = km_max(*most_hidden, hidden);
    return x;
}

static labels read_result(const char *equation, const char *cursor, labels all, int hidden)
{
    bool is_explicit = km_starts_with(cursor, "->");
    const char *term = is_explicit ? cursor + 2 : "...";
    labels result = read_term(&term, hidden);
    if (is_explicit ? *term : *cursor)
        refuse(equation, "is malformed, or has another number of operands");
    for (char label = 'A'; !is_explicit && label <= 'z'; label++)
        if (has(&all, label) && strchr(all.text, label) == strrchr(all.text, label))
            append(&result, label);
    for (int axis = 0; result.text[axis]; axis++)
        if (!has(&all, result.text[axis]) || position(&result, result.text[axis]) != axis)
            refuse(equation, "has an output axis that is repeated, or is in no input");
    return result;
}

/* `order` holds each of the operand's labels once. */
static km_value *arranged(km_program *p, const operand *x, labels order)
{
    if (km_equal(order.text, x->axes.text)) return x->value;
    int axes[KM_MAX_RANK];
    for (int axis = 0; order.text[axis]; axis++) axes[axis] = position(&x->axes, order.text[axis]);
    return km_transpose(p, x->value, axes);
}

/* Replaces two axes of one label by their diagonal, in the place of the first. */
static void take_diagonal(km_program *p, operand *x, int first, int second)
{
    int size = km_dim(x->value, first);
    if (!km_sizes_agree(size, km_dim(x->value, second)))
        km_fail(KM_BAD_CONFIG, "a repeated axis has two sizes in %S", &x->value->shape);
    km_value *value = km_move_axis(p, x->value, second, first + 1);
    km_shape shape = value->shape;
    km_shape_remove(&shape, first);
    shape.dims[first] = km_size_times(size, size);
    x->value = km_slice(p, km_reshape(p, value, shape), first, 0, size, km_max(size, 0) + 1);
    drop(&x->axes, second);
}

/* Takes diagonals, and sums the axes that nothing else needs. */
static void simplify(km_program *p, operand *x, const labels *other, const labels *result)
{
    for (int axis = length(&x->axes) - 1; axis >= 0; axis--) {
        char label = x->axes.text[axis];
        if (position(&x->axes, label) < axis) {
            take_diagonal(p, x, position(&x->axes, label), axis);
        } else if (!has(other, label) && !has(result, label)) {
            x->value = km_reduce(p, KM_SUM, x->value, 1U << axis, false);
            drop(&x->axes, axis);
        }
    }
}

static int size_of(const operand *x, char label)
{
    return km_dim(x->value, position(&x->axes, label));
}

/* The matrix kernel takes only floats, so integers are multiplied out, a few terms at a time. */
km_value *km_exact_matmul(km_program *p, km_value *a, km_value *b)
{
    enum { PRODUCTS_AT_ONCE = 1 << 20 };
    km_dtype dtype = km_promote(a->dtype, b->dtype);
    km_value *rounded = km_cast(p, km_matmul(p, a, b), dtype);
    if (dtype == KM_FLOAT32 || p->is_symbolic) return rounded;
    int depth = km_dim(a, -1), step = km_max(PRODUCTS_AT_ONCE / km_max(km_count(rounded), 1), 1);
    a = km_expand_dims(p, a, -1);
    if (km_rank(b) > 2) b = km_expand_dims(p, b, -3);
    km_value *sum = km_fill(p, dtype, rounded->shape, 0);
    for (int at = 0, size = 0; at < depth; at += size) {
        size = km_min(step, depth - at);
        km_value *terms =
            km_multiply(p, km_slice(p, a, -2, at, size, 1), km_slice(p, b, -2, at, size, 1));
        sum = km_add(p, sum, km_reduce(p, KM_SUM, terms, km_last_axis(terms) >> 1, false));
    }
    return km_cast(p, sum, dtype);
}

static operand contract(km_program *p, const operand *a, const operand *b, const labels *result)
{
    labels shared = filtered(a->axes, &b->axes, true);
    labels batch = filtered(shared, result, true);
    labels inner = filtered(shared, result, false);
    labels rows = filtered(a->axes, &shared, false);
    labels columns = filtered(b->axes, &shared, false);
    for (const char *label = inner.text; *label; label++) {
        if (!km_sizes_agree(size_of(a, *label), size_of(b, *label))) {
            km_fail(KM_BAD_CONFIG, "axis %c has different sizes in %S and %S", *label,
                    &a->value->shape, &b->value->shape);
        }
    }

    int lead = length(&batch);
    km_value *left = arranged(p, a, joined(joined(batch, rows), inner));
    left = km_merge_axes(p, left, lead + length(&rows), km_rank(left));
    if (lead) /* otherwise the rows may keep their axes */
        left = km_merge_axes(p, left, lead, km_rank(left) - 1);
    km_value *right = arranged(p, b, joined(joined(batch, inner), columns));
    right = km_merge_axes(p, right, lead + length(&inner), km_rank(right));
    right = km_merge_axes(p, right, lead, km_rank(right) - 1);
    km_value *product = km_exact_matmul(p, left, right);

    km_shape shape = product->shape;
    shape.rank = lead;
    for (const char *label = rows.text; *label; label++)
        km_shape_append(&shape, size_of(a, *label));
    for (const char *label = columns.text; *label; label++)
        km_shape_append(&shape, size_of(b, *label));
    if (!km_shapes_equal(&shape, &product->shape)) product = km_reshape(p, product, shape);
    return (operand){product, joined(joined(batch, rows), columns)};
}

km_value *km_einsum(km_program *p, const char *equation, km_value *a, km_value *b)
{
    const char *cursor = equation;
    int hidden = 0;
    operand first = read_operand(equation, &cursor, a, &hidden);
    operand second = {0};
    if (b) {
        if (*cursor++ != ',') refuse(equation, "must have two operands");
        second = read_operand(equation, &cursor, b, &hidden);
    }
    labels result = read_result(equation, cursor, joined(first.axes, second.axes), hidden);
    simplify(p, &first, &second.axes, &result);
    if (b) {
        simplify(p, &second, &first.axes, &result);
        first = contract(p, &first, &second, &result);
    }
    return arranged(p, &first, result);
}
