/* What a Lambda can call: the tensor functions, and the little of Python and NumPy around them. */
#include "functions/activation-names.h"
#include "python/python.h"

#include <math.h>
#include <string.h>

static km_value *returning(km_fn *f, km_arg result)
{
    f->result = result;
    return NULL;
}

static bool is_scalar(const km_arg *x)
{
    return km_is_number(x) || (x->kind == KM_ARG_TENSOR && km_rank(x->value) == 0);
}

/* ---- Built-ins. A size that only a plan knows is a scalar tensor, so they take those too. ---- */

static km_value *to_float(km_fn *f)
{
    const km_arg *x = km_fn_arg(f, KM_FIRST);
    if (x->kind == KM_ARG_STRING) {
        const char *word = km_fn_choice(f, KM_FIRST, "inf -inf nan");
        return returning(f, km_python_float(*word == 'n'   ? NAN
                                            : *word == '-' ? -INFINITY
                                                           : INFINITY));
    }
    if (!is_scalar(x)) km_fn_refuse(f, KM_FIRST, "a number");
    return km_is_number(x) ? returning(f, km_python_float(x->number)) : km_fn_floats(f, KM_FIRST);
}

enum { TRUNCATES, FLOORS, CEILS, ROUNDS };

static km_value *to_integer(km_fn *f)
{
    static double (*const of_number[])(double) = {trunc, floor, ceil, rint};
    static const km_scalar_op of_tensor[] = {KM_IDENTITY, KM_FLOOR, KM_CEIL, KM_ROUND};
    if (!is_scalar(km_fn_arg(f, KM_FIRST))) km_fn_refuse(f, KM_FIRST, "a number");
    km_value *x = km_fn_numeric(f, KM_FIRST);
    if (!x->is_constant)
        return km_cast(f->p, x->dtype == KM_FLOAT32 ? km_unary(f->p, of_tensor[f->variant], x) : x,
                       KM_INT32);
    double whole = of_number[f->variant](km_fn_number(f, KM_FIRST));
    if (!(fabs(whole) < 0x1p53)) km_fn_refuse(f, KM_FIRST, "a number below 2 ** 53");
    return returning(f, km_integer_arg((int64_t)whole));
}

static km_value *length(km_fn *f)
{
    km_arg x = *km_fn_arg(f, KM_FIRST);
    if (x.kind == KM_ARG_LIST || x.kind == KM_ARG_DICT)
        return returning(f, km_integer_arg(x.count));
    return returning(f, km_python_subscript(f->caller, km_call_path(f->caller, "ops.shape", &x, 1),
                                            km_integer_arg(0)));
}

static km_value *sequence(km_fn *f)
{
    f->result = km_python_items(f->caller, *km_fn_arg(f, KM_FIRST));
    f->result.is_tuple = f->variant;
    return NULL;
}

static km_value *make_slice(km_fn *f)
{
    const km_arg *parts = km_fn_arg(f, KM_FIRST);
    if (parts->count < 1 || parts->count > 3) km_fn_refuse(f, KM_FIRST, "one to three values");
    f->result = km_list_arg(f->p, 3);
    f->result.kind = KM_ARG_SLICE;
    memcpy(f->result.items + (parts->count == 1), parts->items, parts->count * sizeof(km_arg));
    return NULL;
}

static km_value *range(km_fn *f)
{
    int64_t start = km_fn_given(f, "stop") ? km_fn_integer(f, "start") : 0,
            stop = km_fn_integer(f, km_fn_given(f, "stop") ? "stop" : "start");
    int step = km_fn_integer(f, "step");
    if (!step) km_fn_refuse(f, "step", "a step that is not zero");
    f->result = km_python_list(f->caller, (int64_t)ceil((double)(stop - start) / step));
    for (int64_t i = 0; i < f->result.count; i++)
        f->result.items[i] = km_integer_arg(start + i * step);
    return NULL;
}

/* Folds a list with an operator; the product of a shape is the common case. */
static km_value *fold(km_fn *f)
{
    const km_arg *items = km_fn_arg(f, "items");
    if (items->kind != KM_ARG_LIST) km_fn_refuse(f, "items", "a list");
    km_arg total = *km_fn_arg(f, "start");
    for (int i = 0; i < items->count; i++) {
        if (f->variant == KM_PY_MULTIPLY && !is_scalar(&items->items[i]))
            km_fn_refuse(f, "items", "numbers");
        if (items->items[i].kind == KM_ARG_LIST) km_fn_refuse(f, "items", "numbers or tensors");
        total = km_python_binary(f->caller, f->variant, total, items->items[i]);
    }
    return returning(f, total);
}

static km_value *extreme(km_fn *f)
{
    const km_arg *items =
        km_fn_arg(f, KM_FIRST)->count == 1 ? km_fn_arg(f, KM_FIRST)->items : km_fn_arg(f, KM_FIRST);
    if (items->kind != KM_ARG_LIST || !items->count) km_fn_refuse(f, KM_FIRST, "numbers");
    km_arg best = items->items[0];
    for (int i = 0; i < items->count; i++) {
        km_arg pair[] = {best, items->items[i]};
        if (!is_scalar(&pair[1])) km_fn_refuse(f, KM_FIRST, "numbers");
        if (km_is_number(&best) && km_is_number(&pair[1]))
            best = pair[f->variant * pair[1].number > f->variant * best.number];
        else
            best = km_call_path(f->caller, f->variant > 0 ? "ops.maximum" : "ops.minimum", pair, 2);
    }
    return returning(f, best);
}

