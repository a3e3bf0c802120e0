#include "formats/tensor-types.h"

#include <string.h>

enum { REFERENCE = 100 };

/* Numbered as in types.proto. */
static const km_tensor_type TYPES[] = {
    {"unknown", "DT_INVALID"},
    [1] = {"float32", "DT_FLOAT", KM_STORED_FLOAT, 4},
    [2] = {"float64", "DT_DOUBLE", KM_STORED_FLOAT, 8},
    [3] = {"int32", "DT_INT32", KM_STORED_SIGNED, 4},
    [4] = {"uint8", "DT_UINT8", KM_STORED_UNSIGNED, 1},
    [5] = {"int16", "DT_INT16", KM_STORED_SIGNED, 2},
    [6] = {"int8", "DT_INT8", KM_STORED_SIGNED, 1},
    [7] = {"string", "DT_STRING"},
    [8] = {"complex64", "DT_COMPLEX64", KM_STORED_FLOAT, 4, .is_complex = true},
    [9] = {"int64", "DT_INT64", KM_STORED_SIGNED, 8},
    [10] = {"bool", "DT_BOOL", KM_STORED_UNSIGNED, 1},
    [11] = {"qint8", "DT_QINT8", KM_STORED_SIGNED, 1},
    [12] = {"quint8", "DT_QUINT8", KM_STORED_UNSIGNED, 1},
    [13] = {"qint32", "DT_QINT32", KM_STORED_SIGNED, 4},
    [14] = {"bfloat16", "DT_BFLOAT16", KM_STORED_BFLOAT, 2},
    [15] = {"qint16", "DT_QINT16", KM_STORED_SIGNED, 2},
    [16] = {"quint16", "DT_QUINT16", KM_STORED_UNSIGNED, 2},
    [17] = {"uint16", "DT_UINT16", KM_STORED_UNSIGNED, 2},
    [18] = {"complex128", "DT_COMPLEX128", KM_STORED_FLOAT, 8, .is_complex = true},
    [19] = {"float16", "DT_HALF", KM_STORED_FLOAT, 2},
    [20] = {"resource", "DT_RESOURCE"},
    [21] = {"variant", "DT_VARIANT"},
    [22] = {"uint32", "DT_UINT32", KM_STORED_UNSIGNED, 4},
    [23] = {"uint64", "DT_UINT64", KM_STORED_UNSIGNED, 8},
};

const km_tensor_type *km_type_numbered(uint64_t number)
{
    if (number > REFERENCE) number -= REFERENCE;
    return &TYPES[number < KM_LENGTH(TYPES) ? number : 0];
}

const km_tensor_type *km_type_of_constant(const char *constant)
{
    for (int i = 0; i < KM_LENGTH(TYPES); i++) {
        if (!km_starts_with(constant, TYPES[i].constant)) continue;
        const char *rest = constant + strlen(TYPES[i].constant);
        if (!*rest || km_equal(rest, "_REF")) return &TYPES[i];
    }
    return TYPES;
}

void km_store_as(km_stored *stored, const km_tensor_type *type)
{
    stored->kind = type->is_complex ? KM_STORED_OTHER : type->kind;
    stored->width = type->is_complex ? 2 * type->width : type->width;
}
