#include "keras/graph/walk.h"

bool km_is_differentiable(const void *node)
{
    const km_node *call = node;
    if (call->layer->kind->flags & KM_NOT_DIFFERENTIABLE) return false;
    KM_EACH (km_tensor, output, call->outputs)
        if (output->dtype == KM_FLOAT32) return true;
    return false;
}
