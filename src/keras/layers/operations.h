/* The layers that stand for a function's call. */
#pragma once

#include "functions/function.h"
#include "keras/layers/layers.h"

/* km_caller_of(), with the layer's random numbers. It lives as long as the program. */
km_caller *km_function_caller(km_call *call);
