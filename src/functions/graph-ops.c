#include "functions/graph-ops.h"

#include "functions/function.h"

#include <string.h>

enum { LONGEST_NAME = 64, LONGEST_LIST = 1 << 20, NOT_A_LIST = -1, NO_LENGTH = -2 };

km_role km_graph_op_forms_role = "forms of graph ops";

#define BATCH_NORM "y batch_mean batch_variance reserve_space_1 reserve_space_2"

static const km_graph_op_form FORMS[] = {
    {"Split SplitV", NULL, "output*num_split"},
    {"Unpack", NULL, "output*num"},
    {"Concat", "concat_dim values*N"},
    {"DynamicPartition", NULL, "outputs*num_partitions"},
    {"DynamicStitch ParallelDynamicStitch", "indices*N data*N"},
    {"ShapeN", NULL, "output*N"},
    {"TopK TopKV2", NULL, "values indices"},
    {"Unique UniqueV2", NULL, "y idx"},
    {"UniqueWithCounts UniqueWithCountsV2", NULL, "y idx count"},
    {"ListDiff", NULL, "out idx"},
    {"FusedBatchNorm FusedBatchNormV2", NULL, BATCH_NORM},
    {"FusedBatchNormV3", NULL, BATCH_NORM " reserve_space_3"},
    {"MaxPoolWithArgmax", NULL, "output argmax"},
    {"SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits", NULL, "loss backprop"},
    {"NonMaxSuppressionV4", NULL, "selected_indices valid_outputs"},
    {"NonMaxSuppressionV5", NULL, "selected_indices selected_scores valid_outputs"},
    {"CombinedNonMaxSuppression", NULL, "nmsed_boxes nmsed_scores nmsed_classes valid_detections"},
    {"CTCGreedyDecoder", NULL, "decoded_indices decoded_values decoded_shape log_probability"},
    {"Lu", NULL, "lu p"},
    {"Qr", NULL, "q r"},
    {"LogMatrixDeterminant", NULL, "sign log_abs_determinant"},
    {"StatelessRandomGetKeyCounter", NULL, "key counter"},
    {"StatelessRandomGetKeyCounterAlg", NULL, "key counter alg"},
    {0},
};
const km_feature km_graph_op_forms = {km_graph_op_forms_role, FORMS};

static km_graph_op_form form_of(const char *op)
{
    KM_EACH_ROW (km_graph_op_form, row, km_graph_op_forms_role, ops)
        if (km_word_index(row->ops, op) >= 0) return *row;
    return (km_graph_op_form){0};
}

static km_callee callee_of(const char *op)
{
    char path[LONGEST_NAME];
    km_text text = {.data = path, .capacity = sizeof path};
    km_text_format(&text, "raw.%s", op);
    km_callee callee = km_find_function(path);
    callee.name = op;
    return callee;
}

bool km_has_graph_op(const char *op) { return callee_of(op).row; }

/* One word of a form. */
typedef struct {
    char name[LONGEST_NAME];
    const char *length_attribute; /* within `name`, or NULL */
} slot;

static bool next_slot(const char **words, slot *found)
{
    if (!*words || !**words) return false;
    size_t length = strcspn(*words, " ");
    *found = (slot){0};
    memcpy(found->name, *words, length);
    *words += length + ((*words)[length] == ' ');
    char *star = strchr(found->name, '*');
    if (star) *star = '\0';
    found->length_attribute = star ? star + 1 : NULL;
    return true;
}

static int list_length(const slot *list, const km_arg *attributes)
{
    if (!list->length_attribute) return NOT_A_LIST;
    const km_arg *length = km_arg_item(attributes, list->length_attribute);
    if (length && length->kind == KM_ARG_LIST) return length->count;
    bool is_count = length && length->kind == KM_ARG_INTEGER && length->integer >= 0 &&
                    length->integer <= LONGEST_LIST;
    return is_count ? (int)length->integer : NO_LENGTH;
}

