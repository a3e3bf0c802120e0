/* What the functions of images share. Their first argument is an image, or a batch of them. */
#pragma once

#include "functions/function.h"

enum { ROWS = 1, COLUMNS, CHANNELS };

km_value *km_fn_images(km_fn *f);                     /* as [batch, height, width, channels] */
km_value *km_fn_return_images(km_fn *f, km_value *x); /* from that, in the form that they came in */
km_shape km_fn_image_size(km_fn *f, const char *name); /* a height and a width */
