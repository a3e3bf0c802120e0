/* The values of Python source. All live in the arena of the program that is being lowered. */
#pragma once

#include "functions/argument.h"
#include "python/source/syntax.h"

typedef struct km_py km_py;

typedef enum {
    PY_ABSENT, /* no value: an argument that was not given, or a name that was not found */
    PY_NONE,
    PY_ELLIPSIS,
    PY_BOOL,
    PY_INT,
    PY_FLOAT,
    PY_STR, /* dtypes too, by name */
    PY_TUPLE,
    PY_LIST,  /* iterators too: a generator runs to its end at once */
    PY_SLICE, /* a list of start, stop and step */
    PY_RANGE, /* likewise */
    PY_DICT,
    PY_SET, /* a dict with no values */
    PY_TENSOR,
    PY_ARRAY, /* NumPy's */
    PY_FUNCTION,
    PY_PARTIAL, /* bound methods too */
    PY_LIBRARY, /* a module, function or type of Python, NumPy, TensorFlow or Keras */
    PY_MODULE,  /* one of the user's files */
    PY_CLASS,
    PY_OBJECT,
    PY_SUPER,         /* a list of the class to start after, and the object */
    PY_PROPERTY,      /* a list of the getter and the setter */
    PY_STATIC_METHOD, /* a list of the function */
    PY_CLASS_METHOD,  /* likewise */
    PY_UNKNOWN        /* what only running the program could tell */
} py_kind;

typedef struct {
    py_kind kind;
    union {
        int64_t integer; /* a bool too */
        double number;
        const char *text;
        void *pointer;
        struct py_list *list;
        struct py_dict *dict;
        struct py_tensor *tensor;
        struct py_array *array;
        struct py_function *function;
        struct py_partial *partial;
        struct py_library *library;
        struct py_module *module;
        struct py_class *class;
        struct py_object *object;
        struct py_unknown *unknown;
    };
} py_value;

#define PY_VALUE(of_kind, at) ((py_value){.kind = (of_kind), .pointer = (at)})
#define PY_NOTHING ((py_value){.kind = PY_ABSENT})
#define PY_NONE_VALUE ((py_value){.kind = PY_NONE})

static inline py_value py_bool(bool truth) { return (py_value){PY_BOOL, .integer = truth}; }
static inline py_value py_int(int64_t integer) { return (py_value){PY_INT, .integer = integer}; }
static inline py_value py_float(double number) { return (py_value){PY_FLOAT, .number = number}; }
static inline py_value py_str(const char *text) { return (py_value){PY_STR, .text = text}; }

static inline bool py_is_given(py_value x) { return x.kind > PY_NONE; }
static inline bool py_is_number(py_value x) { return x.kind >= PY_BOOL && x.kind <= PY_FLOAT; }
static inline bool py_is_sequence(py_value x) { return x.kind == PY_TUPLE || x.kind == PY_LIST; }
static inline bool py_is_nest(py_value x) { return py_is_sequence(x) || x.kind == PY_DICT; }
static inline py_value py_or(py_value x, py_value fallback) { return x.kind ? x : fallback; }

typedef struct py_list {
    py_value *items;
    int count, capacity;
    bool is_shape;      /* made by tf.TensorShape */
    const char *fields; /* a named tuple's, space-separated */
} py_list;

