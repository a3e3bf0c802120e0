/* Element-wise terms on bools and integers, which the core module does one element at a time. */
#include "cpu/kernels/terms.h"
#include "cpu/jobs.h"
#include "cpu/kernels/strided.h"

const km_feature km_cpu_term_kernels = {
    km_term_kernels_role, &(const km_term_kernels){km_apply_typed_term, km_repeat_elements}};
