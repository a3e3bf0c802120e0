/*
 * Layers and models that are defined in the user's Python.
 *
 * No Python object outlives a lowering. Each one replays the constructors and `build` methods that
 * it needs, and finds the layers and nodes that the first made by where in the code they were made.
 * So `call` sees the sizes of its plan, and all that lasts is layers and weights like any others.
 */
#pragma once

#include "keras/graph/extensions.h"
#include "python/source/interpreter.h"

/* Where the last failure was. */
typedef struct {
    const py_node *class; /* NULL outside any layer of the user's */
    bool is_in_constructor;
    bool is_certain; /* it does not come of the shapes that the class was given */
} py_failure;

/* What lasts, in the family's arena. */
typedef struct {
    km_user_code hooks; /* first, for the graph */
    py_sources sources;
    km_dialect dialect;
    km_map made;      /* km_layer and km_node, by where they were made */
    km_map histories; /* py_history, by km_layer */
    km_map names;
    km_list layers;   /* each km_layer that was made */
    km_map loose;     /* the set of km_parameter that count only while an attribute holds them */
    km_list wrapped;  /* the km_layer that a built-in wrapper's config refers to by position */
    km_list unread;   /* py_unread */
    km_graph *bench;  /* holds every call on symbols; models are cut from it */
    km_layer *origin; /* stands for the code that gives the model itself */

    const cJSON *model_entry; /* a subclassed model's {class_name, config} */
    py_failure failure;
    km_map failed; /* py_failure, by the node of each class that is passed over */
} py_code;

typedef struct {
    km_layer *maker;     /* whose code made it; NULL for one that a config describes */
    km_layer *base;      /* the built-in layer or the graph that it is, or derives from */
    km_layer *holder;    /* has all its own weights, in the order that they were declared */
    const cJSON *shapes; /* of its first call's tensors, by argument */
    km_layer *caller;    /* whose call last ran it */
    bool is_placed;
    int merged; /* how many of the base's weights are among its own */
} py_history;

/* A place in the file for what takes no part in a prediction, such as a metric. */
typedef struct {
    km_layer *layer;
    const char *path;
} py_unread;

/* A layer as a Python object. */
typedef struct {
    py_value self;
    km_layer *layer;
    py_history *history;
    int made_at;         /* the interpreter's clock */
    bool is_passing;     /* it was made inside a call, and lasts only for this lowering */
    bool is_being_built; /* by a call, and not by code that asks for it */
    int configured_at;   /* when a built-in layer's options became its attributes */
    km_map weight_names;
    py_value entry;           /* a built-in layer's {class_name, config} */
    py_value build_shape;     /* what its `build` was first given */
    py_list members;          /* a Sequential's */
    py_value inputs, outputs; /* symbols: a model's own, or those of a layer's last call */
} py_layer;

/* One lowering's Python. */
typedef struct {
    km_py py; /* first, for the natives */
    py_code *code;
    km_family *family;
    km_lowering *lowering;
    km_map layers;         /* py_layer, by km_layer */
    km_map counts;         /* of what was made at each place */
    py_dict functions;     /* that built-in layers were given, by the name in their config */
    py_value architecture; /* the option's value, once it is evaluated */
    km_map untyped_inputs; /* km_tensor, by km_value, whose dtype is a guess */
    py_layer *root;        /* the one that the graph is calling */
    km_layer *root_layer;
    km_map *first_calls; /* when set, the py_arguments of each km_layer's first call go here */
    int serial;          /* by which the host knows it; 0 until the host is asked */
} py_world;

static inline py_world *py_world_of(km_py *py) { return (py_world *)py; }

static inline bool py_keras_has(const km_py *py, km_behaviour behaviour)
{
    return km_version_has(((const py_world *)py)->code->dialect, behaviour);
}

/* ---- world.c ---- */

/* Of a layer that a config describes, one that Python made, and one that stands for that. */
extern const km_layer_kind km_python_kind, km_made_kind, km_forwarding_kind;

/* How the name starts that stands in a config for a function of `functions`. */
#define PY_FUNCTION_MARK "<function>"

/* Runs `body` as Python for `call`, and adds the chain of calls to a failure's message. */
typedef km_arg (*py_entry)(py_world *w, km_call *call, const void *context);
km_arg km_source_enter(km_call *call, py_entry body, const void *context);
km_arg km_source_enter_or_guess(km_call *call, py_entry body, const void *context);

py_value km_source_architecture(py_world *w);
km_layer *km_source_wrapped(const km_layer *layer); /* that it stands for, or NULL */
bool km_source_is_first(const py_world *w);         /* whether what is made now can last */

/* Where the `what` that the code is about to make is kept. NULL if it cannot be. */
void **km_source_slot(py_world *w, const char *what);

