/* Lambdas whose function is in the source: those that Python makes, and those that a file names. */
#include "keras/source/source.h"

#include "python/bytecode/marshal.h"

#include <math.h>

static py_value call_function(km_py *py, py_value function, py_value inputs, py_value keywords)
{
    py_arguments arguments = {0};
    km_py_append(py, &arguments.positional, inputs);
    if (py_is_given(keywords)) km_py_update(py, &arguments.keywords, keywords);
    int filled = 0;
    const py_function *known = km_py_function_of(function, &filled);
    if (known && km_py_parameter_index(known, "mask") >= 0)
        km_py_put(py, &arguments.keywords, "mask", km_source_masks_of(py, inputs));
    if (known && km_py_parameter_index(known, "training") >= 0)
        km_py_put(py, &arguments.keywords, "training", py_bool(py->caller.training));
    return km_py_call(py, function, &arguments);
}

/* ---- keras.layers.Lambda ---- */

static py_value start(py_native_call *c)
{
    km_py *py = c->py;
    km_source_start(py_world_of(py), km_source_self(c), c->arg[5].dict);
    km_py_set_attribute(py, c->arg[0], "function", py_or(c->arg[1], PY_NONE_VALUE));
    km_py_set_attribute(py, c->arg[0], "mask", py_or(c->arg[3], PY_NONE_VALUE));
    km_py_set_attribute(py, c->arg[0], "arguments", py_or(c->arg[4], PY_NONE_VALUE));
    km_py_set_attribute(py, c->arg[0], "supports_masking", py_bool(py_is_given(c->arg[3])));
    return PY_NONE_VALUE;
}

static py_value call(py_native_call *c)
{
    return call_function(c->py, km_py_attribute(c->py, c->arg[0], "function"),
                         py_or(c->arg[1], PY_NONE_VALUE),
                         km_py_attribute(c->py, c->arg[0], "arguments"));
}

static py_value compute_mask(py_native_call *c)
{
    py_value mask = km_py_attribute(c->py, c->arg[0], "mask");
    return mask.kind > PY_ARRAY ? km_py_call_with(c->py, mask, c->arg + 1, c->arg[2].kind ? 2 : 1)
                                : mask;
}

const py_native km_source_lambda_natives[] = {
    {"Lambda.__init__", "self function output_shape mask arguments **", start},
    {"Lambda.call", "self inputs * **", call},
    {"Lambda.compute_mask", "self inputs mask", compute_mask},
    {0},
};

/* ---- Finding the source of bytecode ---- */

typedef struct {
    km_py *py;
    const km_code_outline *outline;
    km_map found; /* the outline's words that the source has */
    int misses;   /* constants that only the source has */
    bool has_other_word;
} comparison;

static bool has_constant(const km_list *constants, const py_node *node)
{
    KM_EACH (km_arg, constant, *constants)
        if (node->kind == AST_STR
                ? km_equal(constant->text, node->text)
                : km_is_number(constant) && fabs(constant->number) == node->number)
            return true;
    return false;
}

static void compare(comparison *c, const py_node *node)
{
    km_py_spend(c->py, 1 + c->outline->constants.count / 8);
    bool is_word = node->kind == AST_NAME || node->kind == AST_ATTRIBUTE;
    if (is_word && !km_map_find(&c->outline->words, node->text)) c->has_other_word = true;
    if (is_word && !km_map_find(&c->found, node->text))
        km_map_put(c->py->arena, &c->found, node->text, c);
    if (node->kind == AST_INT || node->kind == AST_FLOAT || node->kind == AST_STR)
        c->misses += !has_constant(&c->outline->constants, node);
    PY_EACH_CHILD (child, node, 0) compare(c, child);
}

static bool are_alike(const py_node *a, const py_node *b)
{
    if (a->kind != b->kind || a->count != b->count || a->number != b->number ||
        !km_equal(a->text, b->text))
        return false;
    for (int i = 0; i < a->count; i++)
        if (!are_alike(&a->children[i], &b->children[i])) return false;
    return true;
}

/* Lower is better, and negative is no match. Lines move when a script is edited, so they count
 * last. */
static int64_t distance(km_py *py, const km_code_outline *outline, const py_node *node)
{
    if (node->kind == AST_CLASS || !km_equal(node->text, outline->name)) return -1;
    comparison c = {.py = py, .outline = outline};
    compare(&c, km_py_child(node, 1));
    PY_EACH_CHILD (parameter, km_py_child(node, 0), 0)
        if (!km_map_find(&c.found, parameter->text))
            km_map_put(py->arena, &c.found, parameter->text, &c);
    if (node->kind == AST_LAMBDA && (c.has_other_word || c.found.count < outline->words.count))
        return -1;
    return 2 * (int64_t)(c.misses + c.has_other_word) + (km_py_line(node) != outline->first_line);
}

static const py_node *find_definition(km_py *py, const km_code_outline *outline)
{
    const py_node *best = NULL, *rival = NULL;
    int64_t least = INT64_MAX;
    KM_EACH (py_file, file, py->sources->files) {
        KM_EACH (py_node, node, file->definitions) {
            int64_t found = distance(py, outline, node);
            if (found < 0 || found > least) continue;
            if (found < least) rival = NULL;
            if (found == least && node->kind == AST_LAMBDA &&
                !are_alike(km_py_child(node, 1), km_py_child(best, 1)))
                rival = best;
            best = node;
            least = found;
        }
    }
    if (rival)
        km_fail(KM_UNSUPPORTED, "its function could be the lambda at %s or the one at %s",
                km_py_place(py->arena, rival), km_py_place(py->arena, best));
    if (!best)
        km_fail(KM_UNSUPPORTED, "the given source does not hold its function %q, of line %d",
                outline->name, outline->first_line);
    return best;
}

/* The closure and the defaults are the saved ones, since the code around it does not run. */
static py_value function_of_code(km_py *py, const km_saved_function *saved)
{
    km_code_outline outline = {0};
    if (!km_outline_code(py->arena, saved->code, saved->size, &outline))
        km_fail(KM_BAD_FILE, "its function is not Python bytecode");
    const py_node *node = find_definition(py, &outline);
    py_scope *scope = km_py_push_scope(py, km_py_module_of(py, node->file), NULL, node);
    for (int i = 0; i < km_min(outline.closure.count, saved->closure.count); i++)
        km_py_put(py, &scope->names, outline.closure.items[i].text,
                  km_py_from_arg(py, &saved->closure.items[i]));
    py_value function = km_py_new_function(py, node);
    km_py_pop_scope(py);
    for (int i = 0, at = outline.positional_count - saved->defaults.count;
         i < saved->defaults.count; i++, at++)
        if (at >= 0 && at < function.function->defaults.count)
            function.function->defaults.items[at] = km_py_from_arg(py, &saved->defaults.items[i]);
    return function;
}

static km_arg run_saved(py_world *w, km_call *call, const void *context)
{
    km_py *py = &w->py;
    const km_saved_function *saved = context;
    py_value function =
        saved->name ? km_py_custom_object(py, saved->name) : function_of_code(py, saved);
    if (!function.kind)
        km_fail(KM_UNSUPPORTED, "the given source does not define its function %q", saved->name);
    py->is_calling = true;
    py_value inputs = km_py_from_arg(py, km_main_argument(call));
    return km_source_result(
        py, call_function(py, function, inputs, km_py_from_arg(py, &saved->arguments)));
}

km_arg km_source_lower_lambda(km_call *call, const km_saved_function *function)
{
    return km_source_enter_or_guess(call, run_saved, function);
}
