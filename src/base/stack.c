/* The host restores C's stack pointer after unwinding, and gives each thread its own. */
#include "base/features.h"
#include "base/host.h"

#ifdef __wasm__
__asm__(".globaltype __stack_pointer, i32");

KM_EXPORT(km_get_stack) void *km_get_stack(void)
{
    void *top;
    __asm__ volatile("global.get __stack_pointer\n local.set %0" : "=r"(top));
    return top;
}

KM_EXPORT(km_set_stack) void km_set_stack(void *top)
{
    __asm__ volatile("local.get %0\n global.set __stack_pointer" : : "r"(top));
}
#endif

const km_feature km_stack_access = {0};