py_history *km_source_history(py_world *w, km_layer *layer);
py_layer *km_source_layer_of(py_world *w, km_layer *layer); /* replays its making if need be */
km_call km_source_call(py_world *w, km_layer *layer);       /* with no arguments */
km_arg km_source_result(km_py *py, py_value result);
py_arguments km_source_arguments(km_py *py, const km_call *call);

/* ---- layers.c ---- */

py_layer *km_source_layer(py_value x); /* NULL for any other value */
py_layer *km_source_self(py_native_call *c);
py_value km_source_find_class(km_py *py, const char *path);
py_value km_source_run(py_world *w, py_layer *self, const py_arguments *given);
void km_source_rebuild(py_world *w, py_layer *self);
bool km_source_overrides(km_py *py, const py_layer *self, const char *method);
void km_source_start(py_world *w, py_layer *self, py_dict *keywords); /* takes the common ones */

extern const py_native km_source_layer_natives[], km_source_stock_natives[],
    km_source_model_natives[], km_source_variable_natives[], km_source_config_natives[],
    km_source_lambda_natives[];

/* ---- masks.c ---- */

py_value km_source_masks_of(km_py *py, py_value x);
void km_source_pass_masks(km_py *py, const py_function *call, py_dict *named,
                          py_arguments *arguments);
void km_source_mask_outputs(km_py *py, py_layer *self, py_value input, py_value masks,
                            py_value outputs);

/* ---- variables.c ---- */

km_layer *km_source_holder(const py_layer *self);
py_value km_source_part_of(km_py *py, const km_layer *layer, const char *name); /* or PY_NOTHING */

/* ---- stock.c ---- */

py_value km_source_base_attribute(py_world *w, py_layer *self,
                                  const char *name); /* or PY_NOTHING */
py_value km_source_run_base(py_world *w, py_layer *self, const py_arguments *given);

/* ---- internals.c ---- */

/* Fails if code has changed a built-in layer in a way that its lowering would not see. */
void km_source_check_unchanged(km_py *py, const py_layer *self);
py_value km_source_inner_part(km_py *py, const py_layer *self,
                              const char *name); /* or PY_NOTHING */
py_value km_source_own_convolution(km_py *py, const py_layer *self,
                                   py_value x); /* by convolution_op */
extern const py_native km_source_internal_natives[];

/* ---- signatures.c ---- */

const char *km_source_stock_name(km_py *py, const char *name); /* or NULL */

/* The arguments of a built-in layer's constructor by name. One with no value is PY_NOTHING. */
py_dict km_source_options(km_py *py, const char *class_name, const py_list *positional,
                          py_dict *keywords);

/* ---- configs.c ---- */

/* With `tensors`, each symbol is added there and becomes a slot. */
cJSON *km_source_json(km_py *py, km_arena *arena, py_value x, km_list *tensors);
py_value km_source_from_json(km_py *py, const cJSON *json);
const cJSON *km_source_bare_entry(km_py *py, const km_layer *layer); /* without its calls */
py_value km_source_construct(km_py *py, py_value entry);             /* from {class_name, config} */

/* ---- graphs.c ---- */

py_value km_source_input(py_world *w, const char *name, km_dtype dtype, km_shape shape);
km_node *km_source_new_node(py_world *w, km_graph *graph, py_layer *self,
                            const py_arguments *arguments);
void km_source_become(py_world *w, py_layer *self, km_layer *model); /* gives a Model its graph */
py_value km_source_model_attribute(py_world *w, py_layer *self,
                                   const char *name); /* or PY_NOTHING */
py_value km_source_add_node(py_world *w, py_layer *self, const py_arguments *arguments);
py_value km_source_record(km_py *py, const char *path, const py_arguments *arguments);
km_layer *km_source_cut(py_world *w, const char *name, py_value inputs, py_value outputs);
py_value km_source_inputs_of_shapes(py_world *w, py_value shapes, const char *name);

/* ---- models.c ---- */

km_layer *km_source_make_model(km_family *family, cJSON *architecture);

/* ---- places.c ---- */

/* Gives `target` the weights and sub-layers of `self`, in Keras's orders and at Keras's paths. */
void km_source_place(py_world *w, py_layer *self, km_layer *target);
km_list km_source_tracked(km_py *py, const py_layer *self); /* the py_layer that it holds */
void km_source_check_weights(km_family *family);

/* ---- lambdas.c ---- */

km_arg km_source_lower_lambda(km_call *call, const km_saved_function *function);

/* ---- passing-over.c ---- */

void km_source_note_failure(void *world); /* a cleanup, so that it sees the failing scope */
bool km_source_pass_over(km_family *family, bool *is_certain);
py_class *km_source_stand_in(km_py *py, py_class *class); /* itself, unless it is passed over */

/* ---- hooks.c ---- */

/* Returns whether the source gives the architecture. */
bool km_source_attach(km_family *family, const char *json);
