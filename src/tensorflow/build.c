/*
 * From a file's definitions to nodes. A node is made only when something reads it, and so is each
 * argument and result of a call, a branch or a loop. Inputs wait in a queue, so nothing recurses.
 */
#include "tensorflow/lower.h"

#include "functions/graph-ops.h"

#include <string.h>

/* What is looked up in a function, however often it is inlined. */
typedef struct {
    const km_function_def *def;
    km_map nodes;     /* km_node_def, by name */
    km_map arguments; /* their places in `def->arguments`, by name */
    km_map results;   /* and in `def->result_names` */
} function;

/* One use of a function, or of a frame within one. */
typedef struct scope {
    const function *function;
    struct call *call; /* NULL at the top level */
    km_tf_body *body;
    const char *prefix;
    km_map nodes;       /* km_tf_node, by their definition's name */
    km_map calls;       /* by their definition, which for a frame is its LoopCond */
    int depth, nesting; /* of calls, and of bodies */
} scope;

typedef enum { INLINED, BRANCHES, LOOP, FRAME } call_kind;

typedef struct call {
    call_kind kind;
    const km_node_def *def;
    scope *outer;
    km_list scopes;
    km_tf_node *node;  /* for an inlined call, a NoOp that waits for its effects */
    km_tf_node *start; /* waits for its control inputs; NULL if it has none */
    km_map ports;      /* the position among its parts' arguments, by what the caller passes */
    km_map results;    /* the tensor that the caller reads, by index */
} call;

/* An entry of `list` that is still to be looked up. */
typedef struct {
    km_list *list;
    int at;
    scope *scope;
    const char *reference;
    bool wants_node;
    bool is_passed; /* into a frame */
} pending;

typedef struct {
    km_tf_graph *graph;
    const km_graph_file *file;
    km_arena *scratch;
    km_map *resources, functions, attributes;
    km_list queue, calls;
    int node_count;
    size_t name_bytes;
} builder;

typedef struct {
    const char *name, *output; /* `output` is NULL unless it is written as in a function */
    int index;
} reference;

static reference parse_reference(km_arena *arena, const char *text)
{
    if (*text == '^') return (reference){.name = text + 1, .index = KM_TF_CONTROL};
    char *name = km_arena_string(arena, text), *first = strchr(name, ':');
    if (!first) return (reference){.name = name};
    *first++ = '\0';
    char *second = strchr(first, ':'), *end = NULL;
    if (second) *second++ = '\0';
    double index = km_parse_number(second ? second : first, &end);
    if (*end || !(index >= 0 && index < KM_TF_MAX_NODES))
        km_fail(KM_BAD_GRAPH, "%q does not name a tensor.", text);
    return (reference){name, second ? first : NULL, (int)index};
}

static const function *indexed(builder *b, const km_function_def *def)
{
    function *found = km_lookup(&b->functions, def);
    if (found) return found;
    km_relate(b->scratch, &b->functions, def, found = KM_NEW(b->scratch, function));
    found->def = def;
    KM_EACH (km_node_def, node, def->nodes) {
        if (km_map_find(&found->nodes, node->name))
            km_fail(KM_BAD_GRAPH, "two nodes are named %q.", node->name);
        if (node->attributes.count > KM_TF_MAX_ATTRIBUTES)
            km_fail(KM_LIMIT, "the node %q has more attributes than the limit of %d.", node->name,
                    KM_TF_MAX_ATTRIBUTES);
        km_map_put(b->scratch, &found->nodes, node->name, node);
    }
    for (int i = 0; i < def->arguments.count; i++)
        km_map_put(b->scratch, &found->arguments, def->arguments.items[i],
                   &def->arguments.items[i]);
    for (int i = 0; i < def->result_names.count; i++)
        km_map_put(b->scratch, &found->results, def->result_names.items[i],
                   &def->result_names.items[i]);
    return found;
}

static const char *input_of(const km_node_def *def, int position)
{
    const char *input = position < def->inputs.count ? def->inputs.items[position] : "^";
    if (*input == '^')
        km_fail(KM_BAD_GRAPH, "the node %q (%p) lacks its input %d.", def->name, def->op, position);
    return input;
}

/* The definition of what feeds that input, if its op is one of `ops`. */
static const km_node_def *source_of(builder *b, const scope *s, const km_node_def *def,
                                    int position, const char *ops)
{
    const char *name = parse_reference(b->scratch, input_of(def, position)).name;
    const km_node_def *source = km_map_find(&s->function->nodes, name);
    return source && km_word_index(ops, source->op) >= 0 ? source : NULL;
}

