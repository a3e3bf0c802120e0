#include "tensorflow/match.h"

#include <math.h>
#include <string.h>

/* What is left to match. A choice is undone when any of it fails, so it is a list on the stack. */
typedef struct goal {
    const char *pattern;
    const km_tf_tensor *tensor;
    const struct goal *next;
} goal;

km_value *km_tf_value_of(const km_tf_call *call, const km_tf_tensor *tensor)
{
    km_tf_value value = call->frame[tensor->slot];
    bool is_fixed =
        value.kind == KM_TF_STORED && value.stored->is_set && !value.stored->weight.is_state;
    return value.kind == KM_TF_TENSOR || is_fixed ? km_tf_as_tensor(call, value) : NULL;
}

bool km_tf_is_number(const km_value *x, float *number)
{
    if (!x || !x->is_constant || x->dtype != KM_FLOAT32 || km_count(x) != 1) return false;
    *number = *(const float *)x->data;
    return true;
}

static bool is_word(km_token token, const char *word)
{
    return strlen(word) == token.length && !memcmp(word, token.bytes, token.length);
}

static const km_tf_tensor *bound_to(const km_tf_matcher *m, km_token name)
{
    for (int i = 0; i < m->count; i++)
        if (m->bindings[i].name.length == name.length &&
            !memcmp(m->bindings[i].name.bytes, name.bytes, name.length))
            return m->bindings[i].tensor;
    return NULL;
}

const km_tf_tensor *km_tf_bound(const km_tf_matcher *m, const char *name)
{
    return bound_to(m, (km_token){name, strlen(name)});
}

km_value *km_tf_bound_value(const km_tf_matcher *m, const char *name)
{
    const km_tf_tensor *tensor = km_tf_bound(m, name);
    return tensor ? km_tf_value_of(m->call, tensor) : NULL;
}

static void bind(km_tf_matcher *m, km_token name, const km_tf_tensor *tensor)
{
    m->bindings[m->count].name = name;
    m->bindings[m->count++].tensor = tensor;
}

static km_token word_at(const char *pattern)
{
    return (km_token){pattern, strcspn(pattern, " |:()")};
}

/* The next of an op's inputs after the one at `pattern`, or NULL. */
static const char *next_input(const char *pattern)
{
    for (int depth = 0;; pattern++) {
        if (!depth && *pattern == ' ') return pattern + 1;
        depth += (*pattern == '(') - (*pattern == ')');
        if (depth < 0) return NULL;
    }
}

static bool solve(km_tf_matcher *m, const goal *g);

static bool is_about(const km_value *x, double wanted)
{
    if (!x || !x->is_constant || km_count(x) != 1 || !km_is_real(x->dtype)) return false;
    double found =
        x->dtype == KM_FLOAT32 ? *(const float *)x->data : (double)km_known_integer(x, 0);
    return fabs(found - wanted) <= 2e-7 * fabs(wanted);
}

static bool has_op(const km_tf_node *node, km_token wanted)
{
    static km_word_pairs VERSIONS = {
        {"AddV2", "Add"}, {"BiasAdd", "Add"}, {"SelectV2", "Select"}, {0}};
    const char *op = node->origin.class_name, *plain = km_translate(VERSIONS, op);
    if (!is_word(wanted, op) && !(plain && is_word(wanted, plain))) return false;
    /* Patterns know only the plain forms of these. */
    const km_arg *layout = km_arg_item(node->attributes, "data_format");
    const km_arg *left = km_arg_item(node->attributes, "transpose_a"),
                 *right = km_arg_item(node->attributes, "transpose_b");
    return !(layout && layout->text && km_starts_with(layout->text, "NC")) &&
           !(left && left->integer) && !(right && right->integer);
}