static km_value *power(km_fn *f)
{
    return returning(f, km_python_binary(f->caller, KM_PY_POWER, *km_fn_arg(f, KM_FIRST),
                                         *km_fn_arg(f, KM_SECOND)));
}

static km_value *absolute(km_fn *f)
{
    km_arg x = *km_fn_arg(f, KM_FIRST);
    if (!km_is_number(&x)) return returning(f, km_call_path(f->caller, "ops.abs", &x, 1));
    return returning(f, x.number < 0 ? km_python_unary(f->caller, KM_PY_NEGATE, x) : x);
}

/* In doubles where it can be, since the result often becomes a size. */
static km_value *real_function(km_fn *f)
{
    static const struct {
        const char *name;
        double (*apply)(double);
    } ROWS[] = {
        {"sqrt", sqrt}, {"exp", exp}, {"log", log},   {"log2", log2},   {"log10", log10},
        {"sin", sin},   {"cos", cos}, {"tanh", tanh}, {"floor", floor}, {"ceil", ceil},
    };
    const char *name = strchr(f->name, '.') + 1;
    int index = 0;
    while (!km_equal(ROWS[index].name, name)) index++;
    if (km_is_number(km_fn_arg(f, KM_FIRST)))
        return returning(f, km_python_float(ROWS[index].apply(km_fn_arg(f, KM_FIRST)->number)));
    return returning(
        f, km_call_path(f->caller, km_format(f->p->arena, "ops.%s", name), f->arguments, 1));
}

/* ---- Keras ---- */

static km_value *setting(km_fn *f) { return returning(f, *km_fn_arg(f, KM_FIRST)); }

static km_value *by_phase(km_fn *f)
{
    bool training = km_fn_given(f, "training") ? km_fn_flag(f, "training") : f->caller->training;
    return returning(f, *km_fn_arg(f, training == f->variant ? "x" : "alt"));
}

static km_value *channel_constants(km_fn *f, float first, float second, float third)
{
    km_value *x = km_constant(f->p, KM_FLOAT32, KM_SHAPE(3), (float[]){first, second, third});
    return km_fn_is_channels_first(f, "data_format") ? km_along_axis(f->p, x, 0, 3) : x;
}

static km_value *preprocess_input(km_fn *f)
{
    km_program *p = f->p;
    const char *mode = km_fn_choice(f, "mode", "unchanged caffe tf torch");
    if (km_equal(mode, "unchanged")) return km_fn_tensor(f, KM_FIRST);
    km_value *x = km_fn_floats(f, KM_FIRST);
    if (km_equal(mode, "tf")) return km_affine(p, x, 1 / 127.5F, -1);
    if (km_equal(mode, "caffe"))
        return km_subtract(p, km_reverse(p, x, km_fn_is_channels_first(f, "data_format") ? -3 : -1),
                           channel_constants(f, 103.939F, 116.779F, 123.68F));
    x = km_subtract(p, km_affine(p, x, 1 / 255.0F, 0),
                    channel_constants(f, 0.485F, 0.456F, 0.406F));
    return km_divide(p, x, channel_constants(f, 0.229F, 0.224F, 0.225F));
}

static const km_function functions[] = {
    {"builtins.float", "x", to_float},
    {"builtins.int", "x", to_integer, TRUNCATES},
    {"builtins.round", "number", to_integer, ROUNDS},
    {"math.floor", "x", to_integer, FLOORS},
    {"math.ceil", "x", to_integer, CEILS},
    {"builtins.len", "x", length},
    {"builtins.list", "items", sequence, false},
    {"builtins.tuple", "items", sequence, true},
    {"builtins.slice", "*parts", make_slice},
    {"builtins.range", "start stop step=1", range},
    {"builtins.sum", "items start=0", fold, KM_PY_ADD},
    {"math.prod np.prod", "items #start=1", fold, KM_PY_MULTIPLY},
    {"builtins.max", "*items", extreme, 1},
    {"builtins.min", "*items", extreme, -1},
    {"builtins.pow np.power", "base exp", power},
    {"builtins.abs np.abs", "x", absolute},
    {"math.sqrt math.exp math.log math.log2 math.log10 math.sin math.cos math.tanh np.sqrt np.exp "
     "np.log np.log2 np.log10 np.sin np.cos np.tanh np.floor np.ceil",
     "x", real_function},
    {"K.epsilon", "#value=1e-7", setting},
    {"K.floatx", "#value=float32", setting},
    {"K.image_data_format", "#value=channels_last", setting},
    {"K.in_train_phase", "x alt training", by_phase, true},
    {"K.in_test_phase", "x alt training", by_phase, false},
    {0}};