static void charge(builder *b, int nodes)
{
    b->node_count += nodes;
    if (b->node_count > KM_TF_MAX_NODES || b->queue.count > 8 * KM_TF_MAX_NODES)
        km_fail(KM_LIMIT, "with its calls inlined, the graph is past the limit of %d nodes.",
                KM_TF_MAX_NODES);
}

static void charge_name(builder *b, const char *name)
{
    b->name_bytes += strlen(name);
    if (b->name_bytes > KM_TF_MAX_NAME_BYTES)
        km_fail(KM_LIMIT, "with its calls inlined, the graph's names are past the limit of 64 MB.");
}

static const char *joined_name(builder *b, km_arena *arena, const char *prefix, const char *name)
{
    charge_name(b, prefix);
    charge_name(b, name);
    return km_format(arena, "%s%s", prefix, name);
}

static km_tf_node *add_node(builder *b, const scope *s, const char *name, const char *op)
{
    charge(b, 1);
    const char *whole = joined_name(b, b->graph->arena, s->prefix, name);
    return km_tf_add_node(b->graph, s->body, whole, op);
}

static km_tf_tensor *output_of(builder *b, km_tf_node *node, int index)
{
    charge(b, km_max(index - node->outputs.count, 0));
    return km_tf_output(b->graph, node, index);
}

static pending *add_later(builder *b, km_list *list, scope *s, const char *reference)
{
    pending *entry = KM_NEW(b->scratch, pending);
    *entry = (pending){list, list->count, s, reference};
    km_list_add(b->graph->arena, list, NULL);
    km_list_add(b->scratch, &b->queue, entry);
    charge(b, 0);
    return entry;
}

static void add_controls(builder *b, km_tf_node *node, scope *s, const km_node_def *def)
{
    KM_EACH (char, input, def->inputs) {
        if (*input != '^') continue;
        add_later(b, &node->inputs, s, input);
        node->control_count++;
    }
}

static void wait_for(builder *b, km_tf_node *node, km_tf_node *first)
{
    if (!first) return;
    km_list_add(b->graph->arena, &node->inputs, output_of(b, first, KM_TF_CONTROL));
    node->control_count++;
}

/* ---- Calls, branches and loops ---- */

static scope *open_scope(builder *b, call *c, const function *called, const char *part)
{
    const scope *outer = c->outer;
    scope *s = KM_NEW(b->scratch, scope);
    *s = (scope){called,
                 c,
                 outer->body,
                 outer->prefix,
                 .depth = outer->depth + 1,
                 .nesting = outer->nesting + (part != NULL)};
    if (s->depth > KM_TF_MAX_CALL_DEPTH)
        km_fail(KM_LIMIT, "calls are nested past the limit of %d, at %q.", KM_TF_MAX_CALL_DEPTH,
                c->def->name);
    if (s->nesting >= KM_MAX_NESTING)
        km_fail(KM_LIMIT, "branches and loops are nested past the limit of %d.", KM_MAX_NESTING);
    if (c->kind != FRAME)
        s->prefix = joined_name(b, b->scratch, outer->prefix,
                                km_format(b->scratch, part ? "%s/%s/" : "%s/", c->def->name, part));
    if (part) {
        s->body = KM_NEW(b->graph->arena, km_tf_body);
        *s->body = (km_tf_body){.owner = c->node, .part = km_arena_string(b->graph->arena, part)};
        km_list_add(b->graph->arena, &c->node->parts, s->body);
    }
    charge(b, 1);
    km_list_add(b->scratch, &c->scopes, s);
    return s;
}

static scope *open_function(builder *b, call *c, const km_attribute *named, const char *part)
{
    bool is_named = named && named->kind == KM_ATTRIBUTE_FUNCTION;
    const char *name = is_named ? named->text : c->def->op;
    const km_function_def *def = km_map_find(&b->file->functions, name);
    if (!def)
        km_fail(KM_BAD_GRAPH, "the node %q calls a function that the file lacks, %q.", c->def->name,
                name);
    scope *s = open_scope(b, c, indexed(b, def), part);
    KM_EACH (char, effect, def->control_results) {
        km_list *list = part ? &s->body->effects : &c->node->inputs;
        add_later(b, list, s, km_format(b->scratch, "^%s", effect))->wants_node = part != NULL;
        c->node->control_count += !part;
    }
    return s;
}

static scope *open_attribute(builder *b, call *c, const char *attribute, const char *part)
{
    return open_function(b, c, km_tf_attribute(c->def, attribute, KM_ATTRIBUTE_FUNCTION), part);
}