/* The matrix of which `tensor` is that block of columns, by whichever op. */
static const km_tf_tensor *whole_of(const km_tf_matcher *m, const km_tf_tensor *tensor, int block,
                                    int blocks)
{
    const km_value *part = km_tf_value_of(m->call, tensor);
    const km_step *slice = part && km_rank(part) == 2 ? part->producer : NULL;
    if (!slice || slice->primitive != KM_SLICE) return NULL;
    const km_selection *taken = slice->attributes;
    const km_value *whole = slice->inputs[0];
    if (km_rank(whole) != 2 || km_dim(whole, 1) != (int64_t)blocks * km_dim(part, 1) ||
        km_dim(whole, 0) != km_dim(part, 0) || taken->steps[0] != 1 || taken->steps[1] != 1 ||
        taken->begins[1] != (int64_t)block * km_dim(part, 1))
        return NULL;
    KM_EACH (km_tf_tensor, input, tensor->node->inputs)
        if (m->call->frame[input->slot].any == whole) return input;
    return NULL;
}

static bool solve_inputs(km_tf_matcher *m, const char *pattern, const km_tf_node *node,
                         int position, int swap, const goal *rest)
{
    if (!pattern) return solve(m, rest);
    if (position >= km_tf_data_count(node)) return false;
    goal input = {pattern, node->inputs.items[position ^ swap], rest};
    return solve_inputs(m, next_input(pattern), node, position + 1, swap, &input);
}

static bool solve_op(km_tf_matcher *m, const char *pattern, const km_tf_tensor *tensor,
                     const goal *rest)
{
    const char *inputs = next_input(pattern);
    if (km_starts_with(pattern, "Part")) {
        const km_tf_tensor *whole =
            whole_of(m, tensor, pattern[strlen("Part")] - '0', pattern[strlen("Part0/")] - '0');
        return whole && solve(m, &(goal){inputs, whole, rest});
    }
    km_token op = word_at(pattern);
    while (!has_op(tensor->node, op)) {
        if (op.bytes[op.length] != '|') return false;
        op = word_at(op.bytes + op.length + 1);
    }
    bool commutes =
        (is_word(op, "Add") || is_word(op, "Mul")) && km_tf_data_count(tensor->node) == 2;
    return !tensor->index && (solve_inputs(m, inputs, tensor->node, 0, 0, rest) ||
                              (commutes && solve_inputs(m, inputs, tensor->node, 0, 1, rest)));
}

static bool solve(km_tf_matcher *m, const goal *g)
{
    if (!g) return true;
    const char *pattern = g->pattern;
    const km_tf_body *body = m->call->lowering->body;
    const km_tf_tensor *tensor = km_tf_source(body, g->tensor);
    km_token word = word_at(pattern);
    if (*pattern == '(')
        return !km_tf_is_fed(body, tensor) && solve_op(m, pattern + 1, tensor, g->next);
    if (*pattern == '_') return solve(m, g->next);
    if (*pattern < 'A')
        return is_about(km_tf_value_of(m->call, tensor), km_parse_number(pattern, NULL)) &&
               solve(m, g->next);
    if (*pattern <= 'Z') {
        for (int i = 0; m->rules[i][0]; i++)
            if (is_word(word, m->rules[i][0]) && solve(m, &(goal){m->rules[i][1], tensor, g->next}))
                return true;
        return false;
    }
    const km_tf_tensor *known = bound_to(m, word);
    if (known && known != tensor) return false;
    int count = m->count;
    if (!known) bind(m, word, tensor);
    if (solve(m, pattern[word.length] == ':' ? &(goal){pattern + word.length + 1, tensor, g->next}
                                             : g->next))
        return true;
    m->count = count;
    return false;
}

bool km_tf_match(km_tf_matcher *m, const char *pattern, const km_tf_tensor *tensor)
{
    return solve(m, &(goal){pattern, tensor});
}

km_value *km_tf_transpose(km_program *p, km_value *x, const int *order)
{
    int joined[KM_MAX_RANK];
    const km_step *before =
        x->producer && x->producer->primitive == KM_TRANSPOSE ? x->producer : NULL;
    bool moves = false;
    for (int axis = 0; axis < km_rank(x); axis++) {
        joined[axis] =
            before ? ((km_selection *)before->attributes)->axes[order[axis]] : order[axis];
        moves |= joined[axis] != axis;
    }
    if (before) x = before->inputs[0];
    return moves ? km_transpose(p, x, joined) : x;
}
