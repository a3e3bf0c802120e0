/* tf.strings, and its raw ops. */
#include "functions/strings.h"

#include "base/regex.h"
#include "base/unicode.h"
#include "functions/graph-ops.h"
#include "ir/host.h"
#include "ir/strings.h"

#include <string.h>

enum { LONGEST_NGRAM = 1000 };

/* ---- Arguments ---- */

static km_value *strings(km_fn *f, const char *name)
{
    km_value *x = km_fn_tensor(f, name);
    if (x->dtype != KM_STRING) km_fn_refuse(f, name, "strings");
    return x;
}

km_value *km_fn_string(km_fn *f, const char *name)
{
    if (!km_fn_given(f, name)) return km_blank_constant(f->p, KM_STRING, KM_SCALAR);
    km_value *x = strings(f, name);
    if (!km_sizes_agree(km_count(x), 1)) km_fn_refuse(f, name, "one string");
    return km_reshape(f->p, x, KM_SCALAR);
}

const km_arg *km_fn_list(km_fn *f, const char *name)
{
    if (km_fn_given(f, name) && km_fn_arg(f, name)->kind != KM_ARG_LIST)
        km_fn_refuse(f, name, "a list");
    return km_fn_arg(f, name);
}

int64_t km_fn_wide_integer(km_fn *f, const char *name, int64_t least)
{
    const km_arg *arg = km_fn_arg(f, name);
    if (arg->kind != KM_ARG_INTEGER || arg->integer < least)
        km_fn_refuse(f, name, least > 0 ? "a positive integer" : "an integer");
    return arg->integer;
}

static int integer_within(km_fn *f, const char *name, int most)
{
    int integer = km_fn_integer(f, name);
    if (integer > most) km_fn_refuse(f, name, km_format(f->p->arena, "at most %d", most));
    return integer;
}

static bool counts_characters(km_fn *f)
{
    return km_equal(km_fn_choice(f, "unit", "byte utf8_char"), "utf8_char");
}

/* ---- One result for each string ---- */

static km_value *for_each(km_program *p, km_string_work how, km_dtype dtype, km_value *x,
                          km_value *second, km_value *third)
{
    km_value *inputs[] = {x, second, third};
    return km_keeping_rows(km_emit(p, KM_STRINGS, inputs, 3, KM_ATTRIBUTES(how), dtype, x->shape),
                           true);
}

km_value *km_as_strings(km_program *p, km_value *x)
{
    if (x->dtype == KM_STRING) return x;
    return for_each(p, (km_string_work){KM_PRINT, .format = "%lld"}, KM_STRING, x, NULL, NULL);
}

static km_value *word(km_program *p, const char *text)
{
    km_arg arg = km_text_arg(text);
    return km_arg_tensor(p, &arg);
}

static km_value *as_string(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_tensor(f, KM_FIRST);
    if (km_equal(km_fn_arg(f, "T")->text, "float64"))
        km_fail(KM_UNSUPPORTED, "%s cannot print a float64, which is held as a float32", f->name);
    int width = integer_within(f, "width", KM_WIDEST_NUMBER);
    int precision = integer_within(f, "precision", KM_WIDEST_NUMBER);
    if (x->dtype == KM_STRING && width > 0) km_fn_refuse(f, "width", "-1, with strings,");
    if (x->dtype == KM_STRING) return x;
    if (x->dtype == KM_BOOL) return km_select(p, x, word(p, "true"), word(p, "false"));

    const char *fill = km_fn_given(f, "fill") ? km_fn_text(f, "fill") : "";
    if (strlen(fill) > 1 || !strchr(" +-0#", *fill)) km_fn_refuse(f, "fill", "one of \" +-0#\"");
    bool is_float = km_fn_numeric(f, KM_FIRST)->dtype == KM_FLOAT32;
    const char *kind = km_fn_flag(f, "shortest") ? "g" : km_fn_flag(f, "scientific") ? "e" : "f";
    if (!is_float && (precision >= 0 || *kind != 'f')) km_fn_refuse(f, KM_FIRST, "floats");
    km_string_work how = {KM_PRINT};
    km_text format = {.data = how.format, .capacity = sizeof how.format};
    km_text_format(&format, width >= 0 ? "%%%s%d" : "%%%s", fill, width);
    if (precision >= 0) km_text_format(&format, ".%d", precision);
    km_text_format(&format, "%s", is_float ? kind : km_is_unsigned(x->dtype) ? "llu" : "lld");
    return for_each(p, how, KM_STRING, x, NULL, NULL);
}

