/*
 * The closed set of primitives. A step is one of these, its inputs, and a plain struct of
 * attributes. Each comment gives the attributes' type, if any, and then the inputs.
 */
#pragma once

#include "base/random.h"
#include "ir/scalar.h"

typedef enum {
    KM_ELEMENTWISE = 1, /* km_expression: its operands, which broadcast */

    /* Moving elements of any dtype. */
    KM_VIEW,          /* x, whose bytes are the result */
    KM_BROADCAST,     /* x */
    KM_TRANSPOSE,     /* km_selection: x */
    KM_SLICE,         /* km_selection: x */
    KM_WINDOWS,       /* km_selection: x */
    KM_CONCATENATE,   /* int axis: the parts */
    KM_PAD,           /* km_padding: x, the filler */
    KM_DYNAMIC_SLICE, /* x, then an integer scalar for each axis, where the result starts */
    KM_UPDATE_SLICE,  /* x, the patch, then such a start for each axis */
    KM_GATHER,        /* km_gathering: x, indices */
    KM_SCATTER,       /* km_scatter_mode: [positions, width] x, positions, rows */

    /* Along axes. */
    KM_REDUCE,      /* km_reducing: x, and perhaps a centre that broadcasts to the result */
    KM_SCAN,        /* km_scanning: x, along its last axis */
    KM_ARGMAX,      /* km_seeking: floats, along their last axis */
    KM_SOFTMAX,     /* int later_axes, or none: an epilogue's inputs */
    KM_STANDARDIZE, /* float epsilon: an epilogue's inputs */

    /* Products and windows. */
    KM_MATMUL,        /* km_matrices: an epilogue's inputs */
    KM_SPARSE_MATMUL, /* km_matrices: the same with no source, then those of KM_FROM_SPARSE */
    KM_FROM_SPARSE,   /* coordinates, values, count */
    KM_CONVOLUTION,   /* km_sliding: an epilogue's inputs */
    KM_DEPTHWISE,     /* km_sliding: an epilogue's inputs, with no residual */
    KM_BANDS,         /* km_banding: each part's inputs, without the maps between them */
    KM_POOL,          /* km_sliding: x */
    KM_OVERLAP_ADD,   /* km_sliding: patches, bias */
    KM_ATTENTION,     /* km_attending: KM_ATTENTION_INPUTS */
    KM_RECURRENCE,    /* km_recurring: KM_RECURRENCE_INPUTS for each direction */
    KM_RESIZE,        /* km_resizing: images */
    KM_RESAMPLE,      /* km_resampling: images */
    KM_SAMPLE,        /* km_sampling: KM_SAMPLED_INPUTS */
    KM_FFT,           /* km_transforming: the real part, the imaginary part or none */
    KM_RANDOM,        /* km_drawing */

    /* State and control. */
    KM_READ_STATE,  /* km_weight * */
    KM_WRITE_STATE, /* km_weight *: the new value */
    KM_BRANCH,      /* km_control: the operands, then the predicate */
    KM_LOOP,        /* km_control: the variables, then the other operands */
    KM_KEEP,        /* a value to compute though nothing reads it */
    KM_SHAPE_OF,    /* x; only in a symbolic program */
    KM_UNDECIDED,   /* what only a plan can tell; only in a symbolic program */

    /* Host steps: work for a CPU, whichever back end runs the rest. ir/host.h has their types. */
    KM_SORT,             /* km_seeking, for what comes first: x, along its last axis */
    KM_BUCKETIZE,        /* bool passes_equal: x, rows of sorted boundaries of its dtype */
    KM_FIND_TRUE,        /* a vector of bools */
    KM_UNIQUE,           /* a matrix, whose rows are compared */
    KM_SUPPRESS,         /* KM_SUPPRESSION_INPUTS */
    KM_PHILOX,           /* km_keyed_draw: KM_PHILOX_INPUTS */
    KM_MATRICES,         /* km_matrix_work: see ir/matrices.h */
    KM_CHECK,            /* a message: x, and bools that must all be true */
    KM_COUNT_CATEGORIES, /* km_counting: int64 indices, weights or none */
    KM_EQUALIZE,         /* km_equalizing: images */
    KM_HASH,             /* km_hashing: tokens */
    KM_CROSS,            /* km_crossing: the features */
    KM_LOOK_UP,          /* const km_vocabulary *: tokens */
    KM_LOOK_UP_TOKENS,   /* const km_vocabulary *: int64 indices */
    KM_LONGEST_TEXT,     /* km_vectorizing: texts */
    KM_VECTORIZE_TEXT,   /* km_vectorizing: texts */
    KM_STRINGS,          /* km_string_work: see ir/strings.h */
    KM_SPARSE,           /* km_sparse_work: see ir/sparse.h */
    KM_CALL_HOST,        /* km_host_call: what its request lists */

    KM_PRIMITIVE_END
} km_primitive;

