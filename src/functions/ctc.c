/* Greedy CTC decoding: the best class of each step, without blanks and repeats. */
#include "functions/function.h"

/* All but the score are [batch, steps]. */
typedef struct {
    km_value *labels, *is_kept;
    km_value *places; /* of each kept label among those of its sample */
    km_value *score;  /* [batch, 1] */
} best_path;

static best_path find_best_path(km_fn *f, km_value *logits)
{
    km_program *p = f->p;
    km_value *lengths = km_fn_indices(f, KM_SECOND);
    int steps = km_dim(logits, 1), classes = km_dim(logits, 2);
    if (!km_shapes_agree(&lengths->shape, &KM_SHAPE(km_dim(logits, 0))))
        km_fn_refuse(f, KM_SECOND, "a length for each sample");
    lengths = km_fn_checked(f, lengths, km_with_number(p, KM_LESS_EQUAL, lengths, steps),
                            "lengths that are within the count of steps");
    int blank = km_fn_given(f, "blank_index") ? km_fn_integer(f, "blank_index") : -1;
    if (classes != KM_UNKNOWN && (blank < -classes || blank >= classes))
        km_fn_refuse(f, "blank_index", "one of the classes");
    if (blank < 0 && classes != KM_UNKNOWN) blank += classes;

    km_value *is_used = km_binary(p, KM_LESS, km_iota(p, steps), km_expand_dims(p, lengths, 1));
    km_value *labels = km_squeeze(p, km_argmax(p, logits, (km_seeking){.is_largest = true}), -1);
    km_value *is_kept =
        km_binary(p, KM_AND, is_used, km_with_number(p, KM_NOT_EQUAL, labels, blank));
    if (km_fn_flag(f, "merge_repeated")) {
        km_value *before = km_slice(p, km_pad_axis(p, labels, 1, 1, 0, -1), 1, 0, steps, 1);
        is_kept = km_binary(p, KM_AND, is_kept, km_binary(p, KM_NOT_EQUAL, labels, before));
    }
    km_value *best = km_or_zero(p, is_used, km_reduce(p, KM_MAX, logits, 1U << 2, false));
    km_scanning counting = {.kind = KM_SUM, .is_exclusive = true};
    return (best_path){
        .labels = labels,
        .is_kept = is_kept,
        .places = km_scan(p, km_cast(p, is_kept, KM_INT32), counting),
        .score = km_affine(p, km_reduce(p, KM_SUM, best, 1U << 1, true), -1, 0),
    };
}

static km_value *read_logits(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST);
    km_fn_need_rank(f, x, 3, 3);
    return x;
}

/* The graph op takes the steps first, and gives the parts of a sparse tensor. */
static km_value *decode_to_sparse(km_fn *f)
{
    km_program *p = f->p;
    best_path path = find_best_path(f, km_move_axis(p, read_logits(f), 0, 1));
    int batch = km_dim(path.labels, 0);
    km_value *samples =
        km_broadcast(p, km_expand_dims(p, km_iota(p, batch), 1), path.labels->shape);
    km_value *entries = km_stack(p, (km_value *[]){samples, path.places, path.labels}, 3, -1);
    entries = km_cast(p, km_keep_where(p, entries, path.is_kept, 0), KM_INT64);

    km_value *counts = km_reduce(p, KM_SUM, km_cast(p, path.is_kept, KM_INT32), 1U << 1, false);
    km_value *longest = km_reduce(p, KM_MAX, km_pad_axis(p, counts, 0, 0, 1, 0), 1, true);
    km_value *sizes[] = {km_shape_of(p, counts), longest};
    km_value *results[] = {
        km_slice(p, entries, 1, 0, 2, 1),
        km_squeeze(p, km_slice(p, entries, 1, 2, 1, 1), 1),
        km_cast(p, km_concat(p, sizes, 2, 0), KM_INT64),
        path.score,
    };
    return km_fn_return_named(f, "decoded_indices decoded_values decoded_shape log_probability",
                              results);
}

/* Keras pads each sample with -1, and keras.backend starts from probabilities. */
static km_value *decode_to_dense(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = read_logits(f);
    if (f->library == KM_BACKEND) {
        if (!km_fn_flag(f, "greedy")) km_fn_refuse(f, "greedy", "True");
        x = km_unary(p, KM_LOG, km_affine(p, x, 1, 1e-7F));
    }
    best_path path = find_best_path(f, x);
    km_value *order = km_ranked(p, path.is_kept, km_dim(x, 1), true);
    km_value *labels = km_select(p, path.is_kept, path.labels, km_typed_scalar(p, KM_INT32, -1));
    labels = km_take_along(p, labels, order, 1);
    km_fn_return_pair(f, km_expand_dims(p, labels, 0), path.score);
    if (f->library == KM_BACKEND)
        f->result.items[0] = km_tensor_list_arg(p, (km_value *[]){km_cast(p, labels, KM_INT64)}, 1);
    return NULL;
}

static const km_function FUNCTIONS[] = {
    {"raw.CTCGreedyDecoder", "inputs sequence_length merge_repeated blank_index", decode_to_sparse},
    {"ops.ctc_decode",
     "inputs sequence_lengths !strategy=greedy ~beam_width ~top_paths merge_repeated=true "
     "mask_index|blank_index=0",
     decode_to_dense},
    {"K.ctc_decode", "y_pred input_length greedy=true ~beam_width ~top_paths #merge_repeated=true",
     decode_to_dense},
    {0},
};
const km_feature km_ctc_functions = {km_functions_role, FUNCTIONS};