static const char *result_of(const scope *s, int index)
{
    const km_function_def *def = s->function->def;
    if (index >= def->results.count)
        km_fail(KM_BAD_GRAPH, "the function %q has no result %d.", def->name, index);
    return def->results.items[index];
}

static void open_parts(builder *b, call *c)
{
    const km_attribute *cases = km_tf_attribute(c->def, "branches", KM_ATTRIBUTE_LIST);
    if (c->kind == INLINED) {
        open_attribute(b, c, "f", NULL);
    } else if (c->kind == FRAME) {
        scope *test = open_scope(b, c, c->outer->function, "test");
        open_scope(b, c, c->outer->function, "body");
        add_later(b, &test->body->results, test, c->def->name);
    } else if (c->kind == LOOP) {
        scope *test = open_attribute(b, c, "cond", "test");
        open_attribute(b, c, "body", "body");
        add_later(b, &test->body->results, test, result_of(test, 0));
    } else if (km_ends_with(c->def->op, "If")) {
        open_attribute(b, c, "then_branch", "then");
        open_attribute(b, c, "else_branch", "else");
    } else {
        if (!cases || !cases->items.count)
            km_fail(KM_BAD_GRAPH, "the node %q has no branches.", c->def->name);
        KM_EACH (km_attribute, branch, cases->items)
            open_function(b, c, branch, km_format(b->scratch, "branch_%d", c->scopes.count));
    }
}

static call *call_for(builder *b, scope *s, const km_node_def *def, call_kind kind)
{
    call *c = km_lookup(&s->calls, def);
    if (c) return c;
    km_relate(b->scratch, &s->calls, def, c = KM_NEW(b->scratch, call));
    km_list_add(b->scratch, &b->calls, c);
    const char *op = kind == INLINED               ? "NoOp"
                     : kind != BRANCHES            ? "While"
                     : km_ends_with(def->op, "If") ? "If"
                                                   : "Case";
    *c = (call){kind, def, s, .node = add_node(b, s, def->name, op)};
    if (kind == BRANCHES) add_later(b, &c->node->inputs, s, input_of(def, 0));
    const char *last = def->inputs.count ? def->inputs.items[def->inputs.count - 1] : "";
    if (kind != FRAME && *last == '^') {
        c->start = add_node(b, s, km_format(b->scratch, "%s/start", def->name), "NoOp");
        add_controls(b, c->start, s, def);
    }
    open_parts(b, c);
    return c;
}

/*
 * The position of what the caller passes as `passed` among the arguments of the call's parts. A
 * loop's body gives `next` for it, or with NULL the argument itself.
 */
static int port_for(builder *b, call *c, const void *key, const char *name, const char *passed,
                    const char *next)
{
    int *position = km_lookup(&c->ports, key);
    if (position) return *position;
    km_relate(b->scratch, &c->ports, key, position = KM_NEW(b->scratch, int));
    *position = c->node->inputs.count - (c->kind == BRANCHES);
    add_later(b, &c->node->inputs, c->outer, passed)->is_passed = c->kind == FRAME;
    km_tf_tensor *argument = NULL;
    KM_EACH (scope, part, c->scopes) {
        argument = output_of(b, add_node(b, part, name, "Argument"), 0);
        km_list_add(b->graph->arena, &part->body->arguments, argument);
    }
    if (c->kind == BRANCHES) return *position;
    scope *body = c->scopes.items[KM_BODY];
    if (next)
        add_later(b, &body->body->results, body, next);
    else
        km_list_add(b->graph->arena, &body->body->results, argument);
    return *position;
}

static int numbered_port(builder *b, call *c, int index)
{
    int position = index + (c->kind == BRANCHES);
    const char *passed = input_of(c->def, position);
    const char *next = c->kind == LOOP ? result_of(c->scopes.items[KM_BODY], index) : NULL;
    const char *name = km_format(b->scratch, "argument_%d", index);
    return port_for(b, c, &c->def->inputs.items[position], name, passed, next);
}

static bool is_next(builder *b, const scope *s, const km_node_def *merge, int position)
{
    return source_of(b, s, merge, position, "NextIteration RefNextIteration");
}

/* A variable of a frame is a Merge of an Enter and a NextIteration. */
static int variable_port(builder *b, call *c, const km_node_def *merge)
{
    int next = is_next(b, c->outer, merge, 0) ? 0 : 1;
    return port_for(b, c, merge, merge->name, input_of(merge, 1 - next), input_of(merge, next));
}

/* The Merge whose variable this node hands to the body and to an Exit, if it is such a Switch. */
static const km_node_def *switched_variable(builder *b, const scope *s, const km_node_def *def)
{
    if (!def || km_word_index("Switch RefSwitch", def->op) < 0 ||
        !source_of(b, s, def, 1, "LoopCond"))
        return NULL;
    return source_of(b, s, def, 0, "Merge RefMerge");
}