enum {
    KM_IS_IMPURE = 1,    /* its result may differ between runs, so it is never folded */
    KM_HAS_EFFECT = 2,   /* the same, and it is kept even when nothing reads its outputs */
    KM_ONLY_MOVES = 4,   /* it only rearranges the elements of its inputs */
    KM_HAS_EPILOGUE = 8, /* see KM_EPILOGUE_INPUTS */
    KM_USES_STATE = 16,  /* it may read or write a state */
    KM_NEVER_RUNS = 32   /* no back end has anything to do for it */
};

typedef struct {
    const char *name;
    unsigned flags;
} km_traits;

extern const km_traits km_primitives[KM_PRIMITIVE_END];

/*
 * The inputs of a step that ends with activation(x * scale + bias + residual). The fusing pass
 * fills in the last three. The scale and bias are static, and repeat along the step's `columns`.
 */
enum { KM_SOURCE, KM_KERNEL, KM_SCALE, KM_BIAS, KM_RESIDUAL, KM_EPILOGUE_INPUTS };

enum { KM_MAX_OPERANDS = 15, KM_MAX_TERMS = 32 };

/* An operand below KM_MAX_OPERANDS is that input of the step, and any other is an earlier term. */
typedef struct {
    km_scalar_op op;
    float a, b;
    km_dtype dtype; /* of its result */
    int operand_count, operands[3];
} km_term;

/* The last term is the result. */
typedef struct {
    int count;
    km_term terms[KM_MAX_TERMS];
} km_expression;

/* The result starts at `begins` in x. Its axis i runs along x's axes[i], steps[i] at a time. */
typedef struct {
    int begins[KM_MAX_RANK], axes[KM_MAX_RANK], steps[KM_MAX_RANK];
} km_selection;

typedef struct {
    int before[KM_MAX_RANK];
} km_padding;

/* The first `batch_axes` axes pair each part of x with its own indices. */
typedef struct {
    int axis, batch_axes;
    int wraps; /* a negative index counts from the end */
} km_gathering;

typedef enum {
    KM_REPLACES,
    KM_ADDS,
    KM_ADDS_UNLESS_NEGATIVE, /* This and the rest skip a row whose position is negative. */
    KM_MULTIPLIES,
    KM_KEEPS_LARGEST,
    KM_KEEPS_SMALLEST
} km_scatter_mode;

typedef enum { KM_SUM, KM_MEAN, KM_MAX, KM_MIN, KM_PRODUCT } km_reduction;

static inline km_scalar_op km_op_of_reduction(km_reduction kind)
{
    if (kind <= KM_MEAN) return KM_ADD;
    return kind == KM_MAX ? KM_MAXIMUM : kind == KM_MIN ? KM_MINIMUM : KM_MULTIPLY;
}

typedef struct {
    km_reduction kind;
    int from, to; /* axes [from, to) */
    int squares;  /* it adds up (x - centre)^2, where a missing centre is 0 */
} km_reducing;

/*
 * A scan, an argmax or a softmax works along the axis that has `later_axes` after it. Only a pass
 * sets that above 0; a back end that has no use for it disables KM_PASS_INNER_AXES.
 */
typedef struct {
    km_reduction kind; /* KM_SUM or KM_PRODUCT */
    int is_exclusive;
    int later_axes;
} km_scanning;

typedef struct {
    int is_largest;
    int tells_zeros_apart; /* -0 is below 0 */
    int later_axes;
} km_seeking;

/* [batches, rows, depth] by [batches, depth, columns]. */
typedef struct {
    int batches, rows, depth;
} km_matrices;

/* `before` is the padding, or for KM_OVERLAP_ADD what is cut from the front of the result. */
typedef struct {
    int in, out, size, stride, dilation, before;
} km_window_axis;

/*
 * A depthwise convolution, and a product before it, after it, or both. Only a pass makes these; a
 * back end that has no use for them disables KM_PASS_BANDS.
 */
enum { KM_BAND_BEFORE, KM_BAND_DEPTHWISE, KM_BAND_AFTER, KM_BAND_PARTS };
typedef struct {
    struct km_step *parts[KM_BAND_PARTS];
} km_banding;

/* The filters of each group of a convolution are a multiple of this, unless there is one group. */
enum { KM_GROUP_FILTERS = 8 };

