#include "ir/print.h"

static const char *const SCALAR_OPS[KM_SCALAR_OP_COUNT] = {
    [KM_IDENTITY] = "identity",
    [KM_CLAMP] = "clamp",
    [KM_LEAKY_RELU] = "leaky_relu",
    [KM_ELU] = "elu",
    [KM_HARD_SIGMOID] = "hard_sigmoid",
    [KM_HARD_SWISH] = "hard_swish",
    [KM_SIGMOID] = "sigmoid",
    [KM_SWISH] = "swish",
    [KM_TANH] = "tanh",
    [KM_GELU] = "gelu",
    [KM_GELU_TANH] = "gelu_tanh",
    [KM_SOFTPLUS] = "softplus",
    [KM_SOFTSIGN] = "softsign",
    [KM_EXP] = "exp",
    [KM_LOG] = "log",
    [KM_ABS] = "abs",
    [KM_SQRT] = "sqrt",
    [KM_RSQRT] = "rsqrt",
    [KM_FLOOR] = "floor",
    [KM_CEIL] = "ceil",
    [KM_ROUND] = "round",
    [KM_ADD] = "add",
    [KM_SUBTRACT] = "subtract",
    [KM_MULTIPLY] = "multiply",
    [KM_DIVIDE] = "divide",
    [KM_MAXIMUM] = "maximum",
    [KM_MINIMUM] = "minimum",
    [KM_EQUAL] = "equal",
    [KM_NOT_EQUAL] = "not_equal",
    [KM_LESS] = "less",
    [KM_LESS_EQUAL] = "less_equal",
    [KM_GREATER] = "greater",
    [KM_GREATER_EQUAL] = "greater_equal",
    [KM_AND] = "and",
    [KM_OR] = "or",
    [KM_CAST] = "cast",
    [KM_SELECT] = "select",
    [KM_BIT_AND] = "bit_and",
    [KM_BIT_OR] = "bit_or",
    [KM_BIT_XOR] = "bit_xor",
    [KM_SHIFT_LEFT] = "shift_left",
    [KM_SHIFT_RIGHT] = "shift_right",
    [KM_FLOOR_DIVIDE] = "floor_divide",
    [KM_MODULO] = "modulo",
    [KM_QUOTIENT] = "quotient",
    [KM_REMAINDER] = "remainder",
    [KM_POWER] = "power",
    [KM_ATAN2] = "atan2",
    [KM_HYPOT] = "hypot",
    [KM_SIN] = "sin",
    [KM_COS] = "cos",
    [KM_TAN] = "tan",
    [KM_SINH] = "sinh",
    [KM_COSH] = "cosh",
    [KM_ASIN] = "asin",
    [KM_ACOS] = "acos",
    [KM_ATAN] = "atan",
    [KM_ASINH] = "asinh",
    [KM_ACOSH] = "acosh",
    [KM_ATANH] = "atanh",
    [KM_EXPM1] = "expm1",
    [KM_EXP2] = "exp2",
    [KM_LOG1P] = "log1p",
    [KM_LOG2] = "log2",
    [KM_LOG10] = "log10",
    [KM_CBRT] = "cbrt",
    [KM_ERF] = "erf",
    [KM_ERFC] = "erfc",
    [KM_ERFINV] = "erfinv",
    [KM_LGAMMA] = "lgamma",
    [KM_DIGAMMA] = "digamma",
    [KM_BESSEL_I0E] = "bessel_i0e",
    [KM_TRUNC] = "trunc",
    [KM_SIGN] = "sign",
    [KM_SIGN_BIT] = "sign_bit",
    [KM_NARROW] = "narrow",
};

typedef struct {
    km_text *text;
    km_map names; /* of the values that are computed */
} printer;

static void print_type(km_text *text, const km_value *value)
{
    km_text_format(text, "%T%S", value->dtype, &value->shape);
}

static void define_value(printer *out, const km_value *value)
{
    km_arena *arena = out->text->arena;
    const char *name = km_format(arena, "%%%d", out->names.count);
    km_relate(arena, &out->names, value, name);
    km_text_format(out->text, "%s ", name);
    print_type(out->text, value);
}