/* Within a frame, the argument that `def` stands for, or -1. */
static int frame_port(builder *b, scope *s, const km_node_def *def)
{
    if (km_word_index("Enter RefEnter", def->op) >= 0)
        return port_for(b, s->call, def, def->name, def->name, NULL);
    bool is_variable = km_word_index("Merge RefMerge", def->op) >= 0 && def->inputs.count > 1 &&
                       (is_next(b, s, def, 0) || is_next(b, s, def, 1));
    const km_node_def *merge = is_variable ? def : switched_variable(b, s, def);
    return merge ? variable_port(b, s->call, merge) : -1;
}

static km_tf_node *exit_node(builder *b, scope *s, const km_node_def *def)
{
    const km_node_def *gate = source_of(b, s, def, 0, "Switch RefSwitch");
    const km_node_def *merge = switched_variable(b, s, gate);
    if (!merge) km_fail(KM_BAD_GRAPH, "the node %q leaves no loop.", def->name);
    call *c = call_for(b, s, source_of(b, s, gate, 1, "LoopCond"), FRAME);
    km_tf_node *node = add_node(b, s, def->name, "Exit");
    km_list_add(b->graph->arena, &node->inputs, output_of(b, c->node, variable_port(b, c, merge)));
    return node;
}

/* The node's own outputs are in the order that they were asked for, so each gets a named copy. */
static km_tf_tensor *call_result(builder *b, call *c, int index)
{
    if (index == KM_TF_CONTROL) return output_of(b, c->node, index);
    km_tf_tensor *result = km_map_get(&c->results, &index, sizeof index);
    if (result) return result;
    km_tf_node *node =
        add_node(b, c->outer, km_format(b->scratch, "%s:%d", c->def->name, index), "Identity");
    if (c->kind == INLINED) {
        scope *inside = c->scopes.items[0];
        add_later(b, &node->inputs, inside, result_of(inside, index));
        wait_for(b, node, c->node);
    } else {
        int position = c->kind == LOOP ? numbered_port(b, c, index) : c->results.count;
        km_list_add(b->graph->arena, &node->inputs, output_of(b, c->node, position));
    }
    if (c->kind == BRANCHES)
        KM_EACH (scope, part, c->scopes)
            add_later(b, &part->body->results, part, result_of(part, index));
    km_map_set(b->scratch, &c->results, &index, sizeof index, result = output_of(b, node, 0));
    return result;
}

/* ---- Nodes ---- */

static km_tf_node *argument_at(const scope *s, int position)
{
    return ((km_tf_tensor *)s->body->arguments.items[position])->node;
}

static km_tf_node *argument_node(builder *b, scope *s, const char *name)
{
    /* A frame has no arguments of its own, but the function around it may. */
    void **place =
        s->call && s->call->kind != FRAME ? km_map_find(&s->function->arguments, name) : NULL;
    if (!place) km_fail(KM_BAD_GRAPH, "the graph needs a node that it lacks, %q.", name);
    int index = (int)(place - s->function->def->arguments.items);
    if (s->call->kind != INLINED) return argument_at(s, numbered_port(b, s->call, index));
    km_tf_node *node = add_node(b, s, name, "Identity");
    add_later(b, &node->inputs, s->call->outer, input_of(s->call->def, index));
    wait_for(b, node, s->call->start);
    return node;
}

static km_tf_node *plain_node(builder *b, scope *s, const km_node_def *def)
{
    km_arena *arena = b->graph->arena;
    km_tf_node *node = add_node(b, s, def->name, joined_name(b, arena, "", def->op));
    node->attributes = km_lookup(&b->attributes, def);
    if (!node->attributes)
        km_relate(b->scratch, &b->attributes, def, node->attributes = km_tf_attributes(arena, def));
    km_blame = &node->origin;
    km_tf_attach_resource(b->graph, b->file, b->resources, def, s->function->def == &b->file->main,
                          node);
    km_blame = NULL;
    KM_EACH (char, input, def->inputs)
        if (*input != '^') add_later(b, &node->inputs, s, input);
    add_controls(b, node, s, def);
    return node;
}

/* An Enter that a frame asks for is a node outside it; any other that is met there is its own. */
static km_tf_node *new_node(builder *b, scope *s, const km_node_def *def, bool is_passed)
{
    int port = s->call && s->call->kind == FRAME && !is_passed ? frame_port(b, s, def) : -1;
    if (port >= 0) return argument_at(s, port);
    return km_word_index("Exit RefExit", def->op) >= 0 ? exit_node(b, s, def)
                                                       : plain_node(b, s, def);
}

