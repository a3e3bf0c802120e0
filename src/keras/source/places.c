/* Where Keras saves what a Python object holds: by attribute in a .keras, by order in an .h5. */
#include "keras/source/source.h"

#include "keras/weights/bind-parts.h"

#include <string.h>

/* ---- The order of tracking ---- */

typedef struct {
    py_layer *layer;
    int time;
} sighting;

static void add_sightings(km_py *py, py_value x, int time, km_list *found)
{
    py_layer *layer = km_source_layer(x);
    if (layer) {
        /* Keras 3 notes a layer when it joins a list, which is just after it is made. */
        sighting seen = {layer, py_keras_has(py, KM_TRACKS_AS_ADDED) ? km_max(time, layer->made_at)
                                                                     : time};
        km_list_add(py->arena, found, km_arena_copy(py->arena, &seen, sizeof seen));
    }
    if (!py_is_nest(x)) return;
    py_list items = x.kind != PY_DICT                      ? *x.list
                    : py_keras_has(py, KM_TRACKS_AS_ADDED) ? x.dict->values
                                                           : km_py_leaves(py, x);
    km_py_enter(py);
    km_py_spend(py, items.count / 4);
    PY_EACH (item, &items) add_sightings(py, *item, time, found);
    py->depth--;
}

static int is_earlier(const void *first, const void *second)
{
    return ((const sighting *)first)->time < ((const sighting *)second)->time;
}

/* The wrapper of a built-in layer has its own copy, made from the config. */
static bool is_copied(const py_layer *owner, const char *attribute, const py_layer *member)
{
    return owner->entry.kind && member->entry.kind && !member->self.object->class->node &&
           km_word_index("layer backward_layer cell cells layers", attribute) >= 0;
}

km_list km_source_tracked(km_py *py, const py_layer *self)
{
    const py_object *object = self->self.object;
    km_list sightings = {0}, layers = {0};
    km_map seen = {0};
    add_sightings(py, PY_VALUE(PY_LIST, (void *)&self->members), py->clock, &sightings);
    for (int i = 0; i < object->attributes.keys.count; i++) {
        const char *name = km_py_text(py, object->attributes.keys.items[i]);
        int first = sightings.count;
        add_sightings(py, object->attributes.values.items[i],
                      self->members.count ? py->clock
                                          : (int)km_py_find(py, &object->set_at, name).integer,
                      &sightings);
        if (sightings.count > first &&
            is_copied(self, name, ((sighting *)sightings.items[first])->layer))
            sightings.count = first;
    }
    km_list_sort(&sightings, is_earlier);
    KM_EACH (sighting, each, sightings)
        if (km_note(py->arena, &seen, each->layer)) km_list_add(py->arena, &layers, each->layer);
    return layers;
}

/* ---- The walk that saves ---- */

typedef struct {
    py_world *w;
    km_map visited, ancestors; /* sets of km_layer */
    const char *layers_folder;
} walk;

/* Where an object is, from the layer that holds it. */
typedef struct {
    km_layer *holder;
    const char *path;       /* in a .weights.h5 */
    const char *checkpoint; /* in a checkpoint, which goes by position and by key */
} place;

static void walk_layer(walk *k, py_layer *self, km_layer *target);

static void skip(walk *k, km_layer *layer, const char *path)
{
    km_arena *arena = k->w->family->arena;
    py_unread unread = {layer, km_arena_string(arena, path)};
    km_list_add(arena, &k->w->code->unread, km_arena_copy(arena, &unread, sizeof unread));
}

static void visit(walk *k, py_value x, place at);

static void walk_container(walk *k, py_value container, place at)
{
    km_py *py = &k->w->py;
    const py_list *items = container.kind == PY_DICT ? &container.dict->values : container.list;
    km_map names = {0};
    km_py_enter(py);
    km_py_spend(py, items->count / 4);
    for (int i = 0; i < items->count; i++) {
        py_value item = items->items[i];
        const py_layer *layer = km_source_layer(item);
        if (!layer && !py_is_nest(item) && item.kind != PY_TENSOR) continue;
        if (layer && km_lookup(&k->visited, layer->layer) &&
            !py_keras_has(py, KM_COUNTS_LAYERS_MET_BEFORE))
            continue;
        const char *name = layer ? km_snake_case(py->arena, layer->layer->class_name)
                           : item.kind == PY_TENSOR ? ""
                                                    : "container";
        py_value key = container.kind == PY_DICT ? container.dict->keys.items[i] : py_int(i);
        py_value key_text = km_py_format(py, key, false, "");
        visit(
            k, item,
            (place){at.holder,
                    km_format(py->arena, "%s/%s", at.path, km_unique_name(py->arena, &names, name)),
                    km_format(py->arena, "%s/%s", at.checkpoint,
                              key_text.kind == PY_STR ? key_text.text : "")});
    }
    py->depth--;
}

