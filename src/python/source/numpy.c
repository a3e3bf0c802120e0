/* The functions of NumPy and `math` that are worked out here, in doubles. */
#include "python/source/interpreter.h"

#include "ir/build.h"

#include <math.h>
#include <string.h>

static const char *short_name(const py_native_call *c) { return strrchr(c->name, '.') + 1; }

/* ---- Making arrays ---- */

static py_value make_array(py_native_call *c)
{
    km_py *py = c->py;
    py_value x = c->arg[0];
    if (km_py_is_computed(x))
        return py_is_given(c->arg[1]) ? km_py_apply(py, "ops.cast", c->arg, 2) : x;
    py_array *array = km_py_as_array(py, x);
    return km_py_array_value(
        km_py_array_as(py, array, km_py_dtype_name(py, c->arg[1], array->dtype)));
}

enum { GIVEN_VALUE = 2 }; /* the other variants are the value */

static py_value filled(py_native_call *c)
{
    km_py *py = c->py;
    bool has_value = c->variant == GIVEN_VALUE, is_like = km_ends_with(c->name, "_like");
    py_value value = has_value ? c->arg[1] : py_float(c->variant);
    const py_array *like = km_py_as_array(py, is_like ? c->arg[0] : value);
    py_array *array = km_py_new_array(py, km_py_dtype_name(py, c->arg[1 + has_value], like->dtype),
                                      is_like ? like->shape : km_py_to_shape(py, c->arg[0]));
    km_py_set_array_item(py, array, (py_value){.kind = PY_ELLIPSIS}, value);
    return km_py_array_value(array);
}

static py_array *evenly_spaced(km_py *py, const char *dtype, double start, double step,
                               double count)
{
    py_array *array =
        km_py_new_array(py, dtype, KM_SHAPE(count > 0 ? (int)fmin(count, INT32_MAX) : 0));
    for (int i = 0; i < array->shape.dims[0]; i++) km_py_store_element(array, i, start + i * step);
    return array;
}

static py_value arange(py_native_call *c)
{
    km_py *py = c->py;
    bool has_stop = py_is_given(c->arg[1]);
    py_value parts[] = {has_stop ? py_or(c->arg[0], py_int(0)) : py_int(0), c->arg[has_stop],
                        py_or(c->arg[2], py_int(1))};
    const py_array *range = km_py_as_array(py, km_py_list_of(py, PY_LIST, parts, 3));
    double start = range->first[0], step = range->first[2];
    return PY_VALUE(PY_ARRAY, evenly_spaced(py, km_py_dtype_name(py, c->arg[3], range->dtype),
                                            start, step, ceil((range->first[1] - start) / step)));
}

static py_value linspace(py_native_call *c)
{
    km_py *py = c->py;
    double start = km_py_number(py, c->arg[0]), stop = km_py_number(py, c->arg[1]);
    int count = km_size(km_py_integer(py, py_or(c->arg[2], py_int(50))));
    bool has_end = km_py_truth(py, py_or(c->arg[3], py_bool(true))) && count > 1;
    py_array *array = evenly_spaced(py, km_py_dtype_name(py, c->arg[4], "float64"), start,
                                    (stop - start) / (count - has_end), count);
    if (has_end) km_py_store_element(array, count - 1, stop);
    return PY_VALUE(PY_ARRAY, array);
}

/* ---- Element by element ---- */

static double square(double x) { return x * x; }
static double sign(double x) { return (x > 0) - (x < 0); }
static double radians(double x) { return x * (M_PI / 180); }
static double add(double a, double b) { return a + b; }
static double subtract(double a, double b) { return a - b; }
static double multiply(double a, double b) { return a * b; }
static double divide(double a, double b) { return a / b; }
static double modulo(double a, double b) { return fmod(a, b) + (fmod(a, b) * b < 0 ? b : 0); }
static double floor_divide(double a, double b) { return round((a - modulo(a, b)) / b); }
static double less(double a, double b) { return a < b; }
static double less_equal(double a, double b) { return a <= b; }
static double greater(double a, double b) { return a > b; }
static double greater_equal(double a, double b) { return a >= b; }
static double equal(double a, double b) { return a == b; }
static double not_equal(double a, double b) { return a != b; }