static km_value *to_number(km_fn *f)
{
    km_dtype dtype = km_fn_dtype(f, "out_type", KM_FLOAT32);
    if (!km_is_real(dtype) || dtype == KM_BOOL) km_fn_refuse(f, "out_type", "a type of number");
    return for_each(f->p, (km_string_work){KM_READ_NUMBER}, dtype, strings(f, KM_FIRST), NULL,
                    NULL);
}

/* The variant is the op. */
static km_value *edit(km_fn *f)
{
    km_string_work how = {f->variant};
    how.is_padded = km_fn_flag(f, "pad");
    how.is_unicode = km_fn_given(f, "encoding") && *km_fn_text(f, "encoding");
    if (how.is_unicode) km_fn_choice(f, "encoding", "utf-8");
    return for_each(f->p, how, KM_STRING, strings(f, KM_FIRST), NULL, NULL);
}

static km_value *lengths_of(km_program *p, km_value *x, bool is_unicode)
{
    return for_each(p, (km_string_work){KM_MEASURE, .is_unicode = is_unicode}, KM_INT32, x, NULL,
                    NULL);
}

static km_value *length(km_fn *f)
{
    return lengths_of(f->p, strings(f, KM_FIRST), counts_characters(f));
}

static km_value *substring(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = strings(f, KM_FIRST), *starts = km_fn_indices(f, "pos");
    km_shape shape = km_broadcast_shapes(&x->shape, &starts->shape);
    return for_each(p, (km_string_work){KM_SUBSTRING, .is_unicode = counts_characters(f)},
                    KM_STRING, km_broadcast(p, x, shape), km_broadcast(p, starts, shape),
                    km_broadcast(p, km_fn_indices(f, "len"), shape));
}

/* A constant one is judged while the model loads. */
static km_value *pattern_of(km_fn *f)
{
    km_value *pattern = km_fn_string(f, "pattern");
    if (pattern->is_constant && f->p->is_symbolic) {
        km_compile_regex(km_arena_deferred(), km_string_at(pattern, 0));
        km_undo();
    }
    return pattern;
}

static km_value *full_match(km_fn *f)
{
    return for_each(f->p, (km_string_work){KM_MATCH}, KM_BOOL, strings(f, KM_FIRST), pattern_of(f),
                    NULL);
}

static km_value *replace(km_fn *f)
{
    km_string_work how = {KM_REWRITE};
    how.is_global = km_fn_flag(f, "replace_global");
    km_value *rewrite = km_fn_string(f, "rewrite");
    if (rewrite->is_constant) km_check_rewrite(km_string_at(rewrite, 0));
    return for_each(f->p, how, KM_STRING, strings(f, KM_FIRST), pattern_of(f), rewrite);
}

static km_value *murmur_bucket(km_fn *f)
{
    int64_t count = km_fn_wide_integer(f, "num_buckets", 1);
    return for_each(f->p, (km_string_work){KM_MURMUR_BUCKET}, KM_INT64, strings(f, KM_FIRST),
                    km_constant(f->p, KM_INT64, KM_SCALAR, &count), NULL);
}

static km_value *hash_bucket(km_fn *f)
{
    km_hashing how = {.hasher.is_salted = f->variant,
                      .bins = km_fn_wide_integer(f, "num_buckets", 1)};
    const km_arg *key = km_fn_list(f, "key");
    for (int i = 0; how.hasher.is_salted && i < 2; i++) {
        if (key->count != 2 || key->items[i].kind != KM_ARG_INTEGER)
            km_fn_refuse(f, "key", "two integers");
        how.hasher.salt[i] = key->items[i].integer;
    }
    km_value *x = strings(f, KM_FIRST);
    return km_keeping_rows(km_emit(f->p, KM_HASH, &x, 1, KM_ATTRIBUTES(how), KM_INT64, x->shape),
                           true);
}

static km_value *decode_raw(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = strings(f, KM_FIRST);
    km_fn_choice(f, "out_type", "float32 int64 int32 int16 int8 uint32 uint16 uint8");
    km_dtype dtype = km_fn_dtype(f, "out_type", KM_UINT8);
    int size = km_dtype_size(dtype);
    int longest = km_size_in(p, km_largest_or_zero(p, km_flattened(p, lengths_of(p, x, false))));
    if (longest > 0 && longest % size)
        km_fail(KM_BAD_INPUT, "%s cannot read %d bytes as %T", f->name, longest, dtype);
    km_shape shape = x->shape, numbers = x->shape;
    km_shape_append(&shape, longest);
    km_shape_append(&numbers, km_size_over(longest, size));
    km_string_work how = {KM_RAW_BYTES};
    km_value *bytes = km_emit(p, KM_STRINGS, &x, 1, KM_ATTRIBUTES(how), KM_UINT8, shape);
    if (!km_fn_flag(f, "little_endian"))
        bytes = km_reverse(p, km_reshape(p, bytes, KM_SHAPE(km_shape_count(&numbers), size)), 1);
    return km_reinterpret(p, bytes, dtype, numbers);
}