static void visit(walk *k, py_value x, place at)
{
    km_arena *arena = k->w->family->arena;
    py_layer *self = km_source_layer(x);
    if (py_is_nest(x)) walk_container(k, x, at);
    if (x.kind == PY_UNKNOWN) skip(k, at.holder, at.path);
    if (x.kind == PY_TENSOR && x.tensor->weight &&
        ((km_parameter *)x.tensor->weight)->layer == at.holder)
        ((km_parameter *)x.tensor->weight)->checkpoint_path = km_arena_string(arena, at.checkpoint);
    if (!self || self->is_passing || !km_note(k->w->py.arena, &k->visited, self->layer)) return;
    km_layer *layer = self->layer;
    int depth = 0;
    for (const km_layer *outer = at.holder; outer; outer = outer->parent) depth++;
    if (depth > KM_MAX_NESTING)
        km_fail(KM_LIMIT, "layers are nested past the limit of %d deep", KM_MAX_NESTING);
    layer->parent = at.holder;
    layer->attribute = km_arena_string(arena, at.path);
    layer->checkpoint_path = km_arena_string(arena, at.checkpoint);
    layer->has_exact_path = true;
    walk_layer(k, self, layer);
}

static int is_before_in_keras_3(const void *first, const void *second)
{
    const char *a = first, *b = second;
    return (*a == '_') == (*b == '_') ? strcmp(a, b) < 0 : *b == '_';
}

static int is_before_in_keras_2(const void *first, const void *second)
{
    return strcmp(first, second) > 0;
}

/* The members of a graph are found in the file as those of any other. */
static void walk_graph(walk *k, const km_layer *model, km_layer *target)
{
    km_list members = km_sublayers(k->w->py.arena, model);
    KM_EACH (km_layer, member, members) {
        py_layer *self = km_lookup(&k->w->layers, member);
        if (!km_note(k->w->py.arena, &k->visited, member) || !self ||
            !km_source_history(k->w, member)->maker)
            continue;
        member->parent = target;
        member->has_exact_path = false;
        walk_layer(k, self, member);
    }
}

static void walk_layers(walk *k, py_layer *self, km_layer *target)
{
    km_py *py = &k->w->py;
    if (target->graph && !target->graph->is_subclassed) {
        walk_graph(k, target, target);
        return;
    }
    py_value layers = km_source_model_attribute(k->w, self, "layers");
    const km_store *store = k->w->family->store;
    /* A checkpoint has no such folder: it goes by the attributes. */
    if (store && store->layout == KM_BY_OBJECT && !self->members.count) return;
    if (layers.kind) walk_container(k, layers, (place){target, k->layers_folder, ""});
    int weighted = 0;
    PY_EACH (member, &self->members) {
        km_layer *layer = km_source_layer(*member)->layer;
        km_list weights = {0};
        km_layer_weights(py->arena, layer, &weights);
        if (weights.count && layer->parent == target)
            layer->checkpoint_path = km_format(layer->arena, "layer_with_weights-%d", weighted);
        weighted += weights.count > 0;
    }
}

static void walk_attributes(walk *k, py_layer *self, km_layer *target)
{
    km_py *py = &k->w->py;
    const py_dict *attributes = &self->self.object->attributes;
    bool is_ascending = py_keras_has(py, KM_SAVES_ATTRIBUTES_ASCENDING);
    if (is_ascending && (self->members.count || self->history->base)) walk_layers(k, self, target);
    km_list names = {0};
    PY_EACH (name, &attributes->keys) km_list_add(py->arena, &names, (char *)km_py_text(py, *name));
    km_list_add(py->arena, &names, "layers");
    km_list_sort(&names, is_ascending ? is_before_in_keras_3 : is_before_in_keras_2);
    KM_EACH (const char, name, names) {
        py_value value = km_py_find(py, attributes, name);
        py_list leaves = value.kind == PY_LIST && self->entry.kind
                             ? *value.list
                             : (py_list){.items = &value, .count = 1};
        if (leaves.count && km_source_layer(*leaves.items) &&
            is_copied(self, name, km_source_layer(*leaves.items)))
            continue;
        if (value.kind)
            visit(k, value, (place){target, name, name});
        else
            walk_layers(k, self, target);
    }
}

static int is_trainable_first(const void *first, const void *second)
{
    return ((const km_parameter *)first)->trainable && !((const km_parameter *)second)->trainable;
}

static bool is_loose(walk *k, const km_parameter *parameter)
{
    return py_keras_has(&k->w->py, KM_TRACKS_BACKEND_VARIABLES) &&
           km_lookup(&k->w->code->loose, parameter);
}

/* A variable that replaces another takes its place, as it does among the attributes. */
static void order_as_attributes(walk *k, const py_layer *self, km_list *own)
{
    int at = 0;
    km_map seen = {0};
    PY_EACH (value, &self->self.object->attributes.values) {
        km_parameter *parameter =
            value->kind == PY_TENSOR ? (km_parameter *)value->tensor->weight : NULL;
        if (!parameter || !is_loose(k, parameter) || !km_note(k->w->py.arena, &seen, parameter))
            continue;
        while (at < own->count && !is_loose(k, own->items[at])) at++;
        if (at < own->count) own->items[at++] = parameter;
    }
}