typedef enum { GIVES_FLOATS, KEEPS_DTYPE, GIVES_BOOLS } outcome;

static const struct {
    const char *names; /* the op's first */
    outcome gives;
    double (*of_one)(double);
    double (*of_two)(double, double);
} ELEMENTWISE[] = {
    {"sqrt", GIVES_FLOATS, sqrt},
    {"exp", GIVES_FLOATS, exp},
    {"log", GIVES_FLOATS, log},
    {"log2", GIVES_FLOATS, log2},
    {"log10", GIVES_FLOATS, log10},
    {"sin", GIVES_FLOATS, sin},
    {"cos", GIVES_FLOATS, cos},
    {"tanh", GIVES_FLOATS, tanh},
    {"floor", GIVES_FLOATS, floor},
    {"ceil", GIVES_FLOATS, ceil},
    {"deg2rad radians", GIVES_FLOATS, radians},
    {"abs absolute fabs", KEEPS_DTYPE, fabs},
    {"square", KEEPS_DTYPE, square},
    {"sign", KEEPS_DTYPE, sign},
    {"add", KEEPS_DTYPE, .of_two = add},
    {"subtract", KEEPS_DTYPE, .of_two = subtract},
    {"multiply", KEEPS_DTYPE, .of_two = multiply},
    {"divide", GIVES_FLOATS, .of_two = divide},
    {"floor_divide", KEEPS_DTYPE, .of_two = floor_divide},
    {"mod", KEEPS_DTYPE, .of_two = modulo},
    {"power pow", KEEPS_DTYPE, .of_two = pow},
    {"maximum", KEEPS_DTYPE, .of_two = fmax},
    {"minimum", KEEPS_DTYPE, .of_two = fmin},
    {"less", GIVES_BOOLS, .of_two = less},
    {"less_equal", GIVES_BOOLS, .of_two = less_equal},
    {"greater", GIVES_BOOLS, .of_two = greater},
    {"greater_equal", GIVES_BOOLS, .of_two = greater_equal},
    {"equal", GIVES_BOOLS, .of_two = equal},
    {"not_equal", GIVES_BOOLS, .of_two = not_equal},
};

/* Beside an array, a Python number has only its kind. */
static const char *common_dtype(py_value a, const py_array *first, py_value b,
                                const py_array *second)
{
    if (py_is_number(a) && !py_is_number(b)) return common_dtype(b, second, a, first);
    bool yields =
        py_is_number(b) && *first->dtype != 'b' && (*first->dtype == 'f' || b.kind != PY_FLOAT);
    return yields ? first->dtype : km_py_promote(first->dtype, second->dtype);
}

static py_value elementwise(py_native_call *c)
{
    km_py *py = c->py;
    int row = 0;
    while (km_word_index(ELEMENTWISE[row].names, short_name(c)) < 0) row++;
    double (*of_one)(double) = ELEMENTWISE[row].of_one,
           (*of_two)(double, double) = ELEMENTWISE[row].of_two;
    outcome gives = km_equal(c->name, "math.pow") ? GIVES_FLOATS : ELEMENTWISE[row].gives;
    py_value a = c->arg[0], b = of_one ? a : c->arg[1];
    if (a.kind == PY_TENSOR || b.kind == PY_TENSOR) {
        const char *names = ELEMENTWISE[row].names,
                   *op = km_arena_copy(py->arena, names, strcspn(names, " "));
        if (km_py_is_computed(a) || km_py_is_computed(b) || km_equal(c->name, "builtins.abs"))
            return km_py_apply(py, km_format(py->arena, "ops.%s", op), c->arg, of_one ? 1 : 2);
    }
    if (of_one && gives == GIVES_FLOATS && py_is_number(a))
        return py_float(of_one(km_py_number(py, a)) /
                        (c->arg[1].kind ? of_one(km_py_number(py, c->arg[1])) : 1));
    py_array *first = km_py_as_array(py, a), *second = km_py_as_array(py, b);
    const char *dtype = gives == GIVES_BOOLS ? "bool" : common_dtype(a, first, b, second);
    py_array *result =
        km_py_new_array(py, gives == GIVES_FLOATS && *dtype != 'f' ? "float64" : dtype,
                        km_broadcast_shapes(&first->shape, &second->shape));
    py_array x = km_py_broadcast(py, first, &result->shape),
             y = km_py_broadcast(py, second, &result->shape);
    for (int i = 0, count = km_shape_count(&result->shape); i < count; i++) {
        double operand = *km_py_element(&x, i);
        km_py_store_element(result, i,
                            of_one ? of_one(operand) : of_two(operand, *km_py_element(&y, i)));
    }
    return km_py_array_value(result);
}