/* ---- Joining ---- */

static km_value *for_each_row(km_program *p, km_string_work how, km_value *x, km_value *splits,
                              km_value *separator)
{
    km_shape shape = splits ? km_row_lengths(p, splits)->shape : x->shape;
    if (!splits) km_shape_remove(&shape, km_axis(-1, shape.rank));
    km_value *inputs[] = {x, splits ? km_cast(p, splits, KM_INT64) : NULL, separator};
    return km_keeping_rows(km_emit(p, KM_STRINGS, inputs, 3, KM_ATTRIBUTES(how), KM_STRING, shape),
                           !splits && shape.rank);
}

static km_value *joined(km_program *p, km_value *x, km_value *separator)
{
    return for_each_row(p, (km_string_work){KM_JOIN}, x, NULL, separator);
}

km_value *km_join_each(km_program *p, km_value **parts, int count, km_value *separator)
{
    km_shape shape = KM_SCALAR;
    for (int i = 0; i < count; i++) shape = km_broadcast_shapes(&shape, &parts[i]->shape);
    for (int i = 0; i < count; i++) parts[i] = km_broadcast(p, parts[i], shape);
    return joined(p, km_stack(p, parts, count, -1), separator);
}

static km_value *join(km_fn *f)
{
    int count = 0;
    km_value **parts = km_fn_tensors(f, KM_FIRST, &count);
    if (parts[0]->dtype != KM_STRING) km_fn_refuse(f, KM_FIRST, "strings");
    return km_join_each(f->p, parts, count, km_fn_string(f, "separator"));
}

/* The axis that is named first changes fastest. With none named, that is the last one. */
static km_value *reduce_join(km_fn *f)
{
    km_value *x = strings(f, KM_FIRST);
    int rank = km_rank(x), order[KM_MAX_RANK], kept = 0;
    unsigned axes = km_fn_axes(f, "axis", rank);
    km_shape result = KM_SCALAR;
    for (int axis = 0; axis < rank; axis++) {
        bool stays = !(axes >> axis & 1);
        if (stays) order[kept++] = axis;
        if (stays || km_fn_flag(f, "keepdims"))
            km_shape_append(&result, stays ? km_dim(x, axis) : 1);
    }
    if (km_fn_given(f, "axis")) {
        km_integers named = km_fn_axis_list(f, "axis");
        if (named.count != rank - kept) km_fn_refuse(f, "axis", "each axis once");
        for (int i = 0; i < named.count; i++) order[rank - 1 - i] = named.values[i];
        x = km_transpose(f->p, x, order);
    }
    x = km_merge_axes(f->p, x, kept, rank);
    return km_reshape(f->p, joined(f->p, x, km_fn_string(f, "separator")), result);
}

static km_value *segment_join(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = strings(f, KM_FIRST), *ids = km_fn_indices(f, "segment_ids");
    km_fn_need_rank(f, x, km_rank(ids), KM_MAX_RANK);
    km_shape shape = km_merge_axes(p, x, 0, km_rank(ids))->shape;
    shape.dims[0] = km_size_in(p, km_fn_indices(f, "num_segments"));
    /* Each column of a segment is a segment of its own. */
    int width = km_shape_product(&shape, 1, shape.rank);
    km_value *columns = km_cast(p, km_iota(p, width), KM_INT64);
    ids = km_expand_dims(p, km_cast(p, km_flattened(p, ids), KM_INT64), -1);
    ids = km_flattened(p, km_add(p, km_with_number(p, KM_MULTIPLY, ids, width), columns));
    km_groups groups = km_group(p, ids, km_shape_count(&shape), false);
    x = km_gather(p, km_reshape(p, x, ids->shape), groups.order, 0, false);
    km_string_work how = {KM_JOIN};
    how.starts_late = true;
    return km_reshape(p, for_each_row(p, how, x, groups.splits, km_fn_string(f, "separator")),
                      shape);
}

/* ---- A row of pieces for each string ---- */