static bool is_call(const builder *b, const km_node_def *def, call_kind *kind)
{
    *kind = km_word_index("If StatelessIf Case StatelessCase", def->op) >= 0 ? BRANCHES
            : km_word_index("While StatelessWhile", def->op) >= 0            ? LOOP
                                                                             : INLINED;
    return *kind != INLINED || km_map_find(&b->file->functions, def->op) ||
           km_word_index("PartitionedCall StatefulPartitionedCall", def->op) >= 0;
}

static int output_index(const km_tf_node *node, reference r)
{
    if (r.index == KM_TF_CONTROL) return r.index;
    if (km_equal(node->origin.class_name, "Argument")) return 0;
    if (!r.output) return r.index;
    const char *op = node->origin.class_name;
    /* An op that is missing is reported by name later, with any others. */
    if (!node->op && !km_has_graph_op(op)) return r.index;
    int index = !node->op           ? km_graph_op_output(op, r.output, r.index, node->attributes)
                : node->op->outputs ? km_word_index(node->op->outputs, r.output)
                                    : r.index;
    if (index < 0)
        km_fail(KM_BAD_GRAPH, "the node %q (%p) has no output %q.", node->origin.name, op,
                r.output);
    return index;
}

/* A call op has one list of outputs. A function that is used as an op has its own, by name. */
static int result_index(const call *c, reference r)
{
    const function *called = ((scope *)c->scopes.items[0])->function;
    if (!r.output || !km_equal(called->def->name, c->def->op)) return r.index;
    void **place = km_map_find(&called->results, r.output);
    if (!place || r.index)
        km_fail(KM_BAD_GRAPH, "the function %q has no result %q.", called->def->name, r.output);
    return (int)(place - called->def->result_names.items);
}

static km_tf_tensor *resolve(builder *b, scope *s, const char *text, bool is_passed)
{
    charge_name(b, text);
    reference r = parse_reference(b->scratch, text);
    km_tf_node *node = km_map_find(&s->nodes, r.name);
    if (!node) {
        const km_node_def *def = km_map_find(&s->function->nodes, r.name);
        call_kind kind = INLINED;
        if (def && is_call(b, def, &kind)) {
            call *c = call_for(b, s, def, kind);
            return call_result(b, c, result_index(c, r));
        }
        node = def ? new_node(b, s, def, is_passed) : argument_node(b, s, r.name);
        km_map_put(b->scratch, &s->nodes, r.name, node);
    }
    return output_of(b, node, output_index(node, r));
}

/* ---- The whole ---- */

static km_tf_tensor *add_input(builder *b, scope *top, const km_endpoint *input)
{
    reference r = parse_reference(b->scratch, input->tensor);
    const km_node_def *def = km_map_find(&top->function->nodes, r.name);
    /* A placeholder that is fed reads nothing, even if it has a default. */
    if (def && km_starts_with(def->op, "Placeholder") && !km_map_find(&top->nodes, r.name)) {
        km_tf_node *node = add_node(b, top, def->name, "Placeholder");
        node->attributes = km_tf_attributes(b->graph->arena, def);
        km_map_put(b->scratch, &top->nodes, r.name, node);
    }
    return resolve(b, top, input->tensor, false);
}

km_tf_body *km_tf_build(km_tf_graph *graph, const km_graph_file *file, km_map *resources,
                        const km_list *inputs, const km_list *outputs)
{
    builder *b = &(builder){graph, file, km_arena_deferred(), resources};
    km_tf_body *body = KM_NEW(graph->arena, km_tf_body);
    scope top = {.function = indexed(b, &file->main), .body = body, .prefix = ""};
    if (outputs) {
        KM_EACH (km_endpoint, input, *inputs)
            km_list_add(graph->arena, &body->arguments, add_input(b, &top, input));
        KM_EACH (km_endpoint, output, *outputs) add_later(b, &body->results, &top, output->tensor);
    } else {
        KM_EACH (char, name, file->initializers)
            add_later(b, &body->effects, &top, km_format(b->scratch, "^%s", name))->wants_node =
                true;
    }
    KM_EACH (pending, entry, b->queue) {
        km_tf_tensor *tensor = resolve(b, entry->scope, entry->reference, entry->is_passed);
        entry->list->items[entry->at] = entry->wants_node ? (void *)tensor->node : tensor;
    }
    KM_EACH (call, c, b->calls) {
        wait_for(b, c->node, c->start);
        KM_EACH (km_tf_body, part, c->node->parts) km_tf_order(graph, graph->arena, part);
    }
    km_undo();
    return body;
}