/* There are always three spatial axes: an image has a depth of 1. */
typedef struct {
    union {
        km_window_axis axes[3];
        struct {
            km_window_axis depth, height, width;
        };
    };
    int batch, channels;
    int groups;            /* of a convolution */
    km_reduction pooling;  /* KM_MAX or KM_MEAN */
    int pads_with_zeros;   /* otherwise the padding counts for nothing, as in pooling */
    int confines_rounding; /* no input's rounding may reach an output that does not read it */
    /*
     * A convolution's last `joined_channels` may come from a second source, KM_JOINED, and either
     * may be read as if its height and width were doubled. KM_PASS_BANDS disables both.
     */
    int joined_channels, is_doubled[2];
} km_sliding;

/* The first source of a joined convolution has a multiple of KM_JOINED_UNIT channels. */
enum { KM_JOINED = KM_EPILOGUE_INPUTS, KM_JOINED_UNIT = 8 };

/* All but the first three are optional. The bias and the masks have the four axes of the scores. */
enum {
    KM_QUERY,
    KM_KEY,
    KM_VALUE,
    KM_SCORE_WEIGHTS,
    KM_SCORE_BIAS,
    KM_QUERY_MASK, /* the same for every key */
    KM_KEY_MASK,   /* the same for every query */
    KM_PAIR_MASK,
    KM_ATTENTION_INPUTS
};

/* What a mask does to a score. They differ most for a query that sees no key at all. */
typedef enum {
    KM_MASK_ADDS, /* -1e9, so that query weighs the keys by what rounding leaves of its scores */
    KM_MASK_REPLACES, /* that query gets the mean of all the values */
    KM_MASK_ZEROES    /* its weight as well, so that query gets zeros */
} km_masking;

typedef struct {
    float scale;
    int batch, queries, keys, heads, groups, depth, value_depth;
    int is_causal, window;
    km_masking masking;
} km_attending;

typedef enum { KM_SIMPLE_RNN, KM_LSTM, KM_GRU_RESET_AFTER, KM_GRU_RESET_BEFORE } km_cell;

static inline int km_gate_count(km_cell cell)
{
    return cell == KM_SIMPLE_RNN ? 1 : cell == KM_LSTM ? 4 : 3;
}

/* The candidate's kernel is split off for the GRU that resets before it multiplies. */
enum {
    KM_PROJECTED,
    KM_RECURRENT_KERNEL,
    KM_CANDIDATE_KERNEL,
    KM_RECURRENT_BIAS,
    KM_STEP_MASK,
    KM_HIDDEN,
    KM_CARRY,
    KM_RECURRENCE_INPUTS
};
enum { KM_SEQUENCE, KM_FINAL_HIDDEN, KM_FINAL_CARRY, KM_RECURRENCE_OUTPUTS };

typedef struct {
    km_cell cell;
    km_activation activation, gate_activation;
    int backwards;     /* starts at the last step; results stay at their inputs' positions */
    int zeroes_masked; /* a masked step gives zeros, not the previous output (zeros at first) */
} km_direction;

/* Two directions do not need each other, and can run side by side. */
typedef struct {
    int count;
    km_direction directions[2];
} km_recurring;

typedef enum {
    KM_NEAREST,
    KM_BILINEAR,
    KM_BICUBIC,
    KM_AREA,
    KM_LANCZOS3,
    KM_LANCZOS5,
    KM_GAUSSIAN,
    KM_MITCHELL
} km_interpolation;

typedef struct {
    km_interpolation method;
    int antialias;
} km_resizing;

/* TensorFlow 1's resizing, in which the first pixels of both images lie on each other. */
typedef struct {
    km_interpolation method; /* KM_NEAREST, KM_BILINEAR or KM_BICUBIC */
    int aligns_corners;      /* so do the last */
} km_resampling;

typedef struct {
    int is_nearest;   /* otherwise bilinear */
    int stays_inside; /* a place outside the image is never a blend of its edge and the filler */
} km_sampling;

/* Rows and columns are floats of rank 3, which broadcast to [samples, height, width]. */
enum {
    KM_SAMPLED_IMAGES,
    KM_SAMPLED_SOURCES, /* int32 [samples]: the image that each one reads */
    KM_SAMPLED_ROWS,
    KM_SAMPLED_COLUMNS,
    KM_SAMPLED_FILLER, /* a scalar, for the pixels outside */
    KM_SAMPLED_INPUTS
};

typedef enum { KM_FORWARD, KM_INVERSE, KM_INVERSE_TO_REAL } km_transform;

typedef struct {
    km_transform transform;
    int length;
} km_transforming;

typedef struct {
    km_stream *stream;
    km_distribution distribution;
} km_drawing;

enum { KM_IF_TRUE, KM_IF_FALSE };
enum { KM_TEST, KM_BODY };

typedef struct {
    struct km_program *programs[2];
    int limit; /* of a loop's turns */
} km_control;
