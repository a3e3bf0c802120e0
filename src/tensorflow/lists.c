/*
 * TensorLists, and TensorFlow 1's TensorArrays, whose "flow" carries the list. What does not fit in
 * one tensor of a plan, such as a list that grows, runs eagerly on items.
 */
#include "tensorflow/heap.h"

static const km_arg *attribute(const km_tf_call *call, const char *name)
{
    static const km_arg NONE = {0};
    const km_arg *found = km_arg_item(call->node->attributes, name);
    return found ? found : &NONE;
}

static km_tf_list *copy_of_list(const km_tf_call *call)
{
    const km_tf_list *list = km_tf_input(call, "list", KM_TF_LIST).list;
    if (list->items && !call->lowering->heap) km_tf_need_values();
    return km_arena_copy(call->p->arena, list, sizeof *list);
}

static void give_list(const km_tf_call *call, int index, km_tf_list *list)
{
    km_tf_give(call, index, (km_tf_value){KM_TF_LIST, .list = list});
}

static void give_tensor(const km_tf_call *call, int index, km_value *x)
{
    km_tf_give(call, index, km_tf_tensor_value(x));
}

/* A negative count is 0 to TensorFlow, or stands for "unknown". */
static int count_input(const km_tf_call *call, const char *name)
{
    km_program *p = call->p;
    km_value *count = km_reshape(p, km_tf_tensor_input(call, name), KM_SCALAR);
    return count->is_constant && km_known_integer(count, 0) < 0 ? 0 : km_data_size(p, count);
}

/* Takes in what the op's own "shape" input says of the elements. A scalar says nothing. */
static void learn_element_shape(const km_tf_call *call, km_tf_list *list)
{
    if (!km_tf_has_input(call, "shape")) return;
    const km_value *sizes = km_tf_tensor_input(call, "shape");
    if (km_rank(sizes) != 1 || km_dim(sizes, 0) == KM_UNKNOWN) return;
    km_shape shape = {0};
    for (int axis = 0; axis < km_dim(sizes, 0); axis++) {
        int64_t size = km_known_integer(sizes, axis);
        bool was_known = list->has_element_shape && axis < list->element_shape.rank;
        km_shape_append(&shape, size >= 0   ? km_size(size)
                                : was_known ? list->element_shape.dims[axis]
                                            : KM_UNKNOWN);
    }
    list->element_shape = shape;
    list->has_element_shape = true;
}

static km_tf_list *new_list(const km_tf_call *call, int length)
{
    const char *type = attribute(call, "element_dtype")->text;
    if (!type) type = attribute(call, "dtype")->text;
    km_tf_list *list = KM_NEW(call->p->arena, km_tf_list);
    *list = (km_tf_list){.dtype = km_dtype_named(type ? type : "float32"), .length = length};
    learn_element_shape(call, list);
    return list;
}

/* ---- Reading ---- */

static km_value *borrowed(km_program *p, const km_value *held)
{
    return held ? km_tf_borrow(p, held->dtype, &held->shape, held->data) : NULL;
}

/* `count` elements that were never written, which read as zeros. */
static km_value *blanks(const km_tf_call *call, km_tf_list *list, int count)
{
    learn_element_shape(call, list);
    km_shape shape = list->element_shape;
    bool is_known = list->has_element_shape && km_shape_is_known(&shape);
    for (int i = 0; list->items && !is_known && i < list->length; i++) {
        is_known = km_tf_item(list, i) != NULL;
        if (is_known) shape = km_tf_item(list, i)->shape;
    }
    if (!is_known)
        km_fail(KM_BAD_INPUT,
                "it reads an element that was never written, and whose shape is not known");
    km_shape_insert(&shape, 0, count);
    return km_fill(call->p, list->dtype, shape, 0);
}

static int known_index(const km_tf_list *list, const km_value *indices, int at, bool may_grow)
{
    if (!indices->is_constant) km_tf_need_values();
    int64_t index = km_known_integer(indices, at);
    if (index < 0 || index >= (may_grow ? INT32_MAX : list->length))
        km_fail(KM_BAD_INPUT, "the index %l is outside a list of %d", index, list->length);
    return (int)index;
}

static km_value *item_at(const km_tf_call *call, km_tf_list *list, int index)
{
    km_value *item = borrowed(call->p, km_tf_item(list, index));
    return item ? item : km_squeeze(call->p, blanks(call, list, 1), 0);
}

static km_value *stacked_of(const km_tf_call *call, km_tf_list *list)
{
    if (list->stacked) return list->stacked;
    if (!list->items || !list->length) return blanks(call, list, list->length);
    km_value **items = KM_ARRAY(call->p->arena, km_value *, list->length);
    for (int i = 0; i < list->length; i++) items[i] = item_at(call, list, i);
    return km_stack(call->p, items, list->length, 0);
}