/* Goes through the items that it had at the start, whose memory lasts even if the list grows. */
#define PY_EACH(item, list)                                                                        \
    for (const py_value *item = (list)->items, *item##_end = item ? item + (list)->count : item;   \
         item != item##_end; item++)

typedef struct py_dict {
    py_list keys, values;
    km_map positions; /* of the first `indexed` keys; a short dict has none */
    int indexed;
    py_value factory; /* a defaultdict's */
} py_dict;

typedef struct py_tensor {
    km_value *value;
    km_tensor_object *object; /* which holds its mask */
    km_program *program;      /* that holds them */
    km_weight *weight;        /* for a variable, which has no `value` and is read at each use */
    void *symbol;             /* for a tensor of a Functional model that is being put together */
    bool is_unknown_size;     /* an entry of `x.shape` that Keras would show as None */
} py_tensor;

typedef struct py_array {
    const char *dtype;
    km_shape shape;
    int strides[KM_MAX_RANK];
    double *first; /* views share their elements */
} py_array;

typedef struct {
    py_list positional;
    py_dict keywords;
} py_arguments;

/* One call of a function that is written in C. */
typedef struct {
    km_py *py;
    const char *name;
    int variant;
    const py_arguments *arguments;
    py_value arg[8]; /* by the row's `parameters` */
} py_native_call;

/*
 * `parameters` are names, of which "*" takes the other positional arguments and "**" the other
 * keywords; NULL leaves them all in `arguments`. If one is unknown then so is the result, unless
 * `parameters` starts with "self" or "?".
 */
typedef struct {
    const char *names, *parameters;
    py_value (*run)(py_native_call *c);
    int variant;
} py_native;

typedef struct py_library {
    const char *path; /* as "tf.nn.relu", however it was imported */
    const py_native *native;
    bool is_callable;
    py_dict natives, members; /* those asked for so far */
} py_library;

typedef struct py_function {
    const py_node *node;
    py_list defaults; /* one for each parameter */
    struct py_scope *outer;
    struct py_module *module;
    struct py_class *class; /* whose body defines it */
    bool is_generator;
    bool gives_pair; /* under tf.custom_gradient, where only the first counts */
} py_function;

typedef struct py_partial {
    py_value callee;
    py_arguments arguments;
} py_partial;

typedef struct py_class {
    const char *name;
    km_list order; /* the py_class to search for an attribute, itself first */
    py_dict attributes;
    const py_node *node; /* NULL for a library's class */
    const char *natives; /* its methods are the natives whose names start with this and a dot */
    py_dict fields;      /* each annotated name, with its default if any */
    py_value unknown_base;
    bool is_plain_value;                                  /* it derives from str or int */
    void (*prepare)(km_py *py, struct py_object *object); /* called before __init__ */
} py_class;

typedef struct py_object {
    py_class *class;
    py_dict attributes;
    py_dict set_at;    /* for each attribute, the interpreter's `clock` when it got its value */
    void *native;      /* for its class's natives */
    const void *maker; /* if set, the interpreter's `maker` while its __init__ runs */
} py_object;

typedef struct py_unknown {
    const char *origin; /* as "pandas.read_csv" */
    const char *reason; /* when there is more to say than that the origin is not known here */
    const char *name;   /* the global that held it last */
    const py_node *place;
    const char *chain; /* the calls that led there, if it was made in a function */
    py_value shape;    /* of an initial value, which is all that a variable needs of it */
    bool was_called;
    bool is_object; /* at least it is not None, as an initializer is not */
} py_unknown;

/* ---- values.c ---- */

py_value km_py_new_list(km_py *py, py_kind kind);
py_value km_py_list_of(km_py *py, py_kind kind, const py_value *items, int count);
#define PY_ITEMS(...) (py_value[]){__VA_ARGS__}, KM_LENGTH(((py_value[]){__VA_ARGS__}))
void km_py_append(km_py *py, py_list *list, py_value item);
void km_py_extend(km_py *py, py_list *list, const py_list *more);
py_value km_py_remove_at(km_py *py, py_list *list, int index);

py_value km_py_new_dict(km_py *py);
py_value km_py_set_of(km_py *py, const py_list *items);
py_value km_py_get(km_py *py, py_dict *dict, py_value key); /* PY_NOTHING when absent */
void km_py_set(km_py *py, py_dict *dict, py_value key, py_value value);
py_value km_py_remove(km_py *py, py_dict *dict, py_value key);
py_value km_py_find(km_py *py, const py_dict *dict, const char *name);
void km_py_put(km_py *py, py_dict *dict, const char *name, py_value value);
void km_py_update(km_py *py, py_dict *dict, py_value from); /* a dict, or pairs */

bool km_py_is(py_value a, py_value b);
bool km_py_equal(km_py *py, py_value a, py_value b);
int km_py_compare(km_py *py, py_value a, py_value b); /* negative, zero or positive */

bool km_py_is_computed(py_value x); /* a tensor whose value is not known while tracing */
bool km_py_has_truth(py_value x);   /* that is known while tracing */

/* Each of these raises a TypeError for another kind of value. */
bool km_py_truth(km_py *py, py_value x);
double km_py_number(km_py *py, py_value x);
int64_t km_py_integer(km_py *py, py_value x);
const char *km_py_text(km_py *py, py_value x);
int64_t km_py_length(km_py *py, py_value x);
const py_list *km_py_items(km_py *py, py_value x); /* what iterating gives; do not change it */

/* The values inside tuples, lists and dicts, which go by sorted key; and the reverse. */
void km_py_add_leaves(km_py *py, py_value x, py_list *found);
py_list km_py_leaves(km_py *py, py_value x);
py_value km_py_pack(km_py *py, py_value like, const py_list *leaves);
