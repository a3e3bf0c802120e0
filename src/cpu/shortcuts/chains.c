/* Expressions on long rows in which each term adds to or scales the last, as a norm's do. */
#include "cpu/kernels/chains.h"
#include "cpu/loops.h"

enum { SHORTEST_ROW = 256 };

static void run_row(const km_block *block, const km_expression *expression, int row)
{
    const km_term *terms = expression->terms;
    const float *in = km_block_at(block, terms->operands[0] + 1, row, 0);
    km_link links[KM_MAX_TERMS];
    for (int i = 0; i < expression->count; i++) {
        int operand = terms[i].operands[1] + 1;
        links[i] = (km_link){terms[i].op, km_block_at(block, operand, row, 0),
                             !block->column_stride[operand]};
    }
    km_apply_chain(links, expression->count, in, block->columns, km_block_at(block, 0, row, 0));
}

static void run_block(const km_block *block, const km_job *job, int thread)
{
    (void)thread;
    for (int row = 0; row < block->rows; row++) run_row(block, job->attributes, row);
}

static void run(km_job *job)
{
    km_run_nest(job->prepared, job, job->inputs, job->step->input_count, run_block,
                km_threads_for(12 * job->flops));
}

static bool is_chain(const km_expression *expression)
{
    for (int i = 0; i < expression->count; i++) {
        const km_term *term = &expression->terms[i];
        bool is_plain = term->op == KM_ADD || term->op == KM_SUBTRACT || term->op == KM_MULTIPLY;
        if (!is_plain || term->dtype != KM_FLOAT32 || term->operands[1] >= KM_MAX_OPERANDS ||
            (i && term->operands[0] != KM_MAX_OPERANDS + i - 1))
            return false;
    }
    return true;
}

static bool take(km_program *p, km_job *job)
{
    const km_expression *expression = job->attributes;
    if (!is_chain(expression)) return false;
    km_loop_nest nest = {0};
    km_broadcast_nest(&nest, job);
    int last = nest.shape.rank - 1;
    if (nest.shape.dims[last] < SHORTEST_ROW ||
        !nest.strides[expression->terms->operands[0] + 1][last])
        return false;
    job->prepared = km_arena_copy(p->arena, &nest, sizeof nest);
    job->flops = (double)km_count(job->outputs[0]) * expression->count;
    job->run = run;
    return true;
}

static const km_cpu_shortcut SHORTCUTS[] = {
    {KM_ELEMENTWISE, take},
    {0},
};
const km_feature km_cpu_chains = {km_cpu_shortcuts_role, SHORTCUTS};