static km_value *element_at(const km_tf_call *call, km_tf_list *list, km_value *index)
{
    index = km_reshape(call->p, index, KM_SCALAR);
    if (list->items) return item_at(call, list, known_index(list, index, 0, false));
    return km_gather(call->p, stacked_of(call, list), index, 0, false);
}

static void get_item(km_tf_call *call)
{
    give_tensor(call, 0, element_at(call, copy_of_list(call), km_tf_tensor_input(call, "index")));
}

static void stack(km_tf_call *call) { give_tensor(call, 0, stacked_of(call, copy_of_list(call))); }

static bool is_whole_range(const km_tf_list *list, const km_value *indices)
{
    bool is_whole = list->length != KM_UNKNOWN && km_count(indices) == list->length;
    for (int i = 0; is_whole && i < list->length; i++) is_whole = km_known_integer(indices, i) == i;
    return is_whole;
}

static void gather(km_tf_call *call)
{
    km_tf_list *list = copy_of_list(call);
    km_value *indices = km_tf_tensor_input(call, "indices");
    int count = km_count(indices);
    if (!list->items || !count) {
        km_value *all = list->items ? blanks(call, list, 0) : stacked_of(call, list);
        give_tensor(call, 0,
                    is_whole_range(list, indices) ? all
                                                  : km_gather(call->p, all, indices, 0, false));
        return;
    }
    km_value **items = KM_ARRAY(call->p->arena, km_value *, count);
    for (int i = 0; i < count; i++)
        items[i] = item_at(call, list, known_index(list, indices, i, false));
    give_tensor(call, 0, km_stack(call->p, items, count, 0));
}

static void concatenate(km_tf_call *call)
{
    km_program *p = call->p;
    km_tf_list *list = copy_of_list(call);
    if (!list->items || !list->length) {
        km_value *all = stacked_of(call, list);
        give_tensor(call, 1, km_fill(p, KM_INT64, KM_SHAPE(list->length), km_dim(all, 1)));
        give_tensor(call, 0, km_merge_axes(p, all, 0, 2));
        return;
    }
    km_value **items = KM_ARRAY(p->arena, km_value *, list->length);
    km_value *lengths = km_blank_constant(p, KM_INT64, KM_SHAPE(list->length));
    for (int i = 0; i < list->length; i++) {
        items[i] = item_at(call, list, i);
        ((int64_t *)lengths->data)[i] = km_dim(items[i], 0);
    }
    give_tensor(call, 0, km_concat(p, items, list->length, 0));
    give_tensor(call, 1, lengths);
}

static void length_of(km_tf_call *call)
{
    int length = copy_of_list(call)->length;
    give_tensor(call, 0,
                length == KM_UNKNOWN ? km_undecided(call->p, KM_INT32, KM_SCALAR)
                                     : km_typed_scalar(call->p, KM_INT32, length));
}

static void element_shape_of(km_tf_call *call)
{
    const km_tf_list *list = copy_of_list(call);
    const km_shape *shape = &list->element_shape;
    give_tensor(call, 0,
                list->has_element_shape
                    ? km_constant(call->p, KM_INT32, KM_SHAPE(shape->rank), shape->dims)
                    : km_typed_scalar(call->p, KM_INT32, -1));
}

/* ---- Making and writing ---- */

static void reserve(km_tf_call *call)
{
    give_list(call, 0,
              new_list(call, km_tf_has_input(call, "count") ? count_input(call, "count") : 0));
}

static void new_array(km_tf_call *call)
{
    km_tf_list *list = new_list(call, count_input(call, "count"));
    const km_arg *sizes = attribute(call, "element_shape");
    list->grows = attribute(call, "dynamic_size")->integer;
    list->has_element_shape = sizes->kind == KM_ARG_LIST;
    list->element_shape = km_tf_shape_from(sizes);
    km_tf_give(call, 0, (km_tf_value){KM_TF_NOTHING});
    give_list(call, 1, list);
}

static void from_tensor(km_tf_call *call)
{
    km_value *x = km_tf_tensor_input(call, "tensor");
    km_tf_list *list = new_list(call, km_dim(x, 0));
    list->stacked = x;
    give_list(call, 0, list);
}

static void write_item(const km_tf_call *call, km_tf_list *list, int index, km_value *item)
{
    km_tf_heap *heap = call->lowering->heap;
    if (!heap) km_tf_need_values();
    km_tf_set_item(heap, list, index, km_tf_hold(heap, item));
}

static void set_item(km_tf_call *call)
{
    km_program *p = call->p;
    km_tf_list *list = copy_of_list(call);
    km_value *index = km_reshape(p, km_tf_tensor_input(call, "index"), KM_SCALAR);
    km_value *item = km_tf_tensor_input(call, "item");
    bool grows = list->grows || attribute(call, "resize_if_index_out_of_bounds")->integer;
    give_list(call, 0, list);
    if (call->lowering->heap || grows) {
        write_item(call, list, known_index(list, index, 0, grows), item);
        return;
    }
    km_value *row = km_expand_dims(p, item, 0), *starts[KM_MAX_RANK];
    km_shape shape = row->shape;
    shape.dims[0] = list->length;
    if (!list->stacked) list->stacked = km_fill(p, item->dtype, shape, 0);
    if (!km_shapes_agree(&list->stacked->shape, &shape)) km_tf_need_values();
    /* An update would move an index that is out of range, where a gather refuses it. */
    starts[0] = km_gather(p, km_iota(p, list->length), index, 0, false);
    for (int axis = 1; axis < shape.rank; axis++) starts[axis] = km_typed_scalar(p, KM_INT32, 0);
    list->stacked = km_update_slice(p, list->stacked, row, starts);
}

