/* The boundary with whoever runs the core: JavaScript in wasm, and src/native elsewhere. */
#pragma once

#ifdef __wasm__
#define KM_EXPORT(name) __attribute__((export_name(#name)))
#define KM_IMPORT(name) __attribute__((import_module("host"), import_name(#name)))
#else
#define KM_EXPORT(name)
#define KM_IMPORT(name)
#endif

KM_IMPORT(now) double km_host_now(void); /* in milliseconds */
