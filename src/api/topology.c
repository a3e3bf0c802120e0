/* Questions about how a graph's nodes and tensors connect. */
#include "api/graph/api.h"
#include "keras/graph/walk.h"

/* Reads the parts that a request names, which must all be of one graph. */
typedef struct {
    km_text reply;
    const cJSON *json;
    const km_graph_api *api; /* NULL for a Keras graph */
    const void *first;       /* of the nodes that it names */
} question;

/* All the nodes of that graph, by position. */
static const km_list *peers_of(const question *q, const void *node)
{
    return q->api ? q->api->peers(node) : &((const km_node *)node)->graph->nodes;
}

static km_walk walk_for(const question *q)
{
    return km_walk_over(q->reply.arena, peers_of(q, q->first)->count);
}

static question ask(km_model *model, const char *request)
{
    question q = {km_reply_begin(model), .api = model->api};
    q.json = km_request(q.reply.arena, request);
    return q;
}

static _Noreturn void fail_mixed(const question *q, const km_vertex *node)
{
    if (!q->api) km_fail_mixed_graphs(node->outputs.items[0], ((const km_node *)q->first)->graph);
    km_fail(KM_BAD_GRAPH, "things from different graphs are mixed: %q.", node->origin.name);
}

static km_list parts_at(question *q, const char *key, bool are_nodes)
{
    km_list found = {0};
    const cJSON *ids = km_json_get(q->json, key);
    for (const cJSON *id = ids ? ids->child : NULL; id; id = id->next) {
        void *part = km_handle(id);
        const km_vertex *node = are_nodes ? part : ((km_edge *)part)->node;
        if (!q->first) q->first = node;
        if (peers_of(q, node) != peers_of(q, q->first)) fail_mixed(q, node);
        km_list_add(q->reply.arena, &found, part);
    }
    return found;
}

static km_list nodes_at(question *q, const char *key) { return parts_at(q, key, true); }
static km_list tensors_at(question *q, const char *key) { return parts_at(q, key, false); }

static km_map set_of(km_arena *arena, const km_list *items)
{
    km_map set = {0};
    KM_EACH (void, item, *items) km_note(arena, &set, item);
    return set;
}

/* A builder's graph has no order yet, so all its calls count. */
static km_list nodes_of(km_arena *arena, const km_graph *graph)
{
    if (graph->order.count) return graph->order;
    km_list nodes = {0};
    KM_EACH (km_node, node, graph->nodes)
        if (node->result) km_list_add(arena, &nodes, node);
    return nodes;
}

static char *answer(question *q, const km_list *nodes)
{
    (q->api ? q->api->reply_nodes : km_reply_nodes)(&q->reply, nodes);
    return km_reply_end(&q->reply);
}

KM_EXPORT(km_graph_nodes) char *km_graph_nodes(km_model *model, km_node *outer)
{
    if (model->api) return model->api->nodes(model, outer);
    km_text reply = km_reply_begin(model);
    km_layer *layer = outer ? outer->layer : km_keras(model)->layer;
    km_list holders = layer->graph ? KM_LIST_OF_ONE(layer) : layer->children;
    km_list found = {0};
    KM_EACH (km_layer, holder, holders) {
        km_list nodes = holder->graph ? nodes_of(reply.arena, holder->graph) : (km_list){0};
        KM_EACH (km_node, node, nodes) km_list_add(reply.arena, &found, node);
    }
    km_reply_nodes(&reply, &found);
    return km_reply_end(&reply);
}

KM_EXPORT(km_graph_neighbors) char *km_graph_neighbors(km_model *model, const char *request)
{
    question q = ask(model, request);
    km_arena *arena = q.reply.arena;
    km_list produced = tensors_at(&q, "produced"), consumed = tensors_at(&q, "consumed"),
            found = {0};
    km_list beside = nodes_at(&q, "beside_nodes");
    km_map seen = {0}, wanted = set_of(arena, &consumed);
    KM_EACH (km_edge, tensor, produced)
        if (km_note(arena, &seen, tensor->node)) km_list_add(arena, &found, tensor->node);
    km_list nodes = {0};
    if (consumed.count || beside.count)
        nodes = q.api ? *peers_of(&q, q.first) : nodes_of(arena, ((const km_node *)q.first)->graph);
    KM_EACH (km_vertex, node, nodes) {
        bool is_found = beside.count;
        for (int i = 0; i < node->inputs.count - node->control_count; i++)
            is_found |= km_lookup(&wanted, node->inputs.items[i]) != NULL;
        if (is_found) km_list_add(arena, &found, node);
    }
    return answer(&q, &found);
}