static void scatter(km_tf_call *call)
{
    km_program *p = call->p;
    km_value *x = km_tf_tensor_input(call, "tensor"),
             *indices = km_tf_tensor_input(call, "indices");
    bool is_array = km_tf_has_input(call, "handle");
    km_tf_list *list =
        km_tf_has_input(call, "list")
            ? copy_of_list(call)
            : new_list(call, km_tf_has_input(call, "count") ? count_input(call, "count") : 0);
    give_list(call, 0, list);
    if (!list->items && is_whole_range(list, indices) && km_dim(x, 0) == list->length) {
        list->stacked = x;
        return;
    }
    if (!indices->is_constant) km_tf_need_values();
    for (int i = 0; i < km_count(indices); i++)
        write_item(call, list, known_index(list, indices, i, list->grows || !is_array),
                   km_squeeze(p, km_slice(p, x, 0, i, 1, 1), 0));
}

static void split(km_tf_call *call)
{
    km_value *x = km_tf_tensor_input(call, "tensor"),
             *lengths = km_tf_constant_input(call, "lengths");
    km_tf_list *list =
        km_tf_has_input(call, "list") ? copy_of_list(call) : new_list(call, km_count(lengths));
    int begin = 0;
    for (int i = 0; i < km_count(lengths); i++) {
        int length = km_size(km_known_integer(lengths, i));
        write_item(call, list, i, km_slice(call->p, x, 0, begin, length, 1));
        begin += length;
    }
    if (begin != km_dim(x, 0))
        km_fail(KM_BAD_INPUT, "its lengths add up to %d, and not to %d", begin, km_dim(x, 0));
    give_list(call, 0, list);
}

static void push_back(km_tf_call *call)
{
    km_tf_list *list = copy_of_list(call);
    write_item(call, list, list->length, km_tf_tensor_input(call, "item"));
    give_list(call, 0, list);
}

static void set_length(const km_tf_call *call, km_tf_list *list, int length)
{
    km_tf_heap *heap = call->lowering->heap;
    if (!heap) km_tf_need_values();
    km_tf_itemize(heap, list);
    /* Places past the end may hold what was dropped, so they are emptied. */
    while (list->length < length) km_tf_set_item(heap, list, list->length, NULL);
    list->length = length;
    give_list(call, 0, list);
}

static void pop_back(km_tf_call *call)
{
    km_tf_list *list = copy_of_list(call);
    give_tensor(call, 1,
                element_at(call, list, km_typed_scalar(call->p, KM_INT32, list->length - 1)));
    set_length(call, list, list->length - 1);
}

static void resize(km_tf_call *call)
{
    set_length(call, copy_of_list(call), count_input(call, "count"));
}

const km_tf_op km_tf_list_ops[] = {
    {"EmptyTensorList", "shape", reserve},
    {"TensorListReserve", "shape count", reserve},
    {"TensorListFromTensor", "tensor shape", from_tensor},
    {"TensorListGetItem", "list index shape", get_item},
    {"TensorListSetItem", "list index item", set_item},
    {"TensorListStack", "list shape", stack},
    {"TensorListGather", "list indices shape", gather},
    {"TensorListScatter TensorListScatterV2", "tensor indices shape count", scatter},
    {"TensorListScatterIntoExistingList", "list tensor indices", scatter},
    {"TensorListConcat TensorListConcatV2", "list shape", concatenate, .outputs = "tensor lengths"},
    {"TensorListSplit", "tensor shape lengths", split},
    {"TensorListPushBack", "list item", push_back},
    {"TensorListPopBack", "list shape", pop_back, .outputs = "output_handle tensor"},
    {"TensorListResize", "list count", resize},
    {"TensorListLength", "list", length_of},
    {"TensorListElementShape", "list", element_shape_of},
    {"TensorArrayV3", "count", new_array, .outputs = "handle flow"},
    {"TensorArrayReadV3", "handle index list", get_item},
    {"TensorArrayWriteV3", "handle index item list", set_item},
    {"TensorArrayGatherV3", "handle indices list", gather},
    {"TensorArrayScatterV3", "handle indices tensor list", scatter},
    {"TensorArrayConcatV3", "handle list", concatenate, .outputs = "value lengths"},
    {"TensorArraySplitV3", "handle tensor lengths list", split},
    {"TensorArraySizeV3", "handle list", length_of},
    {0},
};
