/* Reading a function's arguments. */
#include "functions/function.h"

#include <math.h>
#include <string.h>

enum { MAX_INTEGERS = 1 << 20, MAX_ENTRIES = 32, LONGEST_CHOICE = 32 };

static const char *describe(km_arena *arena, const km_arg *arg)
{
    switch (arg->kind) {
    case KM_ARG_NONE: return "nothing";
    case KM_ARG_TENSOR:
        return km_format(arena, "%s %T tensor of shape %S",
                         *km_dtype_name(arg->value->dtype) == 'i' ? "an" : "a", arg->value->dtype,
                         &arg->value->shape);
    case KM_ARG_BOOL: return arg->integer ? "True" : "False";
    case KM_ARG_INTEGER:
    case KM_ARG_FLOAT: return km_format(arena, "%g", arg->number);
    case KM_ARG_STRING: return km_format(arena, "%q", arg->text);
    case KM_ARG_LIST: return km_format(arena, "a list of %d", arg->count);
    case KM_ARG_DICT: return "a dict";
    default: return "a slice";
    }
}

bool km_names_parameter(const char *names, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = names; at; at = strchr(at, '|')) {
        at += *at == '|';
        if (strncmp(at, name, length) == 0 && (!at[length] || at[length] == '|')) return true;
    }
    return false;
}

/* Its position among the arguments, or their count when there is none. */
static int find_argument(const km_fn *f, const char *name)
{
    if (km_equal(name, KM_FIRST)) return 0;
    if (km_equal(name, KM_SECOND)) return km_min(1, f->argument_count);
    int at = 0;
    while (at < f->argument_count && !km_names_parameter(f->arguments[at].key, name)) at++;
    return at;
}

const km_arg *km_fn_arg(const km_fn *f, const char *name)
{
    static const km_arg none = {.key = ""};
    int at = find_argument(f, name);
    return at < f->argument_count ? &f->arguments[at] : &none;
}

void km_fn_set(km_fn *f, const char *name, km_arg value)
{
    int at = find_argument(f, name);
    value.key = at < f->argument_count ? f->arguments[at].key : name;
    f->arguments[at] = value;
    f->argument_count = km_max(f->argument_count, at + 1);
}

void km_fn_refuse(const km_fn *f, const char *name, const char *expected)
{
    const km_arg *arg = km_fn_arg(f, name);
    const char *usual_name = km_arena_copy(f->p->arena, arg->key, strcspn(arg->key, "|"));
    km_fail(KM_BAD_CONFIG, "%s needs %s for %q, but was given %s", f->name, expected, usual_name,
            describe(f->p->arena, arg));
}

km_value *km_fn_checked(km_fn *f, km_value *x, km_value *is_valid, const char *expected)
{
    km_program *p = f->p;
    if (p->is_symbolic) return x; /* where the test may rest on a size that is unknown */
    const char *message = km_format(p->arena, "%s needs %s", f->name, expected);
    km_value *inputs[] = {x, km_cast(p, is_valid, KM_BOOL)};
    return km_emit(p, KM_CHECK, inputs, 2, message, strlen(message) + 1, x->dtype, x->shape);
}

bool km_fn_given(const km_fn *f, const char *name)
{
    return km_fn_arg(f, name)->kind != KM_ARG_NONE;
}

void km_fn_need_rank(const km_fn *f, const km_value *x, int least, int most)
{
    if (km_rank(x) < least || km_rank(x) > most)
        km_fail(KM_BAD_CONFIG, "%s needs a tensor of rank %d to %d, but was given shape %S",
                f->name, least, most, &x->shape);
}

km_value *km_fn_return(km_fn *f, km_value *const *results, int count)
{
    f->result = km_tensor_list_arg(f->p, results, count);
    f->result.is_tuple = true;
    return NULL;
}

km_value *km_fn_return_pair(km_fn *f, km_value *first, km_value *second)
{
    return km_fn_return(f, (km_value *[]){first, second}, 2);
}

km_value *km_fn_return_named(km_fn *f, const char *names, km_value *const *values)
{
    int count = 1;
    for (const char *at = names; *at; at++) count += *at == ' ';
    km_fn_return(f, values, count);
    for (int i = 0; i < count; i++, names += strcspn(names, " ") + 1)
        f->result.items[i].key = km_arena_copy(f->p->arena, names, strcspn(names, " "));
    return NULL;
}

bool km_fn_may_be_tensorflow_1(const km_fn *f)
{
    return f->caller->may_be_tensorflow_1 && !km_starts_with(f->name, "tf.compat.");
}

/* ---- Tensors ---- */