int km_graph_op_output(const char *op, const char *output_name, int index, const km_arg *attributes)
{
    const char *outputs = form_of(op).outputs;
    if (!outputs) return index == 0 ? 0 : -1;
    slot output;
    for (int position = 0; next_slot(&outputs, &output);) {
        int length = list_length(&output, attributes);
        int count = length == NOT_A_LIST ? 1 : length == NO_LENGTH ? LONGEST_LIST : length;
        if (km_equal(output.name, output_name))
            return index >= 0 && index < count ? position + index : -1;
        if (length == NO_LENGTH) break;
        position += count;
    }
    return -1;
}

static km_arg grouped(km_program *p, const char *form, const km_arg *inputs,
                      const km_arg *attributes)
{
    km_arg groups = km_list_arg(p, inputs->count + KM_MAX_PARAMETERS);
    groups.count = 0;
    int used = 0;
    for (slot input; next_slot(&form, &input);) {
        int length = list_length(&input, attributes);
        if (length == NO_LENGTH)
            km_fail(KM_BAD_CONFIG, "%q must count the op's inputs", input.length_attribute);
        int count = length == NOT_A_LIST ? 1 : length;
        if (count > inputs->count - used)
            km_fail(KM_BAD_CONFIG, "the op needs at least %d inputs, but has %d", used + count,
                    inputs->count);
        km_arg list = {.kind = KM_ARG_LIST, .items = inputs->items + used, .count = count};
        groups.items[groups.count++] = length == NOT_A_LIST ? inputs->items[used] : list;
        used += count;
    }
    while (used < inputs->count) groups.items[groups.count++] = inputs->items[used++];
    return groups;
}

static bool counts_a_list(const char *form, const char *attribute)
{
    for (slot word; next_slot(&form, &word);)
        if (km_equal(word.length_attribute, attribute)) return true;
    return false;
}

/* It only repeats the types or the count of tensors, or TensorFlow keeps it for itself. */
static bool is_implied(const km_graph_op_form *form, const char *name)
{
    return *name == '_' || *name == 'T' || counts_a_list(form->inputs, name) ||
           counts_a_list(form->outputs, name);
}

static km_arg keywords_of(km_program *p, const km_function *row, const km_graph_op_form *form,
                          const km_arg *attributes)
{
    km_arg keywords = km_list_arg(p, attributes->count);
    keywords.kind = KM_ARG_DICT;
    keywords.count = 0;
    for (int i = 0; i < attributes->count; i++) {
        km_arg attribute = attributes->items[i];
        if (is_implied(form, attribute.key) && !km_takes_keyword(p->arena, row, attribute.key))
            continue;
        if (attribute.kind == KM_ARG_LIST && !attribute.count &&
            !km_ends_with(attribute.key, "shape"))
            attribute.kind = KM_ARG_NONE;
        keywords.items[keywords.count++] = attribute;
    }
    return keywords;
}

/* An item is a tensor or number for one output, or a list for a list of them. */
static km_arg flat_results(km_program *p, const km_arg *results)
{
    km_list values = {0};
    for (int i = 0; i < results->count; i++) {
        const km_arg *item = &results->items[i];
        bool is_list = item->kind == KM_ARG_LIST;
        for (int j = 0; j < (is_list ? item->count : 1); j++)
            km_list_add(p->arena, &values, km_arg_tensor(p, is_list ? &item->items[j] : item));
    }
    return km_tensor_list_arg(p, (km_value **)values.items, values.count);
}

km_arg km_call_graph_op(const km_caller *caller, const char *op, const km_arg *inputs,
                        const km_arg *attributes)
{
    km_program *p = caller->p;
    km_callee callee = callee_of(op);
    if (!callee.row) km_fail(KM_UNSUPPORTED, "the TensorFlow op %q is not supported", op);
    km_graph_op_form form = form_of(op);
    if (!form.inputs && km_arg_item(attributes, "N")) form.inputs = "values*N";

    km_arg args = grouped(p, form.inputs, inputs, attributes);
    km_arg keywords = keywords_of(p, callee.row, &form, attributes);
    km_arg result = km_call_function(caller, callee, &args, &keywords);
    if (result.kind != KM_ARG_LIST) return flat_results(p, &(km_arg){.items = &result, .count = 1});
    if (!form.outputs)
        km_fail(KM_UNSUPPORTED, "the outputs of the TensorFlow op %q have no names here", op);
    return flat_results(p, &result);
}
