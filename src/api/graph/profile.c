/* Where a TensorFlow graph's time goes, and which kernels its nodes reach. */
#include "api/graph/parts.h"
#include "api/plans.h"

/* The calls of one kernel for the same nodes, as in the turns of a loop. */
typedef struct {
    const char *label;
    double milliseconds, flops;
} tally;

typedef struct {
    km_arena *arena;
    km_map by_label;
    km_list tallies;
} timing;

static void add_time(void *context, const km_job *job, const km_tf_node *node, double milliseconds)
{
    timing *t = context;
    km_text label = {.arena = km_arena_deferred()};
    if (job)
        km_reply_step(&label, job->step, km_primitives[job->step->primitive].name);
    else
        km_reply_step(&label, &(km_step){.origin = &node->origin}, "eager");
    tally *found = km_map_find(&t->by_label, label.data);
    if (!found) {
        found = KM_NEW(t->arena, tally);
        found->label = km_arena_string(t->arena, label.data);
        km_map_put(t->arena, &t->by_label, found->label, found);
        km_list_add(t->arena, &t->tallies, found);
    }
    found->milliseconds += milliseconds;
    found->flops += job ? job->flops : 0;
    km_undo();
}

static void stop_timing(void *run) { ((km_tf_run *)run)->on_timed = NULL; }

void km_tf_profile_rest(km_run *run, km_text *reply, double milliseconds)
{
    km_session *session = km_session_of(run);
    km_graph_model *self = km_as_graph(session->model);
    timing t = {reply->arena};
    self->run.on_timed = add_time;
    self->run.context = &t;
    km_defer(stop_timing, &self->run);
    double end = km_host_now() + milliseconds;
    int runs = 0;
    do {
        self->base.front_end->finish(&self->base, session->last_plan->program, run);
        runs++;
    } while (!self->graph->has_state && km_host_now() < end);
    km_undo();
    KM_EACH (tally, found, t.tallies) {
        km_reply_separate(reply);
        km_text_format(reply, "%s", found->label);
        km_reply_cost(reply, found->milliseconds / runs, found->flops / runs);
    }
}

static bool is_of_node(const km_origin *origin, const void *node) { return origin->owner == node; }

char *km_tf_node_kernels(km_model *model, const void *node, const char *shapes)
{
    km_text reply = km_reply_begin(model);
    const km_program *p = km_plan_for_shapes(model, reply.arena, shapes)->program;
    if (p->is_unfinished)
        km_fail(KM_UNSUPPORTED, "this graph's kernels depend on its data. profile() shows them.");
    km_text_format(&reply, "[");
    km_reply_kernels(&reply, p, node, is_of_node, km_tf_reply_nodes);
    km_text_format(&reply, "]");
    km_undo();
    return km_reply_end(&reply);
}
