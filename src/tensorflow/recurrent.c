/* Recognising the loop that Keras traces for SimpleRNN, LSTM or GRU, with or without a mask. */
#include "tensorflow/match.h"

#include <math.h>

static km_word_pairs RULES = {
    {"FromInput", "(MatMul (TensorListGetItem inputs time) kernel)"},
    {"FromState", "(MatMul hidden recurrent_kernel)"},
    {"Sum", "(Add (Add FromInput FromState) bias)"},
    {"Sum", "(Add (Add FromInput bias) FromState)"},
    {"Sum", "(Add FromInput (Add FromState bias))"},
    {"Sum", "(Add FromInput FromState)"},
    {"InputSum", "(Add FromInput bias)"},
    {"InputSum", "FromInput"},
    {"StateSum", "(Add FromState recurrent_bias)"},
    {"StateSum", "FromState"},

    {"InputGate", "(Sigmoid (Part0/4 sum:Sum))"},
    {"ForgetGate", "(Sigmoid (Part1/4 sum))"},
    {"Carry", "(Add (Mul ForgetGate carry) (Mul InputGate inner:(Tanh|Relu (Part2/4 sum))))"},
    {"Cell", "(Mul (Sigmoid (Part3/4 sum)) outer:(Tanh|Relu new_carry:Carry))"},

    {"Update", "(Sigmoid (Add (Part0/3 sum:InputSum) (Part0/3 state_sum:StateSum)))"},
    {"Reset", "(Sigmoid (Add (Part1/3 sum) (Part1/3 state_sum)))"},
    {"Candidate", "outer:(Tanh|Relu (Add (Part2/3 sum) (Mul Reset (Part2/3 state_sum))))"},
    {"Cell", "(Add (Mul update:Update hidden) (Mul (Sub 1 update) Candidate))"},

    {"Cell", "outer:(Tanh|Relu sum:Sum)"},

    {"Mask", "(Tile (TensorListGetItem masks time))"},
    {"Mask", "(TensorListGetItem masks time)"},
    {"Hidden", "(Select Mask new_hidden:Cell hidden)"},
    {"Hidden", "new_hidden:Cell"},
    {"MaskedOutput", "(Select Mask new_hidden zeros:(ZerosLike))"},
    {"MaskedOutput", "(Select Mask new_hidden previous:(Argument))"},
    {0},
};

enum { MOST_PORTS = 64 }; /* far more than such a loop has */

typedef enum { NO_ROLE, COUNTER, HIDDEN, CARRY, LAST_OUTPUT, ALL_OUTPUTS, LIST_OF_LAST } role;

typedef struct {
    const km_tf_loop *loop;
    const km_tf_body *body;
    km_tf_matcher m;
    role *roles;
} recurrence;

/* The position of the argument that has this name, or -1. */
static int port_of(const km_tf_matcher *m, const km_tf_body *body, const char *name)
{
    for (int i = 0; i < body->arguments.count; i++)
        if (body->arguments.items[i] == km_tf_bound(m, name)) return i;
    return -1;
}

static bool is_counter(const recurrence *r, int port)
{
    km_tf_matcher m = {r->m.call};
    const km_value *start = km_tf_tensor_in(r->loop->values[port]);
    return start && start->dtype == KM_INT32 && !km_rank(start) &&
           km_known_integer(start, 0) == 0 &&
           km_tf_match(&m, "(Add self 1)", r->body->results.items[port]) &&
           port_of(&m, r->body, "self") == port;
}

/* The turns that a test of counters against constants allows, or -1. */
static int64_t turns_of(const recurrence *r, const km_tf_call *test, const km_tf_tensor *verdict,
                        int depth)
{
    km_tf_matcher m = {test};
    if (depth < 2 && km_tf_match(&m, "(LogicalAnd first second)", verdict)) {
        int64_t first = turns_of(r, test, km_tf_bound(&m, "first"), depth + 1),
                second = turns_of(r, test, km_tf_bound(&m, "second"), depth + 1);
        return first < second ? first : second;
    }
    if (!km_tf_match(&m, "(Less counter limit)", verdict)) return -1;
    int port = port_of(&m, verdict->node->body, "counter");
    const km_value *limit = km_tf_bound_value(&m, "limit");
    if (port < 0 || r->roles[port] != COUNTER || !limit || !limit->is_constant) return -1;
    return km_known_integer(limit, 0);
}