static void print_value(const printer *out, const km_value *value)
{
    const char *name = value ? km_lookup(&out->names, value) : "none";
    if (name) {
        km_text_format(out->text, "%s", name);
    } else if (!value->is_constant || km_rank(value) || !km_is_real(value->dtype)) {
        km_text_format(out->text, value->is_constant ? "constant " : "weight ");
        print_type(out->text, value);
    } else if (value->dtype == KM_FLOAT32) {
        km_text_format(out->text, "%g", (double)*(float *)value->data);
    } else {
        km_text_format(out->text, "%l", km_load_integer(value->dtype, value->data, 0));
    }
}

static void print_op(km_text *text, km_scalar_op op, float a, float b)
{
    km_text_format(text, a != 0 || b != 0 ? "%s<%g, %g>" : "%s", SCALAR_OPS[op], (double)a,
                   (double)b);
}

/* Terms come in order, and a later one reads an earlier one as $0, $1 and so on. */
static void print_expression(const printer *out, const km_step *step)
{
    const km_expression *expression = step->attributes;
    for (int at = 0; at < expression->count; at++) {
        const km_term *term = &expression->terms[at];
        km_text_format(out->text, at + 1 < expression->count ? " $%d=" : " ", at);
        print_op(out->text, term->op, term->a, term->b);
        for (int i = 0; i < term->operand_count; i++) {
            int operand = term->operands[i];
            km_text_format(out->text, i ? ", " : "(");
            if (operand < KM_MAX_OPERANDS)
                print_value(out, step->inputs[operand]);
            else
                km_text_format(out->text, "$%d", operand - KM_MAX_OPERANDS);
        }
        km_text_format(out->text, ")");
    }
}

static void print_inputs(const printer *out, const km_step *step)
{
    static const char *const ROLES[KM_EPILOGUE_INPUTS] = {
        [KM_SCALE] = "scale", [KM_BIAS] = "bias", [KM_RESIDUAL] = "residual"};
    const char *separator = "";
    km_text_format(out->text, "(");
    for (int i = 0; i < step->input_count; i++) {
        bool is_epilogue = step->flags & KM_HAS_EPILOGUE && i < KM_EPILOGUE_INPUTS;
        if (is_epilogue && !step->inputs[i]) continue;
        km_text_format(out->text, "%s", separator);
        if (is_epilogue && ROLES[i]) km_text_format(out->text, "%s: ", ROLES[i]);
        print_value(out, step->inputs[i]);
        separator = ", ";
    }
    km_text_format(out->text, ")");
}

static void print_integers(km_text *text, const char *name, const int *integers, int count)
{
    km_text_format(text, " %s=[", name);
    for (int i = 0; i < count; i++) km_text_format(text, i ? ", %d" : "%d", integers[i]);
    km_text_format(text, "]");
}

static void print_sliding(km_text *text, const km_sliding *sliding)
{
    const km_window_axis *depth = &sliding->depth, *height = &sliding->height,
                         *width = &sliding->width;
    km_text_format(text, " window=%dx%dx%d stride=%dx%dx%d dilation=%dx%dx%d before=%dx%dx%d",
                   depth->size, height->size, width->size, depth->stride, height->stride,
                   width->stride, depth->dilation, height->dilation, width->dilation, depth->before,
                   height->before, width->before);
}