km_value *km_fn_tensor(km_fn *f, const char *name)
{
    const km_arg *arg = km_fn_arg(f, name);
    if (arg->kind == KM_ARG_NONE || arg->kind > KM_ARG_LIST) km_fn_refuse(f, name, "a tensor");
    return km_arg_tensor(f->p, arg);
}

km_value *km_fn_numeric(km_fn *f, const char *name)
{
    km_value *x = km_fn_tensor(f, name);
    if (!km_is_real(x->dtype)) km_fn_refuse(f, name, "real numbers");
    return x;
}

km_value *km_fn_floats(km_fn *f, const char *name)
{
    return km_cast(f->p, km_fn_numeric(f, name), KM_FLOAT32);
}

km_value *km_fn_indices(km_fn *f, const char *name)
{
    km_value *x = km_fn_numeric(f, name);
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

km_value *km_fn_operand(km_fn *f, const char *name, const km_value *like)
{
    km_value *x = km_fn_tensor(f, name);
    if (km_fn_arg(f, name)->kind == KM_ARG_TENSOR || !x->is_constant) return x;
    if (!km_is_real(x->dtype) || !km_is_real(like->dtype) || like->dtype == KM_BOOL) return x;
    bool converts =
        like->dtype == KM_FLOAT32 || (x->dtype != KM_FLOAT32 && all_fit(x, like->dtype));
    return converts ? km_cast(f->p, x, like->dtype) : x;
}

void km_fn_operands(km_fn *f, const char *first, const char *second, km_value **a, km_value **b)
{
    if (km_fn_arg(f, first)->kind == KM_ARG_TENSOR || km_fn_arg(f, second)->kind != KM_ARG_TENSOR) {
        *a = km_fn_tensor(f, first);
        *b = km_fn_operand(f, second, *a);
    } else {
        *b = km_fn_tensor(f, second);
        *a = km_fn_operand(f, first, *b);
    }
    km_dtype dtype = km_promote((*a)->dtype, (*b)->dtype);
    *a = km_cast(f->p, *a, dtype);
    *b = km_cast(f->p, *b, dtype);
}

km_value **km_fn_tensors(km_fn *f, const char *name, int *count)
{
    const km_arg *list = km_fn_arg(f, name);
    if (list->kind != KM_ARG_LIST || list->count == 0) km_fn_refuse(f, name, "a list of tensors");
    *count = list->count;
    km_value **values = KM_ARRAY(f->p->arena, km_value *, list->count);
    for (int i = 0; i < list->count; i++) values[i] = km_arg_tensor(f->p, &list->items[i]);
    km_dtype dtype = KM_BOOL; /* which any other outranks; an empty list has none of its own */
    for (int i = 0; i < list->count; i++) {
        bool has_dtype = list->items[i].kind != KM_ARG_LIST || list->items[i].count;
        if (has_dtype) dtype = km_promote(dtype, values[i]->dtype);
    }
    for (int i = 0; i < list->count; i++) values[i] = km_cast(f->p, values[i], dtype);
    return values;
}

/* ---- Options ---- */

/* km_data_size() for an int32 of either sign. A negative one takes a second question. */
static int data_integer(km_program *p, km_value *x)
{
    km_value *is_negative = km_with_number(p, KM_LESS, x, 0);
    int found = km_data_size(p, km_select(p, is_negative, km_typed_scalar(p, KM_INT32, INT32_MAX),
                                          km_with_number(p, KM_MINIMUM, x, INT32_MAX - 1)));
    return found < INT32_MAX ? found : ~km_data_size(p, km_with_number(p, KM_BIT_XOR, x, -1));
}

km_value *km_fn_scalar(km_fn *f, const char *name, km_dtype dtype)
{
    km_value *x = km_fn_numeric(f, name);
    if (!km_sizes_agree(km_count(x), 1)) km_fn_refuse(f, name, "one number");
    return km_cast(f->p, km_reshape(f->p, x, KM_SCALAR), dtype);
}

bool km_fn_is_fixed(const km_fn *f, const char *name)
{
    const km_arg *arg = km_fn_arg(f, name);
    if (arg->kind != KM_ARG_TENSOR) return km_is_number(arg);
    return arg->value->is_constant && !km_rank(arg->value) && km_is_real(arg->value->dtype);
}

static double fixed_number(const km_fn *f, const char *name)
{
    const km_arg *arg = km_fn_arg(f, name);
    if (km_is_number(arg)) return arg->number;
    const km_value *x = arg->kind == KM_ARG_TENSOR ? arg->value : NULL;
    if (!x || !x->is_constant || km_count(x) != 1 || !km_is_real(x->dtype))
        km_fn_refuse(f, name, "a constant number");
    if (x->dtype == KM_FLOAT32) return *(const float *)x->data;
    return (double)km_load_integer(x->dtype, x->data, 0);
}

double km_fn_number(km_fn *f, const char *name)
{
    const km_arg *arg = km_fn_arg(f, name);
    if (arg->kind != KM_ARG_TENSOR || arg->value->is_constant) return fixed_number(f, name);
    if (arg->value->dtype != KM_FLOAT32) return km_fn_integer(f, name);
    km_value *x = km_fn_scalar(f, name, KM_FLOAT32);
    f->has_guessed |= f->p->is_symbolic;
    if (f->p->is_symbolic) return 0.5; /* which suits a rate, a share and a step */
    union {
        int32_t bits;
        float number;
    } found = {data_integer(f->p, km_reinterpret(f->p, x, KM_INT32, KM_SCALAR))};
    return found.number;
}

bool km_fn_flag(const km_fn *f, const char *name)
{
    return km_fn_given(f, name) && fixed_number(f, name) != 0;
}

const char *km_fn_text(const km_fn *f, const char *name)
{
    if (km_fn_arg(f, name)->kind != KM_ARG_STRING) km_fn_refuse(f, name, "a string");
    return km_fn_arg(f, name)->text;
}

const char *km_fn_choice(const km_fn *f, const char *name, const char *choices)
{
    char word[LONGEST_CHOICE] = {0};
    const char *text = km_fn_arg(f, name)->kind == KM_ARG_STRING ? km_fn_arg(f, name)->text : "?";
    for (int i = 0; i < LONGEST_CHOICE - 1 && text[i]; i++)
        word[i] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] + 'a' - 'A' : text[i]);
    if (km_word_index(choices, word) < 0)
        km_fn_refuse(f, name, km_format(f->p->arena, "one of (%s)", choices));
    return km_arena_string(f->p->arena, word);
}

