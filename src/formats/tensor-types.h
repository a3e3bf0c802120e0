/* TensorFlow's DataType, and how the elements of each are stored. */
#pragma once

#include "formats/tensor.h"

typedef struct {
    const char *name;     /* as NumPy has it: "float32" */
    const char *constant; /* as JSON has it: "DT_FLOAT" */
    km_stored_kind kind;  /* of each of its numbers */
    int width;
    bool is_complex; /* an element is two numbers */
} km_tensor_type;

/* A reference counts as its type. Neither gives NULL: a type may be named "unknown". */
const km_tensor_type *km_type_numbered(uint64_t number);
const km_tensor_type *km_type_of_constant(const char *constant);

void km_store_as(km_stored *stored, const km_tensor_type *type);
