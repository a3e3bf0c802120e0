/* Reading a function's arguments. */
#include "functions/function.h"

#include <math.h>
#include <string.h>

enum { MAX_INTEGERS = 1 << 20, LONGEST_CHOICE = 32 };

static const char *describe(km_arena *arena, const km_arg *arg)
{
    switch (arg->kind) {
    case KM_ARG_NONE: return "nothing";
    case KM_ARG_TENSOR:
        return km_format(arena, "a %T tensor of shape %S", arg->value->dtype, &arg->value->shape);
    case KM_ARG_BOOL: return arg->integer ? "True" : "False";
    case KM_ARG_INTEGER:
    case KM_ARG_FLOAT: return km_format(arena, "%g", arg->number);
    case KM_ARG_STRING: return km_format(arena, "%q", arg->text);
    case KM_ARG_LIST: return km_format(arena, "a list of %d", arg->count);
    case KM_ARG_DICT: return "a dict";
    default: return "a slice";
    }
}

void km_fn_refuse(const km_fn *f, int slot, const char *expected)
{
    const km_arg *arg = &f->slots[slot];
    km_fail(KM_BAD_CONFIG, "%s needs %s for %q, but was given %s", f->name, expected,
            arg->key ? arg->key : "", describe(f->p->arena, arg));
}

bool km_fn_given(const km_fn *f, int slot) { return f->slots[slot].kind != KM_ARG_NONE; }

bool km_is_number(const km_arg *arg)
{
    return arg->kind == KM_ARG_BOOL || arg->kind == KM_ARG_INTEGER || arg->kind == KM_ARG_FLOAT;
}

void km_fn_need_rank(const km_fn *f, const km_value *x, int least, int most)
{
    if (km_rank(x) < least || km_rank(x) > most)
        km_fail(KM_BAD_CONFIG, "%s needs a tensor of rank %d to %d, but was given shape %S",
                f->name, least, most, &x->shape);
}

km_value *km_fn_return_pair(km_fn *f, km_value *first, km_value *second)
{
    f->result = km_tensor_list_arg(f->p, (km_value *[]){first, second}, 2);
    f->result.is_tuple = true;
    return NULL;
}

bool km_fn_may_be_tensorflow_1(const km_fn *f)
{
    const km_layer *layer = f->call->layer;
    if (!km_equal(layer->class_name, "Lambda") || km_starts_with(f->name, "tf.compat."))
        return false;
    /* TensorFlow 1.15 came with Keras 2.2.4, and Keras 2.3 ran on either. */
    km_dialect keras = layer->dialect;
    return keras.major == 1 || (keras.major == 2 && keras.minor >= 0 && keras.minor <= 3);
}

/* ---- Tensors ---- */

km_value *km_fn_tensor(km_fn *f, int slot)
{
    const km_arg *arg = &f->slots[slot];
    if (arg->kind == KM_ARG_NONE || arg->kind > KM_ARG_LIST) km_fn_refuse(f, slot, "a tensor");
    return km_arg_tensor(f->p, arg);
}

static bool is_real(km_dtype dtype) { return dtype != KM_STRING && dtype != KM_COMPLEX64; }

km_value *km_fn_numeric(km_fn *f, int slot)
{
    km_value *x = km_fn_tensor(f, slot);
    if (!is_real(x->dtype)) km_fn_refuse(f, slot, "real numbers");
    return x;
}

km_value *km_fn_floats(km_fn *f, int slot)
{
    return km_cast(f->p, km_fn_numeric(f, slot), KM_FLOAT32);
}

km_value *km_fn_indices(km_fn *f, int slot)
{
    km_value *x = km_fn_numeric(f, slot);
    return x->dtype == KM_INT64 ? x : km_cast(f->p, x, KM_INT32);
}

static bool all_fit(const km_value *integers, km_dtype dtype)
{
    for (int i = 0; i < km_count(integers); i++) {
        int64_t wanted = km_known_integer(integers, i), stored = 0;
        km_store_integer(dtype, &stored, 0, wanted);
        if (km_load_integer(dtype, &stored, 0) != wanted) return false;
    }
    return true;
}

km_value *km_fn_operand(km_fn *f, int slot, const km_value *like)
{
    km_value *x = km_fn_tensor(f, slot);
    if (f->slots[slot].kind == KM_ARG_TENSOR || !x->is_constant) return x;
    if (!is_real(x->dtype) || !is_real(like->dtype) || like->dtype == KM_BOOL) return x;
    bool converts =
        like->dtype == KM_FLOAT32 || (x->dtype != KM_FLOAT32 && all_fit(x, like->dtype));
    return converts ? km_cast(f->p, x, like->dtype) : x;
}