km_dtype km_python_dtype(const char *name)
{
    return km_equal(name, "int")     ? KM_INT64
           : km_equal(name, "float") ? KM_FLOAT32
                                     : km_dtype_named(name);
}

km_dtype km_fn_dtype(const km_fn *f, const char *name, km_dtype fallback)
{
    return km_fn_given(f, name) ? km_python_dtype(km_fn_text(f, name)) : fallback;
}

bool km_fn_is_channels_first(const km_fn *f, const char *name)
{
#define FIRST_FORMS "channels_first ncw nchw ncdhw nc..."
    const char *forms = "channels_last nwc nhwc ndhwc n...c " FIRST_FORMS;
    return km_fn_given(f, name) && km_word_index(FIRST_FORMS, km_fn_choice(f, name, forms)) >= 0;
}

/* ---- Integers, which may come from shape arithmetic or from data ---- */

static int saturated(double number) { return (int)fmax(-INT32_MAX, fmin(number, INT32_MAX)); }

static int tensor_element(km_program *p, km_value *x, int index)
{
    if (x->dtype == KM_FLOAT32) x = km_cast(p, x, KM_INT32);
    int64_t known = km_known_integer(x, index);
    if (known != KM_UNKNOWN_ELEMENT) return saturated((double)known);
    if (p->is_symbolic) return KM_UNKNOWN_ELEMENT;
    km_value *element = km_element_at(p, x, index);
    if (element->is_constant) return saturated((double)km_known_integer(element, 0));
    return saturated(data_integer(p, km_saturate(p, element, KM_INT32)));
}

int km_fn_element(km_fn *f, const char *name, const km_arg *arg)
{
    if (arg->kind == KM_ARG_LIST && arg->count == 1) arg = arg->items;
    if (km_is_number(arg) && arg->number == floor(arg->number)) return saturated(arg->number);
    if (arg->kind != KM_ARG_TENSOR || km_count(arg->value) != 1 || !km_is_real(arg->value->dtype))
        km_fn_refuse(f, name, "whole numbers");
    return tensor_element(f->p, arg->value, 0);
}

int km_fn_integer(km_fn *f, const char *name)
{
    int value = km_fn_element(f, name, km_fn_arg(f, name));
    f->has_guessed |= value == KM_UNKNOWN_ELEMENT;
    return value == KM_UNKNOWN_ELEMENT ? 0 : value;
}

int km_fn_count(km_fn *f, const char *name)
{
    int value = km_fn_element(f, name, km_fn_arg(f, name));
    if (value < 1) km_fn_refuse(f, name, value == KM_UNKNOWN_ELEMENT ? "a constant" : "1 or more");
    return value;
}

int km_as_size(int element)
{
    return element == KM_UNKNOWN_ELEMENT ? KM_UNKNOWN : km_size(element);
}

int km_fn_size(km_fn *f, const char *name)
{
    return km_as_size(km_fn_element(f, name, km_fn_arg(f, name)));
}