typedef struct {
    km_value *splits, *values, *offsets;
} pieces;

/* Counts them, and then makes them. */
static pieces pieces_of(km_program *p, km_string_work how, km_value **inputs, int count, int rows)
{
    how.counts = true;
    km_value *splits = km_emit(p, KM_STRINGS, inputs, count, KM_ATTRIBUTES(how), KM_INT64,
                               KM_SHAPE(km_size_plus(rows, 1)));
    km_shape shape = KM_SHAPE(km_value_count(p, splits));
    how.counts = false;
    bool decodes = how.op == KM_DECODE_UTF8;
    km_step *step = km_step_begin(p, KM_STRINGS, inputs, count, KM_ATTRIBUTES(how));
    km_step_output(step, decodes ? KM_INT32 : KM_STRING, shape);
    km_value *offsets = decodes ? km_step_output(step, KM_INT64, shape) : NULL;
    return (pieces){splits, km_step_end(step), offsets};
}

static km_value *split(km_fn *f)
{
    km_value *inputs[] = {strings(f, KM_FIRST), km_fn_string(f, KM_SECOND)};
    km_fn_need_rank(f, inputs[0], 1, 1);
    km_string_work how = {KM_CUT};
    how.cutting.at_any_byte = f->variant;
    how.cutting.skips_empty = km_fn_flag(f, "skip_empty");
    how.cutting.most_cuts = km_fn_integer(f, "maxsplit");
    pieces cut = pieces_of(f->p, how, inputs, 2, km_count(inputs[0]));
    km_value *results[] = {km_locate(f->p, cut.splits, km_count(cut.values)), cut.values,
                           km_padded_shape(f->p, cut.splits)};
    return km_fn_return(f, results, 3);
}

static km_value *ngrams(km_fn *f)
{
    km_program *p = f->p;
    km_value *words = strings(f, KM_FIRST), *splits = km_fn_indices(f, "data_splits");
    km_fn_need_rank(f, words, 1, 1);
    km_integers sizes =
        km_fn_given(f, "ngram_widths") ? km_fn_integers(f, "ngram_widths") : (km_integers){0};
    for (int i = 0; i < sizes.count; i++)
        if (sizes.values[i] < 1 || sizes.values[i] > LONGEST_NGRAM)
            km_fn_refuse(f, "ngram_widths", km_format(p->arena, "1 to %d", LONGEST_NGRAM));
    km_string_work how = {KM_NGRAMS};
    how.ngrams.padding = integer_within(f, "pad_width", LONGEST_NGRAM);
    how.ngrams.keeps_short = km_fn_flag(f, "preserve_short_sequences");
    km_value *inputs[] = {
        words,
        km_cast(p, splits, KM_INT64),
        km_fn_string(f, "separator"),
        km_fn_string(f, "left_pad"),
        km_fn_string(f, "right_pad"),
        km_constant(p, KM_INT32, KM_SHAPE(sizes.count), sizes.values),
    };
    pieces made = pieces_of(p, how, inputs, KM_LENGTH(inputs), km_count(km_row_lengths(p, splits)));
    return km_fn_return_pair(f, made.values, km_cast(p, made.splits, splits->dtype));
}

/* ---- Characters ---- */

static km_string_work coding_of(km_fn *f, km_string_op op)
{
    km_fn_choice(f, op == KM_DECODE_UTF8 ? "input_encoding" : "output_encoding", "utf-8 utf8");
    const char *errors = km_fn_choice(f, "errors", "replace ignore strict");
    km_string_work how = {op};
    how.coding.bad = km_equal(errors, "strict")   ? KM_REFUSES_BAD
                     : km_equal(errors, "ignore") ? KM_DROPS_BAD
                                                  : KM_REPLACES_BAD;
    how.coding.replacement = integer_within(f, "replacement_char", KM_LAST_CHARACTER);
    how.coding.controls_are_bad = km_fn_flag(f, "replace_control_characters");
    return how;
}

static pieces characters_of(km_fn *f)
{
    km_value *x = strings(f, KM_FIRST);
    return pieces_of(f->p, coding_of(f, KM_DECODE_UTF8), &x, 1, km_count(x));
}

static km_value *decode(km_fn *f)
{
    pieces made = characters_of(f);
    made.splits = km_cast(f->p, made.splits, km_fn_dtype(f, "Tsplits", KM_INT64));
    return km_fn_return(f, (km_value *[]){made.splits, made.values, made.offsets}, f->variant);
}