/* The narrowest dtype that holds both. */
static km_dtype promote(km_dtype a, km_dtype b)
{
    if (a == b || b == KM_BOOL || !is_real(a)) return a;
    if (a == KM_BOOL || !is_real(b)) return b;
    if (a == KM_FLOAT32 || b == KM_FLOAT32) return KM_FLOAT32;
    km_dtype wide = km_dtype_size(a) >= km_dtype_size(b) ? a : b, narrow = wide == a ? b : a;
    bool wide_is_signed = wide != KM_UINT8 && wide != KM_UINT16 && wide != KM_UINT32;
    bool narrow_is_signed = narrow != KM_UINT8 && narrow != KM_UINT16 && narrow != KM_UINT32;
    int size = km_dtype_size(wide);
    if (size > km_dtype_size(narrow) && (wide_is_signed || !narrow_is_signed)) return wide;
    return size == 1 ? KM_INT16 : size == 2 ? KM_INT32 : KM_INT64;
}

void km_fn_operands(km_fn *f, int first, int second, km_value **a, km_value **b)
{
    if (f->slots[first].kind == KM_ARG_TENSOR || f->slots[second].kind != KM_ARG_TENSOR) {
        *a = km_fn_tensor(f, first);
        *b = km_fn_operand(f, second, *a);
    } else {
        *b = km_fn_tensor(f, second);
        *a = km_fn_operand(f, first, *b);
    }
    km_dtype dtype = promote((*a)->dtype, (*b)->dtype);
    *a = km_cast(f->p, *a, dtype);
    *b = km_cast(f->p, *b, dtype);
}

km_value **km_fn_tensors(km_fn *f, int slot, int *count)
{
    const km_arg *list = &f->slots[slot];
    if (list->kind != KM_ARG_LIST || list->count == 0) km_fn_refuse(f, slot, "a list of tensors");
    *count = list->count;
    km_value **values = KM_ARRAY(f->p->arena, km_value *, list->count);
    for (int i = 0; i < list->count; i++) values[i] = km_arg_tensor(f->p, &list->items[i]);
    km_dtype dtype = values[0]->dtype;
    for (int i = 1; i < list->count; i++) dtype = promote(dtype, values[i]->dtype);
    for (int i = 0; i < list->count; i++) values[i] = km_cast(f->p, values[i], dtype);
    return values;
}

/* ---- Options ---- */

double km_fn_number(const km_fn *f, int slot)
{
    const km_arg *arg = &f->slots[slot];
    if (km_is_number(arg)) return arg->number;
    const km_value *x = arg->kind == KM_ARG_TENSOR ? arg->value : NULL;
    if (!x || !x->is_constant || km_count(x) != 1 || !is_real(x->dtype))
        km_fn_refuse(f, slot, "a constant number");
    if (x->dtype == KM_FLOAT32) return *(const float *)x->data;
    return (double)km_load_integer(x->dtype, x->data, 0);
}

bool km_fn_flag(const km_fn *f, int slot)
{
    return km_fn_given(f, slot) && km_fn_number(f, slot) != 0;
}

const char *km_fn_text(const km_fn *f, int slot)
{
    if (f->slots[slot].kind != KM_ARG_STRING) km_fn_refuse(f, slot, "a string");
    return f->slots[slot].text;
}

int km_fn_choice(const km_fn *f, int slot, const char *choices)
{
    char word[LONGEST_CHOICE] = {0};
    const char *text = f->slots[slot].kind == KM_ARG_STRING ? f->slots[slot].text : "?";
    for (int i = 0; i < LONGEST_CHOICE - 1 && text[i]; i++)
        word[i] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] + 'a' - 'A' : text[i]);
    int choice = km_word_index(choices, word);
    if (choice < 0) km_fn_refuse(f, slot, km_format(f->p->arena, "one of (%s)", choices));
    return choice;
}

km_dtype km_fn_dtype(const km_fn *f, int slot, km_dtype fallback)
{
    return km_fn_given(f, slot) ? km_dtype_named(km_fn_text(f, slot)) : fallback;
}

bool km_fn_is_channels_first(const km_fn *f, int slot)
{
    enum { LAST_FORMS = 5 };
    const char *forms = "channels_last nwc nhwc ndhwc n...c channels_first ncw nchw ncdhw nc...";
    return km_fn_given(f, slot) && km_fn_choice(f, slot, forms) >= LAST_FORMS;
}