/* Counts the integers in `arg`, and stores them too once `found` has room. */
static void collect(km_fn *f, const char *name, const km_arg *arg, int depth, km_integers *found)
{
    if (arg->kind == KM_ARG_LIST && depth < 2) {
        for (int i = 0; i < arg->count; i++) collect(f, name, &arg->items[i], depth + 1, found);
        return;
    }
    int count = arg->kind == KM_ARG_TENSOR ? km_count(arg->value) : 1;
    if (count == KM_UNKNOWN || count > MAX_INTEGERS - found->count)
        km_fn_refuse(f, name, "a short list of known length");
    if (count > 1 && !km_is_real(arg->value->dtype)) km_fn_refuse(f, name, "whole numbers");
    for (int i = 0; found->values && i < count; i++)
        found->values[found->count + i] =
            count == 1 ? km_fn_element(f, name, arg) : tensor_element(f->p, arg->value, i);
    found->count += count;
}

km_integers km_fn_integers(km_fn *f, const char *name)
{
    km_integers found = {0};
    collect(f, name, km_fn_arg(f, name), 0, &found);
    found = (km_integers){.values = KM_ARRAY(f->p->arena, int, found.count + 1)};
    collect(f, name, km_fn_arg(f, name), 0, &found);
    return found;
}

km_integers km_fn_axis_list(km_fn *f, const char *name)
{
    km_integers axes = km_fn_integers(f, name);
    bool is_known = true;
    for (int i = 0; i < axes.count; i++) is_known &= axes.values[i] != KM_UNKNOWN_ELEMENT;
    for (int i = 0; i < axes.count && !is_known; i++) axes.values[i] = i;
    f->has_guessed |= !is_known;
    return axes;
}

km_shape km_fn_shape(km_fn *f, const char *name)
{
    km_integers sizes = km_fn_integers(f, name);
    km_shape shape = KM_SCALAR;
    for (int i = 0; i < sizes.count; i++) km_shape_append(&shape, km_as_size(sizes.values[i]));
    return shape;
}

int km_fn_axis(km_fn *f, const char *name, int rank)
{
    return km_axis(km_fn_integer(f, name), rank);
}

unsigned km_fn_axes(km_fn *f, const char *name, int rank)
{
    if (!km_fn_given(f, name)) return (1U << rank) - 1;
    km_integers list = km_fn_axis_list(f, name);
    unsigned axes = 0;
    for (int i = 0; i < list.count; i++) axes |= 1U << km_axis(list.values[i], rank);
    return axes;
}

int km_fn_axis_or_flatten(km_fn *f, const char *name, km_value **x)
{
    if (km_fn_given(f, name)) return km_fn_axis(f, name, km_rank(*x));
    *x = km_flattened(f->p, *x);
    return 0;
}

/* ---- Positions ---- */

bool km_depends_on_run(const km_arg *arg)
{
    bool depends = arg->kind == KM_ARG_TENSOR && !arg->value->is_constant;
    for (int i = 0; i < arg->count; i++) depends |= km_depends_on_run(&arg->items[i]);
    return depends;
}

km_value *km_fn_position(km_fn *f, const char *name, const km_arg *arg)
{
    if (!km_depends_on_run(arg))
        return km_typed_scalar(f->p, KM_INT32, km_fn_element(f, name, arg));
    km_value *x = km_arg_tensor(f->p, arg);
    if (km_count(x) != 1 || !km_is_real(x->dtype)) km_fn_refuse(f, name, "whole numbers");
    x = km_reshape(f->p, x, KM_SCALAR);
    return x->dtype == KM_INT64 ? x : km_cast(f->p, x, KM_INT32);
}

const km_arg *km_fn_entries(km_fn *f, const char *name, int *count)
{
    const km_arg *given = km_fn_arg(f, name);
    if (!km_depends_on_run(given)) {
        km_integers known = km_fn_integers(f, name);
        km_arg *entries = km_list_arg(f->p, *count = known.count).items;
        for (int i = 0; i < known.count; i++) entries[i] = km_integer_arg(known.values[i]);
        return entries;
    }
    *count = given->kind == KM_ARG_TENSOR ? km_count(given->value) : given->count;
    if (given->kind == KM_ARG_LIST) return given->items;
    if (given->kind != KM_ARG_TENSOR || *count < 0 || *count > MAX_ENTRIES)
        km_fn_refuse(f, name, "a short list of known length");
    km_arg *entries = km_list_arg(f->p, *count).items;
    for (int i = 0; i < *count; i++)
        entries[i] = km_tensor_arg(km_element_at(f->p, given->value, i));
    return entries;
}