/* Keras 2 finds a plain variable through its attribute, and one in a list after all the others. */
static km_list own_weights(walk *k, const py_layer *self)
{
    km_arena *arena = k->w->family->arena;
    const km_list *all = &km_source_holder(self)->parameters;
    km_list own = {0}, listed = {0};
    KM_EACH (km_parameter, parameter, *all) {
        const char *path = is_loose(k, parameter) ? parameter->checkpoint_path : "";
        if (path) km_list_add(arena, strchr(path, '/') ? &listed : &own, parameter);
    }
    if (own.count + listed.count < all->count) order_as_attributes(k, self, &own);
    KM_EACH (km_parameter, parameter, listed) km_list_add(arena, &own, parameter);
    km_list_sort(&own, is_trainable_first);
    return own;
}

static bool is_idle(const py_layer *self)
{
    return self->history->base == self->layer && !self->layer->is_built;
}

/* `target` takes over the weights and parts of `self`'s own layer and of its base. */
static void gather(walk *k, py_layer *self, km_layer *target)
{
    km_arena *arena = k->w->family->arena;
    km_layer *base = self->history->base;
    if (base != self->layer) target->parameters = own_weights(k, self);
    km_list children = {0}, tracked = km_source_tracked(&k->w->py, self);
    km_list own = !base                           ? (km_list){0}
                  : base->graph && base != target ? km_sublayers(arena, base)
                                                  : base->children;
    KM_EACH (km_layer, child, own) {
        if (km_lookup(&k->w->layers, child) && !base->graph)
            continue; /* it is among those tracked */
        if (child->kind == &km_forwarding_kind || child->kind == &km_input_kind) continue;
        if (child->parent == base) child->parent = target;
        km_list_add(arena, &children, child);
    }
    KM_EACH (py_layer, member, tracked)
        if (!member->is_passing && !is_idle(member) && !km_lookup(&k->ancestors, member->layer))
            km_list_add(arena, &children, member->layer);
    target->children = children;
}

static void walk_layer(walk *k, py_layer *self, km_layer *target)
{
    km_py *py = &k->w->py;
    km_py_enter(py);
    if (!km_py_truth(
            py, py_or(km_py_find(py, &self->self.object->attributes, "trainable"), py_bool(true))))
        target->trainable = false;
    km_relate(py->arena, &k->ancestors, self->layer, self);
    if (self->history->base != self->layer) {
        KM_EACH (km_parameter, parameter, km_source_holder(self)->parameters)
            parameter->layer = target;
        skip(k, target, "metrics");
    }
    walk_attributes(k, self, target);
    gather(k, self, target);
    if (is_idle(self)) skip(k, target, "");
    if (!self->history->base && !target->parameters.count && !self->build_shape.kind)
        skip(k, target, "vars");
    self->history->is_placed = true;
    km_relate(py->arena, &k->ancestors, self->layer, NULL);
    py->depth--;
}

void km_source_place(py_world *w, py_layer *self, km_layer *target)
{
    const char *older = "_layer_checkpoint_dependencies";
    const km_store *store = w->family->store;
    walk k = {.w = w,
              .layers_folder = store && km_map_find(&store->groups, older) ? older : "layers"};
    km_note(w->py.arena, &k.visited, self->layer);
    walk_layer(&k, self, target);
}

/* ---- After the whole model is traced ---- */

static bool is_under(const km_map *folders, const char *name)
{
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
        if (km_map_get(folders, name, (size_t)(slash - name))) return true;
    return false;
}

/* Layers that only training calls were never built here, so their weights are passed over. */
static void skip_unread(const py_code *code, km_store *store)
{
    km_map folders = {0};
    KM_EACH (py_unread, unread, code->unread) {
        bool was_built_later = !*unread->path && unread->layer->is_built;
        const char *folder =
            km_format(store->arena, "%s%s", km_layer_path(store, unread->layer), unread->path);
        if (!was_built_later && *folder)
            km_map_set(store->arena, &folders, folder, strlen(folder) - !*unread->path, store);
    }
    KM_EACH (km_stored, stored, store->tensors) stored->is_used |= is_under(&folders, stored->name);
}

void km_source_check_weights(km_family *family)
{
    const py_code *code = (py_code *)family->user_code;
    KM_EACH (km_layer, layer, code->layers) {
        const py_history *history = km_lookup(&code->histories, layer);
        const py_history *caller = km_lookup(&code->histories, history->caller);
        if (history->is_placed || !caller || !caller->is_placed) continue;
        km_list weights = {0};
        km_layer_weights(family->arena, history->base ? history->base : layer, &weights);
        if (history->holder) km_layer_weights(family->arena, history->holder, &weights);
        if (weights.count)
            km_fail(KM_BAD_WEIGHTS,
                    "%p calls a %p that no attribute holds, so Keras did not save its weights.",
                    history->caller->class_name, layer->class_name);
    }
    if (family->store && family->store->layout == KM_BY_PATH) skip_unread(code, family->store);
}