static bool find_cell(recurrence *r)
{
    for (int port = 0; port < r->loop->count; port++) {
        r->m.count = 0;
        if (r->loop->varies[port] && km_tf_match(&r->m, "Hidden", r->body->results.items[port]) &&
            port_of(&r->m, r->body, "hidden") == port)
            return true;
    }
    return false;
}

static bool is_output(recurrence *r, const km_tf_tensor *tensor)
{
    return km_tf_match(&r->m, km_tf_bound(&r->m, "masks") ? "output:MaskedOutput" : "new_hidden",
                       tensor);
}

static role role_of(recurrence *r, int port, int steps)
{
    const km_tf_tensor *result = r->body->results.items[port];
    km_tf_matcher *m = &r->m, write = {m->call};
    if (port == port_of(m, r->body, "hidden")) return HIDDEN;
    if (port == port_of(m, r->body, "carry"))
        return km_tf_match(m,
                           km_tf_bound(m, "masks") ? "(Select Mask new_carry carry)" : "new_carry",
                           result)
                   ? CARRY
                   : NO_ROLE;
    if (is_output(r, result)) return LAST_OUTPUT;
    if (!km_tf_match(&write, "(TensorListSetItem list place item)", result) ||
        port_of(&write, r->body, "list") != port || !is_output(r, km_tf_bound(&write, "item")))
        return NO_ROLE;
    int length = r->loop->values[port].list->length;
    if (length == steps && km_tf_bound(&write, "place") == km_tf_bound(m, "time"))
        return ALL_OUTPUTS;
    return length == 1 && km_tf_match(&write, "0", km_tf_bound(&write, "place")) ? LIST_OF_LAST
                                                                                 : NO_ROLE;
}

/* The [batch, steps, width] tensor behind a list that the loop only reads, or NULL. */
static km_value *sequence_named(const recurrence *r, const char *name)
{
    int port = port_of(&r->m, r->body, name);
    km_value *stacked =
        port >= 0 && !r->loop->varies[port] ? km_tf_tensor_in(r->loop->values[port]) : NULL;
    return stacked && km_rank(stacked) == 3
               ? km_tf_transpose(r->loop->call->p, stacked, (int[]){1, 0, 2})
               : NULL;
}

static bool is_weight(const recurrence *r, const char *name, km_shape shape)
{
    const km_value *x = km_tf_bound_value(&r->m, name);
    if (!km_tf_bound(&r->m, name)) return true;
    return x && x->is_static && x->dtype == KM_FLOAT32 && km_shapes_equal(&x->shape, &shape);
}

static bool has_op_named(const recurrence *r, const char *name, const char *op)
{
    return km_equal(km_tf_bound(&r->m, name)->node->origin.class_name, op);
}

/* A masked step gives zeros, which may be made outside the loop, or else the last output. */
static bool zeroes_masked(const recurrence *r)
{
    int port = port_of(&r->m, r->body, "previous");
    return port < 0 ? km_tf_bound(&r->m, "zeros") != NULL : !r->loop->varies[port];
}

/* The kernel takes the output before the first to be zeros. */
static bool starts_at_zeros(const recurrence *r)
{
    int port = port_of(&r->m, r->body, "previous");
    km_tf_matcher outside = {r->loop->call};
    return port < 0 ||
           ((r->roles[port] == LAST_OUTPUT || zeroes_masked(r)) &&
            km_tf_match(&outside, "(ZerosLike)", r->loop->call->node->inputs.items[port]));
}

