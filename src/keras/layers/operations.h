/* The layer classes that stand for a function call, besides those in nodes.c. */
#pragma once

#include "keras/graph/layer.h"

km_arg km_lower_graph_op(km_call *call); /* TensorFlowOpLayer */
km_arg km_lower_lambda(km_call *call);
