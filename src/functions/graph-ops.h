/* Calling the `raw.` rows as the nodes of a TensorFlow graph do: flat inputs, and attributes. */
#pragma once

#include "base/features.h"
#include "functions/argument.h"
#include "functions/caller.h"

/*
 * How ops group their inputs and name their outputs, as in TensorFlow's registry. "values*N" is a
 * list as long as the attribute N says, which is a number or itself a list.
 *
 * An op needs a row if it has more than one result, or a list among its inputs other than N
 * tensors at their start. `inputs` may stop after the last list. NULL is the usual form.
 */
typedef struct {
    const char *ops, *inputs, *outputs;
} km_graph_op_form;
extern km_role km_graph_op_forms_role;

bool km_has_graph_op(const char *op);

/*
 * `inputs` is a flat list. `attributes` is a dict of all the node's attributes: types by their
 * dtype's name, and shapes as lists with -1, or None for an unknown rank. A function gets an empty
 * list as None, unless it is a shape. The result is a flat list of tensors, in the op's order.
 */
km_arg km_call_graph_op(const km_caller *caller, const char *op, const km_arg *inputs,
                        const km_arg *attributes);

/*
 * The position in that list of "node:output_name:index", or -1. `attributes` matter only to an
 * output that follows a list, as in RaggedGather; without them, such a one gives -1.
 */
int km_graph_op_output(const char *op, const char *output_name, int index,
                       const km_arg *attributes);