/* By the module in keras.applications. */
static const km_function preprocessors[] = {
    {"imagenet_utils", "x data_format mode=caffe", preprocess_input},
    {"resnet resnet50 vgg16 vgg19", "x data_format #mode=caffe", preprocess_input},
    {"inception_resnet_v2 inception_v3 mobilenet mobilenet_v2 nasnet resnet_v2 xception",
     "x data_format #mode=tf", preprocess_input},
    {"densenet", "x data_format #mode=torch", preprocess_input},
    {"convnext efficientnet efficientnet_v2 mobilenet_v3 regnet resnet_rs",
     "x data_format #mode=unchanged", preprocess_input},
    {0}};

static const km_function *find_row(const km_function *row, const char *name)
{
    while (row->names && km_word_index(row->names, name) < 0) row++;
    return row->names ? row : NULL;
}

static const km_function *find_preprocessor(km_arena *arena, const char *path)
{
    const char *prefix = "applications.", *suffix = ".preprocess_input";
    size_t frame = strlen(prefix) + strlen(suffix);
    if (strlen(path) <= frame || !km_starts_with(path, prefix) || !km_ends_with(path, suffix))
        return NULL;
    return find_row(preprocessors,
                    km_arena_copy(arena, path + strlen(prefix), strlen(path) - frame));
}

/* With options, keras.activations' functions are the ops of the same names, but for two. */
static const char *activation_path(const km_caller *caller, const char *name)
{
    if (km_equal(name, "relu")) return "K.relu";
    return km_equal(name, "gelu") ? "tf.gelu" : km_format(caller->p->arena, "ops.%s", name);
}

static km_callee find_callee(const km_caller *caller, const char *path)
{
    km_arena *arena = caller->p->arena;
    const char *name = strchr(path, '.') ? strchr(path, '.') + 1 : "";
    const km_function *row = find_row(functions, path);
    if (!row) row = find_preprocessor(arena, path);
    if (row) return (km_callee){row, path, KM_BACKEND};
    if (km_starts_with(path, "activations."))
        return km_find_function(activation_path(caller, name));
    /* Those with which a Lambda builds constant arrays. */
    if (km_starts_with(path, "np.") &&
        km_word_index("array arange linspace zeros ones eye reshape", name) >= 0)
        return km_find_function(km_format(arena, "ops.%s", name));
    if (km_equal(path, "np.asarray")) return km_find_function("ops.array");
    km_callee found = km_find_function(path);
    if (found.row || !km_starts_with(path, "K.") || !km_version_has(caller->dialect, KM_HAS_OPS))
        return found;
    return km_find_function(km_format(arena, "ops%s", path + 1));
}

static const char *activation_in(const char *path)
{
    const char *name = km_starts_with(path, "activations.") ? strchr(path, '.') + 1 : "";
    return km_is_built_in_activation(name) ? name : NULL;
}

bool km_python_has_function(const km_caller *caller, const char *path)
{
    return activation_in(path) || find_callee(caller, path).row;
}

km_arg km_python_call_function(const km_caller *caller, const char *path, km_arg args,
                               km_arg keywords)
{
    if (activation_in(path) && args.count == 1 && !keywords.count)
        return km_tensor_arg(
            km_activate_by_name(caller, activation_in(path), km_arg_tensor(caller->p, args.items)));
    km_callee found = find_callee(caller, path);
    if (!found.row) km_fail(KM_UNSUPPORTED, "its function calls %q, which is not supported", path);
    return km_call_function(caller, found, &args, &keywords);
}

/* With Keras 3, people also write `import keras.ops as K`. */
static void check_unambiguous(const km_caller *caller, const char *path, const km_arg *args,
                              const km_arg *keywords)
{
    bool has_axis = args->count > 1 || km_arg_item(keywords, "axis");
    bool differs = km_word_index("K.repeat K.hard_sigmoid", path) >= 0 ||
                   (!has_axis &&
                    km_word_index("K.concatenate K.argmax K.argmin K.cumsum K.cumprod", path) >= 0);
    if (differs && km_version_has(caller->dialect, KM_HAS_OPS))
        km_fail(
            KM_UNSUPPORTED,
            "this call of %q means one thing if K is keras.backend and another if it is keras.ops",
            path);
}

km_arg km_python_invoke(const km_caller *caller, km_object callee, km_arg args, km_arg keywords)
{
    if (!callee.path && callee.value.kind == KM_ARG_STRING && args.count == 1 && !keywords.count)
        return km_call_path(caller, "ops.cast", (km_arg[]){args.items[0], callee.value},
                            2); /* np.float32(x) */
    if (!callee.path)
        km_fail(KM_UNSUPPORTED,
                "its function calls a value that the file does not hold as a function");
    if (km_equal(callee.path, ".get_shape"))
        return km_call_path(caller, "ops.shape", &callee.value, 1);
    if (km_equal(callee.path, ".as_list")) {
        callee.value.is_tuple = false;
        return callee.value;
    }
    check_unambiguous(caller, callee.path, &args, &keywords);
    return km_python_call_function(caller, callee.path, args, keywords);
}