KM_EXPORT(km_graph_walk) char *km_graph_walk(km_model *model, const char *request)
{
    question q = ask(model, request);
    km_arena *arena = q.reply.arena;
    km_list seeds = nodes_at(&q, "seed_nodes"), seed_tensors = tensors_at(&q, "seeds");
    km_list stops = tensors_at(&q, "stops"), within = nodes_at(&q, "within_nodes");
    km_list refused = nodes_at(&q, "refused_nodes"), found = {0};
    km_walk walk = walk_for(&q);
    walk.stops = set_of(arena, &stops);
    walk.skips_controls = !cJSON_IsTrue(km_json_get(q.json, "controlInputs"));
    if (cJSON_IsTrue(km_json_get(q.json, "onlyDifferentiable")))
        walk.passes_through = q.api ? q.api->is_differentiable : km_is_differentiable;
    km_map allowed = set_of(arena, &within);
    bool is_fenced = km_json_get(q.json, "within_nodes") != NULL;
    KM_EACH (km_vertex, node, refused) km_note(arena, &walk.stops, node);
    KM_EACH (km_vertex, node, *peers_of(&q, q.first))
        if (is_fenced && !km_lookup(&allowed, node)) km_note(arena, &walk.stops, node);
    KM_EACH (km_edge, tensor, seed_tensors) km_list_add(arena, &seeds, tensor->node);
    KM_EACH (km_vertex, seed, seeds)
        if (!is_fenced || km_lookup(&allowed, seed)) km_walk_from_node(&walk, seed);

    km_map left_out = {0};
    if (cJSON_IsFalse(km_json_get(q.json, "inclusive"))) left_out = set_of(arena, &seeds);
    KM_EACH (km_vertex, node, walk.entered)
        if (!km_lookup(&left_out, node)) km_list_add(arena, &found, node);
    return answer(&q, &found);
}

KM_EXPORT(km_graph_path) char *km_graph_path(km_model *model, const char *request)
{
    question q = ask(model, request);
    km_list ends = tensors_at(&q, "ends"), path = {0};
    km_edge *from = ends.items[0];
    km_walk walk = walk_for(&q);
    /* The path must start at `from` itself, and not at another output of its node. */
    KM_EACH (km_edge, sibling, from->node->outputs)
        if (sibling != from) km_note(walk.arena, &walk.stops, sibling);
    km_walk_from(&walk, ends.items[1]);
    if (km_walk_reached(&walk, from->node)) path = km_walk_path(&walk, from->node);
    km_text_format(&q.reply, "{\"tensors\":");
    (q.api ? q.api->reply_tensors : km_reply_tensors)(&q.reply, &path);
    km_text_format(&q.reply, ",\"text\":");
    km_reply_string(&q.reply, km_path_text(walk.arena, &path, true));
    km_text_format(&q.reply, "}");
    return km_reply_end(&q.reply);
}

KM_EXPORT(km_graph_subgraph) char *km_graph_subgraph(km_model *model, const char *request)
{
    question q = ask(model, request);
    km_arena *arena = q.reply.arena;
    km_list outputs = tensors_at(&q, "outputs"), sources = tensors_at(&q, "sources");
    km_list allowed = tensors_at(&q, "allowed");
    km_walk walk = walk_for(&q);
    walk.stops = set_of(arena, &sources);
    KM_EACH (km_edge, output, outputs) km_walk_from(&walk, output);
    km_map inputs = set_of(arena, &allowed);
    if (km_json_get(q.json, "allowed"))
        km_walk_check_inputs(&walk, &inputs, q.api ? q.api->is_input : km_is_input);
    return answer(&q, &walk.finished);
}

KM_EXPORT(km_tensor_truth) km_truth km_tensor_truth(km_model *model, km_tensor *tensor)
{
    return model->api ? model->api->truth(tensor) : tensor->truth;
}

const km_feature km_topology_api = {0};