static py_value where(py_native_call *c)
{
    km_py *py = c->py;
    py_array *parts[3];
    km_shape shape = KM_SCALAR;
    for (int i = 0; i < 3; i++) {
        parts[i] = km_py_as_array(py, c->arg[i]);
        shape = km_broadcast_shapes(&shape, &parts[i]->shape);
    }
    py_array *result =
                 km_py_new_array(py, common_dtype(c->arg[1], parts[1], c->arg[2], parts[2]), shape),
             spread[3];
    for (int i = 0; i < 3; i++) spread[i] = km_py_broadcast(py, parts[i], &shape);
    for (int i = 0, count = km_shape_count(&shape); i < count; i++)
        km_py_store_element(result, i,
                            *km_py_element(&spread[*km_py_element(spread, i) != 0 ? 1 : 2], i));
    return km_py_array_value(result);
}

/* ---- Along axes ---- */

static const struct {
    const char *names;
    double (*combine)(double, double);
    double start;
} REDUCTIONS[] = {
    {"sum mean cumsum", add, 0},
    {"prod cumprod", multiply, 1},
    {"max amax", fmax, -INFINITY},
    {"min amin", fmin, INFINITY},
};

static py_value reduce(py_native_call *c)
{
    km_py *py = c->py;
    const char *name = short_name(c);
    int row = 0;
    while (km_word_index(REDUCTIONS[row].names, name) < 0) row++;
    bool is_running = km_starts_with(name, "cum"), is_mean = km_equal(name, "mean");
    py_array *x = km_py_as_array(py, c->arg[0]);
    py_list axes = km_py_leaves(py, c->arg[1]);
    km_shape kept = x->shape, dropped = KM_SCALAR;
    unsigned reduced = py_is_given(c->arg[1]) ? 0 : ~0U;
    for (int i = 0; i < axes.count && py_is_given(c->arg[1]); i++)
        reduced |= 1U << km_axis(km_py_integer(py, axes.items[i]), kept.rank);
    for (int axis = 0; axis < kept.rank; axis++)
        if (reduced >> axis & 1)
            kept.dims[axis] = 1;
        else
            km_shape_append(&dropped, kept.dims[axis]);
    py_array *totals = km_py_new_array(py, "float64", kept),
             spread = km_py_broadcast(py, totals, &x->shape);
    py_array *running = km_py_array_as(py, x, "float64");
    int count = km_shape_count(&x->shape), total_count = km_shape_count(&kept);
    for (int i = 0; i < total_count; i++) totals->first[i] = REDUCTIONS[row].start;
    for (int i = 0; i < count; i++) {
        double *total = km_py_element(&spread, i);
        running->first[i] = *total = REDUCTIONS[row].combine(*total, running->first[i]);
    }
    for (int i = 0; is_mean && i < total_count; i++)
        totals->first[i] /= (double)count / total_count;
    km_shape shape = !is_running              ? km_py_truth(py, c->arg[3]) ? kept : dropped
                     : py_is_given(c->arg[1]) ? x->shape
                                              : KM_SHAPE(count);
    const char *dtype = *x->dtype == 'f' ? x->dtype : is_mean ? "float64" : "int64";
    py_array *result = km_py_new_array(py, km_py_dtype_name(py, c->arg[2], dtype), shape);
    for (int i = 0, end = km_shape_count(&shape); i < end; i++)
        km_py_store_element(result, i, (is_running ? running : totals)->first[i]);
    return km_py_array_value(result);
}

/* ---- Methods ---- */