/* ---- Integers, which may come from shape arithmetic or from data ---- */

static int saturated(double number) { return (int)fmax(-INT32_MAX, fmin(number, INT32_MAX)); }

static int tensor_element(km_program *p, km_value *x, int index)
{
    if (x->dtype == KM_FLOAT32) x = km_cast(p, x, KM_INT32);
    int64_t known = km_known_integer(x, index);
    if (known != KM_UNKNOWN_ELEMENT) return saturated((double)known);
    if (p->is_symbolic) return KM_UNKNOWN_ELEMENT;
    km_value *entry = km_slice(p, km_flattened(p, x), 0, index, 1, 1);
    return km_data_size(p, km_reshape(p, km_cast(p, entry, KM_INT32), KM_SCALAR));
}

int km_fn_element(km_fn *f, int slot, const km_arg *arg)
{
    if (arg->kind == KM_ARG_LIST && arg->count == 1) arg = arg->items;
    if (km_is_number(arg) && arg->number == floor(arg->number)) return saturated(arg->number);
    if (arg->kind != KM_ARG_TENSOR || km_count(arg->value) != 1 || !is_real(arg->value->dtype))
        km_fn_refuse(f, slot, "whole numbers");
    return tensor_element(f->p, arg->value, 0);
}

int km_fn_integer(km_fn *f, int slot)
{
    int value = km_fn_element(f, slot, &f->slots[slot]);
    if (value == KM_UNKNOWN_ELEMENT) km_fn_refuse(f, slot, "a constant");
    return value;
}

int km_fn_count(km_fn *f, int slot)
{
    int value = km_fn_integer(f, slot);
    if (value < 1) km_fn_refuse(f, slot, "1 or more");
    return value;
}

int km_as_size(int element)
{
    return element == KM_UNKNOWN_ELEMENT ? KM_UNKNOWN : km_size(element);
}

int km_fn_size(km_fn *f, int slot) { return km_as_size(km_fn_element(f, slot, &f->slots[slot])); }

/* Counts the integers in `arg`, and stores them too once `found` has room. */
static void collect(km_fn *f, int slot, const km_arg *arg, int depth, km_integers *found)
{
    if (arg->kind == KM_ARG_LIST && depth < 2) {
        for (int i = 0; i < arg->count; i++) collect(f, slot, &arg->items[i], depth + 1, found);
        return;
    }
    int count = arg->kind == KM_ARG_TENSOR ? km_count(arg->value) : 1;
    if (count == KM_UNKNOWN || count > MAX_INTEGERS - found->count)
        km_fn_refuse(f, slot, "a short list of known length");
    if (count > 1 && !is_real(arg->value->dtype)) km_fn_refuse(f, slot, "whole numbers");
    for (int i = 0; found->values && i < count; i++)
        found->values[found->count + i] =
            count == 1 ? km_fn_element(f, slot, arg) : tensor_element(f->p, arg->value, i);
    found->count += count;
}

km_integers km_fn_integers(km_fn *f, int slot)
{
    km_integers found = {0};
    collect(f, slot, &f->slots[slot], 0, &found);
    found = (km_integers){.values = KM_ARRAY(f->p->arena, int, found.count + 1)};
    collect(f, slot, &f->slots[slot], 0, &found);
    return found;
}

km_shape km_fn_shape(km_fn *f, int slot)
{
    km_integers sizes = km_fn_integers(f, slot);
    km_shape shape = KM_SCALAR;
    for (int i = 0; i < sizes.count; i++) km_shape_append(&shape, km_as_size(sizes.values[i]));
    return shape;
}

int km_fn_axis(km_fn *f, int slot, int rank) { return km_axis(km_fn_integer(f, slot), rank); }

unsigned km_fn_axes(km_fn *f, int slot, int rank)
{
    if (!km_fn_given(f, slot)) return (1U << rank) - 1;
    km_integers list = km_fn_integers(f, slot);
    unsigned axes = 0;
    for (int i = 0; i < list.count; i++) {
        if (list.values[i] == KM_UNKNOWN_ELEMENT) km_fn_refuse(f, slot, "constants");
        axes |= 1U << km_axis(list.values[i], rank);
    }
    return axes;
}

int km_fn_axis_or_flatten(km_fn *f, int slot, km_value **x)
{
    if (km_fn_given(f, slot)) return km_fn_axis(f, slot, km_rank(*x));
    *x = km_flattened(f->p, *x);
    return 0;
}
