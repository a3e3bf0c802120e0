/* The Functional graph: layers are called by nodes, and nodes are joined by tensors. */
#pragma once

#include "base/json.h"
#include "base/walk.h"
#include "keras/graph/model.h"

typedef struct km_graph km_graph;
typedef struct km_node km_node;

/* A list that lasts to the end of the enclosing block. */
#define KM_LIST_OF_ONE(item) ((km_list){.items = (void *[]){item}, .count = 1, .capacity = 1})

/* Until its graph is traced, only `node` and `index` are set, and several may mean one tensor. */
typedef struct km_tensor {
    km_node *node;
    int index;
    km_dtype dtype;
    km_shape shape;
    km_truth truth;
    bool has_mask;
} km_tensor;

/*
 * Structures of tensors are JSON trees with a slot in place of each tensor. A slot holds a position
 * in a list kept beside the tree, so copies of a node share their trees.
 */
struct km_node {
    KM_VERTEX_FIELDS;
    km_graph *graph;
    km_layer *layer;

    const cJSON *args, *keywords; /* slots into `inputs`; `keywords` may be NULL */
    const cJSON *result;          /* slots into `outputs` */

    bool is_ancillary;  /* no output needs it */
    bool pins_training; /* its `training` keyword overrules the caller's */
    km_node *original;  /* the node that this one is a copy of */
};

struct km_graph {
    km_layer *layer;
    km_list nodes;  /* as they were made, those outside the model included */
    km_list order;  /* the model's nodes, deepest first, which is an order that can run */
    km_list layers; /* in Keras's order, with inputs and operations */
    km_list inputs, outputs;
    const cJSON *input_tree, *output_tree;
    int nested_calls; /* how many calls its nested models make in all */
    bool is_sequential;
    bool takes_any_input; /* a Sequential that was saved with no input shape */
    bool is_subclassed;   /* its layers are its model's children, which one node calls */
    bool is_traced;
};

/* What an AddLoss or AddMetric was given. */
typedef struct {
    const km_layer *layer;
    km_value *value;
} km_loss;

/* slots.c */
extern const cJSON *const km_one_slot; /* a lone tensor */
extern const cJSON *const km_one_arg;  /* a list of one tensor */
cJSON *km_slot(km_arena *arena, int position);
static inline bool km_is_slot(const cJSON *json) { return json->type == cJSON_Raw; }
cJSON *km_slot_list(km_arena *arena, int first, int count);
const cJSON *km_flat_tree(km_arena *arena, int count); /* a list, unless there is just one */

/* A new item that shares all that `json` holds, so that it can join another tree. */
cJSON *km_json_alias(km_arena *arena, const cJSON *json);

/* Copies `tree`, keys sorted, with the items for which `swap` returns a new one replaced. */
typedef cJSON *(*km_swap)(void *context, const cJSON *item);
cJSON *km_map_tree(km_arena *arena, const cJSON *tree, km_swap swap, void *context);

/* The arguments that `tree` stands for, given a value for each slot. */
km_arg km_fill_slots(km_program *p, const cJSON *tree, const km_arg *values);

/* The reverse, for a layer's result. Slots count up in km_arg_flatten()'s order. */
const cJSON *km_slots_of(km_arena *arena, const km_arg *result);

/* nodes.c */
extern const km_layer_kind km_model_kind, km_input_kind;
bool km_is_input(const void *node);
km_graph *km_graph_new(km_layer *layer);
km_node *km_node_new(km_arena *arena, km_graph *graph, km_layer *layer);
km_tensor *km_add_output(km_arena *arena, km_node *node, km_dtype dtype, km_shape shape);

/* A model's layer, with an empty graph, that will be written in `like`'s dialect. */
km_layer *km_new_model_layer(km_arena *arena, const km_layer *like, const char *name);

/* Calls an InputLayer that its config describes, or a new one. */
km_tensor *km_read_input(km_graph *graph, km_layer *layer);
km_tensor *km_new_input(km_graph *graph, const char *name, km_dtype dtype, km_shape shape);
km_shape km_shape_from_json(const cJSON *sizes);
cJSON *km_shape_to_json(km_arena *arena, const km_shape *shape);

/* `name`, or `name_1` and so on, whichever `taken` lacks; it is added there. */
const char *km_unique_name(km_arena *arena, km_map *taken, const char *name);

/* kinds.c: finds the layer's kind, and checks its options. */
void km_settle_kind(km_layer *layer);

static inline bool km_holds_branches(const km_layer *layer)
{
    return layer->kind && layer->kind->flags & KM_HOLDS_BRANCHES;
}

static inline bool km_lists_layers(const km_layer *layer)
{
    return layer->graph && !layer->graph->is_subclassed;
}

