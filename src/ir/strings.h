/* The host step for strings. Splits are int64, as in ir/sparse.h. */
#pragma once

#include "ir/program.h"

/* Each comment gives the inputs. Those in brackets are scalars. */
typedef enum {
    /* One result for each element of x. */
    KM_PRINT,         /* x, of numbers */
    KM_READ_NUMBER,   /* x */
    KM_LOWER_CASE,    /* x */
    KM_UPPER_CASE,    /* x */
    KM_STRIP,         /* x */
    KM_MEASURE,       /* x */
    KM_SUBSTRING,     /* x, positions, lengths */
    KM_MATCH,         /* x, [pattern] */
    KM_REWRITE,       /* x, [pattern], [rewrite] */
    KM_TO_BASE64,     /* x */
    KM_FROM_BASE64,   /* x */
    KM_MURMUR_BUCKET, /* x, [the count of buckets] */

    KM_RAW_BYTES, /* x, of strings as long as the result's last axis */

    /* One string for each row: of the splits, or without them along the last axis. */
    KM_JOIN,        /* x, splits or none, [separator] */
    KM_ENCODE_UTF8, /* int32 characters, splits */

    /* A row of pieces for each string, or for each row of words. `counts` gives their splits. */
    KM_CUT,         /* x, [separator] */
    KM_DECODE_UTF8, /* x; gives characters and their offsets */
    KM_NGRAMS,      /* words, splits, [separator], [left pad], [right pad], int32 sizes */
} km_string_op;

enum { KM_WIDEST_NUMBER = 200 }; /* the largest width or precision of a format */

typedef enum { KM_REPLACES_BAD, KM_DROPS_BAD, KM_REFUSES_BAD } km_bad_characters;

typedef struct {
    km_string_op op;
    int counts;     /* see above */
    int is_unicode; /* it works on characters, not bytes */
    union {
        char format[24]; /* for printf, of a double or a long long */
        int is_global;   /* KM_REWRITE */
        int is_padded;   /* KM_TO_BASE64 */
        int starts_late; /* KM_JOIN adds no separator while the row's text is empty */
        struct {
            int at_any_byte; /* of the separator, or with none between all bytes */
            int skips_empty;
            int most_cuts; /* unless negative */
        } cutting;
        struct {
            km_bad_characters bad;
            int replacement, controls_are_bad;
        } coding;
        struct {
            int padding; /* or if negative, as much as each size can use */
            int keeps_short;
        } ngrams;
    };
} km_string_work;

static inline const km_string *km_string_at(const km_value *x, int index)
{
    return ((const km_string *const *)x->data)[index];
}
