/*
 * All that differs between versions of Keras: a row for each behaviour, with the versions that have
 * it. Code asks for a behaviour, and never compares versions. docs/formats.md lists those that show
 * in a prediction.
 */
#pragma once

#include <stdbool.h>

/* The Keras that wrote a config. `minor` is -1 when the file does not say: the newest is meant. */
typedef struct {
    int major, minor;
} km_dialect;

/* A row's value holds the first version that has the behaviour, and the first that has lost it. */
enum { KM_MINORS = 50, KM_NO_END = 255 };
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

    /* Weights */
    KM_HAS_FIRST_LAYOUTS = KM_BEFORE(2, 0),       /* split gates, 2D Conv1D, transposed kernels */
    KM_LISTS_WEIGHTS_BY_LAYER = KM_SINCE(3, 0),   /* and not all the trainable ones first */
    KM_COUNTS_LAYERS_MET_BEFORE = KM_SINCE(3, 0), /* in the names of a .weights.h5 */
    KM_DEPTHWISE_NAMES_KERNEL = KM_SINCE(3, 0),   /* and not depthwise_kernel */

    /* Functions */
    KM_MAY_RUN_ON_TENSORFLOW_1 = KM_BEFORE(2, 4),
    KM_HAS_OPS = KM_SINCE(3, 0), /* keras.ops, which is also what people mean by `K` */
    KM_HARD_SIGMOID_IS_STEEPER = KM_BEFORE(3, 0),
    KM_CROSSENTROPY_ADDS_EPSILON = KM_BEFORE(3, 0),

    /* Masks */
    KM_HAS_NEWER_MASK_SUPPORT = KM_SINCE(3, 0), /* see KM_KEEPS_MASK_3 */
    KM_MERGE_KEEPS_ANY_STEP = KM_SINCE(3, 0),   /* that some mask keeps, and not that all do */
    KM_MERGE_SKIPS_MASKED_STEPS = KM_SINCE(3, 0),
    KM_ATTENTION_TAKES_MASKS = KM_SINCE(3, 0), /* off its inputs, for good */
    KM_SOFTMAX_ZEROES_MASKED = KM_SINCE(3, 0), /* so a row that is all masked has no equal shares */
    KM_BATCH_NORM_MASKS_IMAGES = KM_SINCE(3, 0),
    KM_GROUP_NORM_READS_MASK = KM_BEFORE(3, 0),
    KM_STATES_HIDE_MASK = KM_SINCE(3, 0), /* from a recurrent layer that is given them */
    KM_TIME_DISTRIBUTED_PASSES_MASK = KM_SINCE(3, 0), /* unchanged, whatever its layer does */

    /* Layers */
    KM_HAS_CUDNN_DEFAULTS = KM_SINCE(3, 0), /* reset_after, and sigmoid gates */
    KM_STATE_IS_SECOND_ARGUMENT = KM_SINCE(3, 0),
    KM_GIVEN_STATE_ALWAYS_WINS = KM_SINCE(3, 0), /* over what a stateful layer has kept */
    KM_TIME_DISTRIBUTED_LOOPS = KM_SINCE(3, 0),  /* which shows in batch statistics */
    KM_UNIT_LENGTH_BOUNDS_NORM = KM_SINCE(3, 0), /* and not its square */

    /* Preprocessing */
    KM_ENCODING_CHECKS_RANGE = KM_BEFORE(3, 0),
    KM_BINS_ARE_INT32 = KM_SINCE(3, 0),
    KM_LOOKUP_COUNTS_IN_INTEGERS = KM_SINCE(3, 0),
    KM_RESIZING_GIVES_FLOATS = KM_BEFORE(3, 0),
    KM_RESIZING_ROUNDS_INTEGERS = KM_SINCE(3, 6),
    KM_AUGMENTATION_GIVES_FLOATS = KM_BEFORE(3, 6),
    KM_RANDOM_CROP_FITS_ASPECT = KM_BEFORE(3, 6),
    KM_RANDOM_CROP_RESIZES = KM_BEFORE(3, 8),
} km_behaviour;

bool km_version_has(km_dialect version, km_behaviour behaviour);