static bool describe_cell(const recurrence *r, km_value *inputs, km_recurrence *cell)
{
    const km_tf_matcher *m = &r->m;
    km_program *p = r->loop->call->p;
    int carry = port_of(m, r->body, "carry");
    km_value *hidden = km_tf_tensor_in(r->loop->values[port_of(m, r->body, "hidden")]);
    km_cell kind = km_tf_bound(m, "carry")    ? KM_LSTM
                   : km_tf_bound(m, "update") ? KM_GRU_RESET_AFTER
                                              : KM_SIMPLE_RNN;
    bool is_tanh = has_op_named(r, "outer", "Tanh");
    if (km_rank(hidden) != 2 || km_dim(hidden, 1) < 1 || km_dim(hidden, 0) != km_dim(inputs, 0))
        return false;
    if (kind == KM_LSTM &&
        (carry < 0 || r->roles[carry] != CARRY || has_op_named(r, "inner", "Tanh") != is_tanh))
        return false;
    int units = km_dim(hidden, 1), width = km_size_times(units, km_gate_count(kind));
    if (!is_weight(r, "kernel", KM_SHAPE(km_dim(inputs, 2), width)) ||
        !is_weight(r, "recurrent_kernel", KM_SHAPE(units, width)) ||
        !is_weight(r, "bias", KM_SHAPE(width)) ||
        !is_weight(r, "recurrent_bias", KM_SHAPE(width)) || !starts_at_zeros(r))
        return false;
    km_value *mask = sequence_named(r, "masks"), *bias = km_tf_bound_value(m, "bias");
    if (km_tf_bound(m, "masks") &&
        (!mask ||
         !km_shapes_equal(&mask->shape, &KM_SHAPE(km_dim(inputs, 0), km_dim(inputs, 1), 1))))
        return false;
    km_value *projected = km_matmul(p, inputs, km_tf_bound_value(m, "kernel"));
    *cell = (km_recurrence){
        .direction = {kind,
                      is_tanh ? (km_activation){KM_TANH} : (km_activation){KM_CLAMP, 0, INFINITY},
                      {KM_SIGMOID},
                      .zeroes_masked = zeroes_masked(r)},
        .projected = bias ? km_add(p, projected, bias) : projected,
        .kernel = km_tf_bound_value(m, "recurrent_kernel"),
        .bias = km_tf_bound_value(m, "recurrent_bias"),
        .mask = mask ? km_squeeze(p, mask, 2) : NULL,
        .state = {hidden, carry < 0 ? NULL : km_tf_tensor_in(r->loop->values[carry])},
    };
    return true;
}

static void give_results(const recurrence *r, km_recurrence *cell)
{
    km_program *p = r->loop->call->p;
    km_value *outputs = km_recur(p, cell);
    int steps = km_dim(outputs, 1);
    km_value *last =
        cell->mask ? km_squeeze(p, km_slice(p, outputs, 1, steps - 1, 1, 1), 1) : cell->state[0];
    km_value *by_role[] = {
        [COUNTER] = km_typed_scalar(p, KM_INT32, steps),
        [HIDDEN] = cell->state[0],
        [CARRY] = cell->state[1],
        [LAST_OUTPUT] = last,
        [ALL_OUTPUTS] = km_transpose(p, outputs, (int[]){1, 0, 2}),
        [LIST_OF_LAST] = km_expand_dims(p, last, 0),
    };
    for (int port = 0; port < r->loop->count; port++) {
        km_tf_value value = r->loop->values[port];
        km_tf_give(r->loop->call, port,
                   r->roles[port] ? km_tf_holding(p->arena, value, by_role[r->roles[port]])
                                  : value);
    }
}

bool km_tf_recognize_recurrence(const km_tf_loop *loop, const km_tf_call *test,
                                const km_tf_call *body)
{
    const km_list *parts = &loop->call->node->parts;
    recurrence r = {
        loop, parts->items[KM_BODY], {body, RULES}, KM_ARRAY(body->p->arena, role, loop->count)};
    for (int part = 0; part < 2; part++)
        KM_EACH (km_step, step, (part ? body : test)->p->steps)
            if (step->flags & KM_HAS_EFFECT) return false;
    if (loop->count > MOST_PORTS || !find_cell(&r)) return false;
    for (int port = 0; port < loop->count; port++)
        if (loop->varies[port] && is_counter(&r, port)) r.roles[port] = COUNTER;
    km_value *inputs = sequence_named(&r, "inputs");
    int time = port_of(&r.m, r.body, "time"), steps = inputs ? km_dim(inputs, 1) : 0;
    if (steps < 1 || time < 0 || r.roles[time] != COUNTER ||
        turns_of(&r, test, ((km_tf_body *)parts->items[KM_TEST])->results.items[0], 0) != steps)
        return false;
    for (int port = 0; port < loop->count; port++) {
        if (loop->varies[port] && !r.roles[port]) r.roles[port] = role_of(&r, port, steps);
        if (loop->varies[port] && !r.roles[port]) return false;
    }
    km_recurrence cell;
    if (!describe_cell(&r, inputs, &cell)) return false;
    give_results(&r, &cell);
    return true;
}
