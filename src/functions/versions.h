/*
 * All that differs between versions of Keras: a row for each behaviour, with the versions that have
 * it. Code asks for a behaviour, and never compares versions. docs/formats.md lists those that show
 * in a prediction.
 */
#pragma once

#include <stdbool.h>

/* The Keras that wrote a config. `minor` is -1 when the file does not say, and counts as 15. */
typedef struct {
    int major, minor;
    bool is_tf_keras; /* its version ends in "-tf", as it did while there were two Keras 2 */
} km_dialect;

/* A row's value holds the first version that has the behaviour, and the first that has lost it. */
enum { KM_MINORS = 50, KM_NO_END = 255, KM_STANDALONE = 1 << 16 /* not in tf.keras */ };
#define KM_BETWEEN(major, minor, end_major, end_minor)                                             \
    (((major)*KM_MINORS + (minor)) << 8 | ((end_major)*KM_MINORS + (end_minor)))
#define KM_SINCE(major, minor) KM_BETWEEN(major, minor, 0, KM_NO_END)
#define KM_BEFORE(major, minor) KM_BETWEEN(0, 0, major, minor)

typedef enum {
    /* Configs and graphs */
    KM_HAS_FIRST_CONFIGS = KM_BEFORE(2, 0),  /* with other names for classes and options */
    KM_NAMES_GRAPHS_MODEL = KM_BEFORE(2, 4), /* and later, Functional */
    KM_NAMES_MODULES = KM_SINCE(3, 0),       /* beside each class_name */
    KM_TAGS_TENSORS = KM_SINCE(3, 0),        /* a call is {args, kwargs}, and no longer a list */
    KM_HAS_BATCH_SHAPE = KM_SINCE(3, 0),     /* in place of batch_input_shape */
    KM_KEEPS_UNUSED_CALLS = KM_BEFORE(3, 0), /* those that lead to no output */
    KM_SEQUENTIAL_MAY_COUNT_FROM_0 = KM_SINCE(3, 0), /* its calls, when it is nested */
    KM_NESTED_MODEL_CHECKS_SIZES = KM_SINCE(3, 0),
    KM_SAVED_TRAINING_WINS_AGAIN = KM_SINCE(3, 16), /* over the caller's, as in Keras 2 */

    /* Weights */
    KM_HAS_FIRST_LAYOUTS = KM_BEFORE(2, 0),       /* split gates, 2D Conv1D, transposed kernels */
    KM_LISTS_WEIGHTS_BY_LAYER = KM_SINCE(3, 0),   /* and not all the trainable ones first */
    KM_COUNTS_LAYERS_MET_BEFORE = KM_SINCE(3, 0), /* in the names of a .weights.h5 */
    KM_DEPTHWISE_NAMES_KERNEL = KM_SINCE(3, 0),   /* and not depthwise_kernel */
    KM_INT4_PACKS_INPUTS = KM_BEFORE(3, 14),      /* and not outputs; it rounds the input too */
    KM_INT8_TABLE_SCALES_COLUMNS = KM_BEFORE(3, 3),

    /* Functions */
    KM_MAY_RUN_ON_TENSORFLOW_1 = KM_BEFORE(2, 4),
    KM_ARGMAX_TELLS_ZEROS_APART = KM_SINCE(3, 9),
    KM_HAS_OPS = KM_SINCE(3, 0), /* keras.ops, which is also what people mean by `K` */
    KM_HARD_SIGMOID_IS_STEEPER = KM_BEFORE(3, 0),
    KM_FUNCTIONS_REMEMBER_LOGITS = KM_SINCE(3, 0), /* and not only the activations of layers */
    KM_SPARSEMAX_ADDS_SUMS = KM_BEFORE(3, 16),     /* where the paper adds values */
    KM_CROSSENTROPY_ADDS_EPSILON = KM_BEFORE(3, 0),

    /* Masks */
    KM_HAS_NEWER_MASK_SUPPORT = KM_SINCE(3, 0),      /* see KM_KEEPS_MASK_3 */
    KM_MASK_KEYWORD_STOPS = KM_BETWEEN(3, 0, 3, 11), /* it does not reach the layer's output */
    KM_LISTS_PASS_NO_MASK = KM_BETWEEN(3, 0, 3, 4),  /* from a list of inputs to the output */
    KM_GRAPH_CARRIES_MASKS = KM_BEFORE(2, 4) | KM_STANDALONE, /* and not the tensors */
    KM_IDENTITY_COPIES = KM_BEFORE(3, 0),
    KM_MERGE_KEEPS_ANY_STEP = KM_SINCE(3, 4), /* that some mask keeps, and not that all do */
    KM_MERGE_SKIPS_MASKED_STEPS = KM_SINCE(3, 4),
    KM_ATTENTION_TAKES_MASKS = KM_SINCE(3, 8),   /* off its inputs, for good */
    KM_SOFTMAX_ZEROES_MASKED = KM_SINCE(3, 10),  /* also in a row that is all masked */
    KM_SOFTMAX_ROUNDS_MASK = KM_SINCE(3, 13),    /* at 0.5, where it was a factor */
    KM_ONE_HEAD_ZEROES_MASKED = KM_SINCE(3, 16), /* the same for Attention and AdditiveAttention */
    KM_ATTENTION_MASK_IS_BOOL = KM_SINCE(3, 7),  /* where numbers weighed the scores */
    KM_SEQUENCE_LAYERS_DROP_MASK = KM_SINCE(3, 16), /* recurrent ones, and TimeDistributed */
    KM_BATCH_NORM_MASKS_IMAGES = KM_SINCE(3, 0),
    KM_GROUP_NORM_READS_MASK = KM_BEFORE(3, 0),
    KM_STATES_HIDE_MASK = KM_SINCE(3, 0), /* from a recurrent layer that is given them */
    KM_TIME_DISTRIBUTED_PASSES_MASK = KM_SINCE(3, 0), /* unchanged, whatever its layer does */

    /* Layers */
    KM_HAS_CUDNN_DEFAULTS = KM_SINCE(3, 0), /* reset_after, and sigmoid gates */
    KM_STATE_IS_SECOND_ARGUMENT = KM_SINCE(3, 0),
    KM_GIVEN_STATE_ALWAYS_WINS = KM_SINCE(3, 0), /* over what a stateful layer has kept */
    KM_TIME_DISTRIBUTED_LOOPS = KM_SINCE(3, 0),  /* which shows in batch statistics */
    KM_ATTENTION_HAS_SHORTCUT = KM_SINCE(3, 7), /* for sequences, past Softmax and attention_axes */
    KM_ATTENTION_AXES_COUNT_HEADS = KM_BEFORE(3, 12), /* if they are negative */
    KM_DOT_BOUNDS_NORM = KM_SINCE(3, 0),              /* at 1e-7, and not its square at 1e-12 */
    KM_UNIT_LENGTH_BOUNDS_NORM = KM_SINCE(3, 6),      /* at 1e-12, and not its square */
    KM_ACTIVATION_IS_BUILT_LATE = KM_SINCE(3, 0), /* if it is a layer: not before the model runs */
    KM_UPSAMPLES_FROM_CORNER = KM_BEFORE(2, 4) | KM_STANDALONE, /* with no half-pixel offset */
    KM_MEAN_TRUNCATES_INTEGERS = KM_BEFORE(3, 0),               /* in global average pooling */
    KM_NORMS_SORT_AXES = KM_SINCE(3, 14), /* as numbers, before they size the weights */

    /* Python source */
    KM_WEIGHT_SHAPE_COMES_FIRST = KM_SINCE(3, 0),   /* in add_weight, and not the name */
    KM_TRACKS_BACKEND_VARIABLES = KM_BEFORE(3, 0),  /* tf.Variable and K.variable, as weights */
    KM_TRACKS_AS_ADDED = KM_SINCE(3, 0),            /* and not list by list, with dicts sorted */
    KM_SAVES_ATTRIBUTES_ASCENDING = KM_SINCE(3, 0), /* by name, with private ones last */
    KM_ANY_KEYWORDS_TAKE_CONTEXT = KM_BEFORE(3, 0), /* **kwargs gets `training` and `mask` */
    KM_NODE_PINS_TRAINING = KM_BEFORE(3, 0),
    KM_PASSES_EMPTY_MASKS = KM_SINCE(3, 0), /* [None, None] for a list, and not None */
    KM_NAMES_EACH_MASK = KM_SINCE(3, 0), /* as `query_mask`, where several arguments are tensors */
    KM_KEEPS_INNER_MASKS = KM_SINCE(3, 0), /* over what compute_mask gives */

    /* Preprocessing */
    KM_ENCODING_CHECKS_RANGE = KM_BEFORE(3, 0),
    KM_DISCRETIZATION_CASTS = KM_SINCE(3, 0),         /* its input to its dtype, int64 until 3.12 */
    KM_ONE_HOT_KEEPS_COLUMN = KM_BETWEEN(3, 0, 3, 4), /* a last axis of size 1 */
    KM_BINS_MAY_BE_FLOATS = KM_BETWEEN(3, 0, 3, 12),  /* if the layer's dtype is */
    KM_BINS_ARE_INT32 = KM_SINCE(3, 12),
    KM_LOOKUP_COUNTS_IN_INTEGERS = KM_SINCE(3, 0),
    KM_RESIZING_ROUNDS_INTEGERS = KM_SINCE(3, 6),
    KM_VOCABULARY_DROPS_LAST_BLANKS = KM_SINCE(3, 14), /* of its file, when it is loaded */
    KM_RANDOM_CROP_FITS_ASPECT = KM_BEFORE(3, 6),
    KM_RANDOM_CROP_RESIZES = KM_BEFORE(3, 8),
} km_behaviour;

bool km_version_has(km_dialect version, km_behaviour behaviour);

/* Whether they count as one release. */
bool km_versions_agree(km_dialect first, km_dialect second);