/* Those that the shapes of the step's inputs and outputs do not already tell. */
static void print_attributes(km_text *text, const km_step *step)
{
    static const char *const REDUCTIONS[] = {[KM_SUM] = "sum",
                                             [KM_MEAN] = "mean",
                                             [KM_MAX] = "max",
                                             [KM_MIN] = "min",
                                             [KM_PRODUCT] = "product"};
    static const char *const CELLS[] = {[KM_SIMPLE_RNN] = "rnn",
                                        [KM_LSTM] = "lstm",
                                        [KM_GRU_RESET_AFTER] = "gru",
                                        [KM_GRU_RESET_BEFORE] = "gru, reset before"};
    const union {
        int axis;
        km_selection selection;
        km_padding padding;
        km_gathering gathering;
        km_reducing reducing;
        km_scanning scanning;
        km_sliding sliding;
        km_recurring recurring;
    } *all = step->attributes;
    int rank = step->output_count ? km_rank(step->outputs[0]) : 0;
    switch (step->primitive) {
    case KM_SLICE:
        print_integers(text, "from", all->selection.begins, rank);
        print_integers(text, "steps", all->selection.steps, rank);
        break;
    case KM_TRANSPOSE: print_integers(text, "axes", all->selection.axes, rank); break;
    case KM_PAD: print_integers(text, "before", all->padding.before, rank); break;
    case KM_CONCATENATE: km_text_format(text, " axis=%d", all->axis); break;
    case KM_GATHER: km_text_format(text, " axis=%d", all->gathering.axis); break;
    case KM_REDUCE:
        km_text_format(text, " %s%s axes=%d:%d", REDUCTIONS[all->reducing.kind],
                       all->reducing.squares ? " of squares" : "", all->reducing.from,
                       all->reducing.to);
        break;
    case KM_SCAN: km_text_format(text, " %s", REDUCTIONS[all->scanning.kind]); break;
    case KM_POOL:
        km_text_format(text, " %s", REDUCTIONS[all->sliding.pooling]);
        print_sliding(text, &all->sliding);
        break;
    case KM_CONVOLUTION:
    case KM_DEPTHWISE:
    case KM_OVERLAP_ADD: print_sliding(text, &all->sliding); break;
    case KM_RECURRENCE: km_text_format(text, " %s", CELLS[all->recurring.directions->cell]); break;
    default: break;
    }
}

static bool is_in_place(const km_step *step)
{
    if (step->flags & KM_NEVER_RUNS) return false;
    if (step->primitive == KM_READ_STATE || step->primitive == KM_WRITE_STATE) {
        const km_buffer *buffer = (step->input_count ? step->inputs : step->outputs)[0]->buffer;
        return buffer && buffer->state == *(km_weight **)step->attributes;
    }
    for (int i = 0; i < step->input_count && step->output_count; i++)
        if (step->inputs[i] && step->inputs[i]->buffer == step->outputs[0]->buffer) return true;
    return false;
}

static void print_step(printer *out, const km_step *step)
{
    km_text *text = out->text;
    for (int i = 0; i < step->output_count; i++) {
        define_value(out, step->outputs[i]);
        km_text_format(text, i + 1 < step->output_count ? ", " : " = ");
    }
    km_text_format(text, "%s", km_primitives[step->primitive].name);
    if (step->primitive == KM_ELEMENTWISE) {
        print_expression(out, step);
    } else {
        print_inputs(out, step);
        print_attributes(text, step);
    }
    if (step->activation.kind != KM_IDENTITY) {
        km_text_format(text, " then ");
        print_op(text, step->activation.kind, step->activation.a, step->activation.b);
    }
    if (is_in_place(step)) km_text_format(text, " in place");
    km_list names = km_origin_names(text->arena, step);
    for (int i = 0; i < names.count; i++)
        km_text_format(text, i ? ", %q" : "  # %q", names.items[i]);
    km_text_format(text, "\n");
}

static void indent(km_text *text, int depth)
{
    for (int i = 0; i < depth; i++) km_text_format(text, "  ");
}

static void print_program(printer *out, const km_program *p)
{
    km_text *text = out->text;
    KM_EACH (km_value, input, p->inputs) {
        indent(text, p->depth);
        define_value(out, input);
        km_text_format(text, " = input\n");
    }
    KM_EACH (km_step, step, p->steps) {
        indent(text, p->depth);
        print_step(out, step);
        for (int i = 0; km_inner_program(step, i); i++)
            print_program(out, km_inner_program(step, i));
    }
    KM_EACH (km_value, output, p->outputs) {
        indent(text, p->depth);
        km_text_format(text, "output ");
        print_value(out, output);
        km_text_format(text, "\n");
    }
}

void km_print_program(km_text *text, const km_program *p)
{
    print_program(&(printer){.text = text}, p);
}
