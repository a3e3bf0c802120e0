#include "formats/int8.h"

/* The integers are read into the last quarter of the floats' room, and spread from there. */
static void gather(const km_stored *stored, uint8_t *bytes)
{
    const km_scaled_weight *self = (const km_scaled_weight *)stored;
    size_t total = (size_t)km_shape_count(&stored->shape);
    size_t channels = (size_t)km_shape_count(&self->scales->shape);
    float *scales = KM_ARRAY(stored->file->reader->arena, float, channels), *out = (float *)bytes;
    int8_t *values = (int8_t *)bytes + 3 * total;
    km_stored_read(self->scales, KM_FLOAT32, scales);
    km_stored_read(self->values, KM_INT8, values);
    for (size_t at = 0; at < total;)
        for (size_t channel = 0; channel < channels; channel++)
            for (size_t i = 0; i < self->run; i++, at++)
                out[at] = (float)values[at] * scales[channel];
}

const km_scaled_weight *km_as_scaled(const km_stored *stored)
{
    return stored->gather == gather ? (const km_scaled_weight *)stored : NULL;
}

static km_stored *member(const km_hdf5_object *group, const char *key, const char *name)
{
    const km_hdf5_link *link = km_map_find(&group->link_names, key);
    return link ? km_hdf5_dataset(km_hdf5_follow(group, link), name) : NULL;
}

static km_stored *open_weight(km_file *file, const km_hdf5_object *group, const char *name)
{
    km_stored *scales = member(group, KM_INT8_SCALES, name);
    km_stored *values = member(group, KM_INT8_VALUES, name);
    if (!values)
        km_fail(KM_UNSUPPORTED,
                "%q in %q is not in version 1 of the int8 format. Load it with a later kerasm.",
                name, file->name);
    if (!scales) km_file_damaged(file, "its int8 scales are not an array");
    km_stored_check(scales, KM_FLOAT32);
    km_stored_check(values, KM_INT8);

    km_scaled_weight *self = KM_NEW(file->reader->arena, km_scaled_weight);
    *self = (km_scaled_weight){*values, values, scales, 1};
    /* From the last axis on: those that share a scale, then the channels' own. */
    bool is_valid = values->kind == KM_STORED_SIGNED && values->width == 1 &&
                    scales->shape.rank <= values->shape.rank;
    bool shares = true;
    for (int own = scales->shape.rank, axis = values->shape.rank; is_valid && own--;) {
        int size = values->shape.dims[--axis];
        shares &= scales->shape.dims[own] == 1;
        if (shares) self->run *= size;
        is_valid = shares || scales->shape.dims[own] == size;
    }
    if (!is_valid)
        km_file_damaged(
            file, km_format(file->reader->arena, "the int8 scales of %q do not fit it", name));
    self->weight.kind = KM_STORED_FLOAT;
    self->weight.width = sizeof(float);
    self->weight.is_big_endian = false;
    self->weight.gather = gather;
    return &self->weight;
}

const km_feature km_int8_weights = {km_int8_role, &(const km_int8_reader){open_weight}};