/* These take a shape, or an order of axes, spread out as well as in a tuple. */
static py_value with_sizes(py_native_call *c)
{
    py_list sizes = km_py_leaves(c->py, c->arg[1]);
    py_value both[] = {c->arg[0], PY_VALUE(PY_TUPLE, &sizes)};
    bool copies = km_equal(short_name(c), "flatten");
    if (copies) both[0].array = km_py_array_as(c->py, both[0].array, both[0].array->dtype);
    py_arguments arguments = {.positional = {.items = both, .count = sizes.count ? 2 : 1}};
    return km_py_call_numpy(c->py, copies ? "ravel" : short_name(c), &arguments);
}

static py_value nested_list(km_py *py, py_value x)
{
    if (x.kind != PY_ARRAY) return x;
    py_value list = PY_VALUE(PY_LIST, (void *)km_py_items(py, x));
    for (int i = 0; i < list.list->count; i++)
        list.list->items[i] = nested_list(py, list.list->items[i]);
    return list;
}

static py_value to_list(py_native_call *c) { return nested_list(c->py, c->arg[0]); }

static py_value fill(py_native_call *c)
{
    km_py_set_item(c->py, c->arg[0], (py_value){.kind = PY_ELLIPSIS}, c->arg[1]);
    return PY_NONE_VALUE;
}

static py_value limits(py_native_call *c)
{
    km_py *py = c->py;
    const char *dtype = km_py_dtype_name(py, c->arg[0], "float64");
    py_arguments fields = {0};
    km_py_put(py, &fields.keywords, "min", km_py_dtype_limit(dtype, false));
    km_py_put(py, &fields.keywords, "max", km_py_dtype_limit(dtype, true));
    km_py_put(py, &fields.keywords, "eps",
              py_float(km_equal(dtype, "float64")   ? 0x1p-52
                       : km_equal(dtype, "float16") ? 0x1p-10
                                                    : 0x1p-23));
    return km_py_call(py, km_py_library(py, "types.SimpleNamespace"), &fields);
}

py_value km_py_array_attribute(km_py *py, py_value x, const char *name)
{
    const km_shape *shape = &x.array->shape;
    if (km_equal(name, "shape")) return km_py_shape_tuple(py, shape);
    if (km_equal(name, "ndim")) return py_int(shape->rank);
    if (km_equal(name, "size")) return py_int(km_shape_count(shape));
    if (km_equal(name, "dtype")) return py_str(x.array->dtype);
    if (km_equal(name, "T")) return km_py_call_with(py, km_py_library(py, "np.transpose"), &x, 1);
    if (km_equal(name, "sort")) return PY_NOTHING; /* which works in place */
    py_value function = km_py_library(py, km_format(py->arena, "np.%s", name));
    return km_py_is_unknown(function) ? PY_NOTHING : km_py_bind(py, function, x);
}

const py_native km_py_numpy[] = {
    {"np.array np.asarray np.ascontiguousarray np.copy number.astype ndarray.astype",
     "object dtype copy", make_array},
    {"np.zeros np.empty np.zeros_like np.empty_like", "shape dtype", filled, 0},
    {"np.ones np.ones_like", "shape dtype", filled, 1},
    {"np.full np.full_like", "shape fill_value dtype", filled, GIVEN_VALUE},
    {"np.arange", "start stop step dtype", arange},
    {"np.linspace", "start stop num endpoint dtype", linspace},
    {"np.sqrt np.exp np.log np.log2 np.log10 np.sin np.cos np.tanh np.floor np.ceil np.deg2rad "
     "np.radians np.abs np.absolute np.square np.sign builtins.abs math.sqrt math.exp math.log2 "
     "math.log10 math.sin math.cos math.tanh math.radians math.fabs",
     "x", elementwise},
    {"np.add np.subtract np.multiply np.divide np.floor_divide np.mod np.power np.maximum "
     "np.minimum "
     "np.less np.less_equal np.greater np.greater_equal np.equal np.not_equal math.pow math.log",
     "x1 x2", elementwise},
    {"np.where", "condition x y", where},
    {"np.sum np.mean np.cumsum np.prod np.cumprod np.max np.amax np.min np.amin",
     "a axis dtype keepdims", reduce},
    {"ndarray.reshape ndarray.transpose ndarray.flatten", "self *", with_sizes},
    {"ndarray.tolist", "self", to_list},
    {"ndarray.fill", "self value", fill},
    {"np.finfo np.iinfo", "dtype", limits},
    {0},
};