static km_value *encode(km_fn *f)
{
    km_value *codes = km_cast(f->p, km_fn_numeric(f, KM_FIRST), KM_INT32);
    return for_each_row(f->p, coding_of(f, KM_ENCODE_UTF8), codes, km_fn_indices(f, KM_SECOND),
                        NULL);
}

static km_value *transcode(km_fn *f)
{
    pieces made = characters_of(f);
    km_string_work how = coding_of(f, KM_ENCODE_UTF8);
    how.coding.bad = KM_DROPS_BAD; /* decoding has judged them, and lets noncharacters pass */
    km_value *texts = for_each_row(f->p, how, made.values, made.splits, NULL);
    return km_reshape(f->p, texts, strings(f, KM_FIRST)->shape);
}

#define ERRORS " errors=replace replacement_char=65533"
#define DECODING "input input_encoding" ERRORS " replace_control_characters Tsplits"
static const km_function FUNCTIONS[] = {
    {"tf.strings.as_string tf.as_string raw.AsString",
     "input precision=-1 scientific shortest width=-1 fill T", as_string},
    {"tf.strings.to_number v1.string_to_number raw.StringToNumber", "input|string_tensor out_type",
     to_number},
    {"tf.strings.lower raw.StringLower", "input encoding", edit, KM_LOWER_CASE},
    {"tf.strings.upper raw.StringUpper", "input encoding", edit, KM_UPPER_CASE},
    {"tf.strings.strip v1.string_strip raw.StringStrip", "input", edit, KM_STRIP},
    {"tf.io.encode_base64 raw.EncodeBase64", "input pad", edit, KM_TO_BASE64},
    {"tf.io.decode_base64 raw.DecodeBase64", "input", edit, KM_FROM_BASE64},
    {"tf.strings.length raw.StringLength", "input unit=BYTE", length},
    {"tf.strings.substr raw.Substr", "input pos len unit=BYTE", substring},
    {"tf.strings.regex_full_match raw.RegexFullMatch raw.StaticRegexFullMatch", "input pattern",
     full_match},
    {"tf.strings.regex_replace v1.regex_replace raw.RegexReplace raw.StaticRegexReplace",
     "input pattern rewrite replace_global=true", replace},
    {"tf.strings.to_hash_bucket v1.string_to_hash_bucket raw.StringToHashBucket",
     "input|string_tensor num_buckets", murmur_bucket},
    {"tf.strings.to_hash_bucket_fast v1.string_to_hash_bucket_fast raw.StringToHashBucketFast",
     "input num_buckets", hash_bucket, false},
    {"tf.strings.to_hash_bucket_strong raw.StringToHashBucketStrong", "input num_buckets key",
     hash_bucket, true},
    {"tf.io.decode_raw raw.DecodeRaw",
     "input_bytes|bytes out_type little_endian=true !fixed_length", decode_raw},
    {"tf.strings.join v1.string_join raw.StringJoin", "inputs separator", join},
    {"tf.strings.reduce_join raw.ReduceJoin",
     "inputs axis|reduction_indices keepdims|keep_dims separator", reduce_join},
    {"tf.strings.unsorted_segment_join raw.UnsortedSegmentJoin",
     "inputs segment_ids num_segments separator", segment_join},
    {"raw.StringSplit", "input delimiter skip_empty=true #maxsplit=-1", split, true},
    {"raw.StringSplitV2", "input sep maxsplit=-1", split, false},
    {"raw.StringNGrams",
     "data data_splits separator ngram_widths left_pad right_pad pad_width "
     "preserve_short_sequences",
     ngrams},
    {"raw.UnicodeDecode", DECODING, decode, 2},
    {"raw.UnicodeDecodeWithOffsets", DECODING, decode, 3},
    {"raw.UnicodeEncode", "input_values input_splits output_encoding" ERRORS, encode},
    {"tf.strings.unicode_transcode raw.UnicodeTranscode",
     "input input_encoding output_encoding" ERRORS " replace_control_characters", transcode},
    {0},
};
const km_feature km_string_functions = {km_functions_role, FUNCTIONS};

static const km_graph_op_form FORMS[] = {
    {"StringSplit StringSplitV2", NULL, "indices values shape"},
    {"StringNGrams", NULL, "ngrams ngrams_splits"},
    {"UnicodeDecode", NULL, "row_splits char_values"},
    {"UnicodeDecodeWithOffsets", NULL, "row_splits char_values char_to_byte_starts"},
    {0},
};
const km_feature km_string_op_forms = {km_graph_op_forms_role, FORMS};