/* layer.c */
km_layer *km_bare_layer(km_family *family, km_arena *arena, const km_layer_kind *kind,
                        const char *name, km_dialect dialect);
km_layer *km_read_layer(km_family *family, km_layer *parent, const cJSON *entry, const char *name,
                        km_dialect dialect);

/* read.c: gives a model's layer its graph. */
bool km_is_model_entry(const cJSON *entry);
void km_read_graph(km_layer *model);

/* masks.c */

/* A `mask` keyword takes the place of the masks that the inputs carry, for that one call. */
void km_attach_masks(km_program *p, km_arg *input, const km_arg *mask);

/* Sets the mask on the tensor's object, which it makes for a new tensor. */
void km_store_mask(km_program *p, km_arg *tensor, const char *policy);

/* What Keras does about masks once a layer has given its `result`. */
void km_settle_masks(const km_call *call, km_arg *result);

/* dialect.c */
km_dialect km_find_dialect(const cJSON *architecture, const char *keras_version);
bool km_is_from_keras(const cJSON *config);

/* order.c: finds `order`, `layers` and the depths, and checks the graph. */
void km_order_graph(km_graph *graph);

/* Appends what `roots` need and the model lacks, as ancillary. It changes all or nothing. */
void km_order_ancillary(km_graph *graph, const km_list *roots);
void km_check_is_input(const km_tensor *tensor, const char *model_name);
void km_check_batch_sizes(const km_graph *graph);
void km_sort_as_made(km_list *nodes);

/* Maps each layer to a km_list of its nodes in the model, as they were made. */
km_map km_calls_by_layer(km_arena *arena, const km_graph *graph);

/* lower.c. A graph's values are one array for each node, by position. */
km_arg km_lower_model(km_call *call);
void km_check_call_count(int count);

km_arg **km_lower_graph(km_program *p, km_lowering *lowering, km_graph *graph, km_arg *inputs,
                        bool training);
km_call km_bind_call(km_program *p, const km_node *node, const km_arg *inputs, bool training);
km_list km_match_inputs(const km_call *call); /* a km_arg for each input of the called model */
km_arg *km_lower_node(km_program *p, km_lowering *lowering, km_node *node, km_arg **values,
                      bool training);
void km_record_outputs(km_program *p, km_node *node, const km_arg *result);
km_arg *km_values_of(km_program *p, const km_list *tensors, km_arg **values);
km_arg *km_symbolic_inputs(km_program *p, const km_graph *graph);

/* Lowers it symbolically once, which finds each tensor and declares each weight. */
void km_trace_graph(km_lowering *lowering, km_graph *graph);

typedef struct {
    km_program *p;
    km_lowering *lowering;
    km_node *node;
    km_arg **values;
    bool has_guessed; /* at the outputs of a node that failed */
} km_tracing;
void km_trace_node(void *context);

/* feed.c */
bool km_is_optional(const km_tensor *input);
km_value *km_conform(km_program *p, km_value *x, const km_tensor *input, const km_shape *allowed);
void km_lower_feeds(km_model *model, km_program *p, km_value **inputs, const km_feed *feeds,
                    int count, int flags);

/* weights/listing.c */
void km_all_layers(km_arena *arena, const km_layer *layer, km_list *found);   /* itself first */
void km_layer_states(km_arena *arena, const km_layer *layer, km_list *found); /* km_parameter */

/* weights/initializers.c. An initializer with no seed of its own takes `seed`. */
void km_initialize(km_parameter *parameter, uint64_t seed);

/* cut.c. Tensors may be in nested models, or in a graph that this one was copied from. */
typedef struct {
    const char *name;
    km_list inputs, outputs;
    const cJSON *input_tree, *output_tree; /* NULL for a flat list */
} km_cut_request;
km_layer *km_cut(km_arena *arena, km_graph *source, const km_cut_request *request);

/* The graph's own `tensor`, copied in with all it needs from the graph that this is a copy of. */
km_tensor *km_adopt_tensor(km_graph *graph, km_tensor *tensor);
_Noreturn void km_fail_mixed_graphs(const km_tensor *tensor, const km_graph *graph);

/* losses.c. Adds an AddLoss, or with a name an AddMetric. */
extern const km_layer_kind km_loss_kind, km_metric_kind;
void km_add_loss(km_graph *graph, km_tensor *tensor, const char *metric_name);

/* write.c. `for_keras` is false for a copy that only we will read, which can hold anything. */
cJSON *km_write_model_in(km_arena *arena, const km_layer *model, bool for_keras,
                         km_dialect dialect);
static inline cJSON *km_write_model(km_arena *arena, const km_layer *model, bool for_keras)
{
    return km_write_model_in(arena, model, for_keras, model->dialect);
}
const char *km_module_of_model(const km_layer *model); /* in Keras 3 */
