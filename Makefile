# `make dev` builds what Node 20 needs, quickly. `make modules` builds all that ships.

EMSCRIPTEN_PREFIX ?= build/tools/emscripten
CJSON_DIR ?= build/tools/cjson
-include local.mk
EMCC = PATH="$(abspath $(EMSCRIPTEN_PREFIX))/bin:$$PATH" emcc

SOURCES := $(sort $(shell find src -name '*.c'))
KERNEL_SOURCES := $(filter src/kernels/%,$(SOURCES))
# These differ between the core and full modules, or between one thread and several.
FLAVORED_SOURCES := $(shell grep -lE 'KM_FULL|KM_THREADS' $(SOURCES))
FULL_ONLY_SOURCES := $(foreach file,$(SOURCES),$(if $(findstring /full/,$(file)),$(file))) \
  $(filter src/layers/operations/% src/layers/lambda/% src/layers/preprocessing/%,$(SOURCES))

WARNINGS = -Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare
COMMON_FLAGS = -std=gnu11 $(WARNINGS) -Iinclude -Isrc -I$(CJSON_DIR) -fno-strict-aliasing \
  -fno-math-errno -ffp-contract=off -DNDEBUG
CJSON_FLAGS = -w -Dstrtod=km_parse_number -DCJSON_NESTING_LIMIT=400
WASM_FLAGS = $(COMMON_FLAGS) -MMD -MP -msimd128 -mbulk-memory -mnontrapping-fptoint -matomics
LINK_FLAGS = --no-entry -sSTANDALONE_WASM -sSUPPORT_LONGJMP=0 -sMALLOC=dlmalloc -sSTACK_SIZE=1MB \
  -sINITIAL_MEMORY=2MB -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sASSERTIONS=0 \
  -sERROR_ON_UNDEFINED_SYMBOLS=0 -msimd128 -mbulk-memory -Wl,--import-memory -Wl,--stack-first

# An object is built once for each set of flags that can change it, named by its folder.
FLAGS_core =
FLAGS_full = -DKM_FULL
FLAGS_threads = -DKM_FULL -DKM_THREADS
FLAGS_simd =
FLAGS_relaxed = -mrelaxed-simd
optimization = $(if $(filter src/kernels/%,$(1)),-O3 -fno-unroll-loops -fno-vectorize,-Oz)

define object_rule
build/wasm/$(1)/%.o: %.c
	@mkdir -p $$(@D)
	@echo "emcc $(1) $$<"
	@$$(EMCC) $$(WASM_FLAGS) $$(FLAGS_$(1)) $$(call optimization,$$<) -c $$< -o $$@
endef
$(foreach set,core full threads simd relaxed,$(eval $(call object_rule,$(set))))

build/wasm/cJSON.o: $(CJSON_DIR)/cJSON.c
	@mkdir -p $(@D)
	@$(EMCC) $(WASM_FLAGS) $(CJSON_FLAGS) -Oz -c $< -o $@

# $(call objects,FLAVOR,KERNELS)
sources = $(if $(filter core,$(1)),$(filter-out $(FULL_ONLY_SOURCES),$(SOURCES)),$(SOURCES))
folder = $(if $(filter $(KERNEL_SOURCES),$(3)),$(2),$(if $(filter $(FLAVORED_SOURCES),$(3)),$(1),full))
objects = build/wasm/cJSON.o \
  $(foreach file,$(call sources,$(1)),build/wasm/$(call folder,$(1),$(2),$(file))/$(file:.c=.o))

LINK_threads = -Wl,--shared-memory -Wl,--no-check-features
define module_rule
build/release/kerasm-$(1)$(3).wasm: $(call objects,$(1),$(2))
	@mkdir -p $$(@D)
	@echo "link $$@"
	@$$(EMCC) $$(LINK_FLAGS) $$(LINK_$(1)) -Oz $$^ -o $$@
build/dev/kerasm-$(1)$(3).wasm: $(call objects,$(1),$(2))
	@mkdir -p $$(@D)
	@echo "link $$@"
	@$$(EMCC) $$(LINK_FLAGS) $$(LINK_$(1)) -O1 --profiling-funcs -Wno-undefined $$^ -o $$@
endef
FLAVORS = core full threads
$(foreach flavor,$(FLAVORS),$(eval $(call module_rule,$(flavor),simd,)))
$(foreach flavor,$(FLAVORS),$(eval $(call module_rule,$(flavor),relaxed,-relaxed)))
MODULES = $(foreach flavor,$(FLAVORS),kerasm-$(flavor).wasm kerasm-$(flavor)-relaxed.wasm)

.PHONY: dev dev-all modules
dev: build/dev/kerasm-core.wasm build/dev/kerasm-full.wasm
dev-all: $(addprefix build/dev/,$(MODULES))
modules: $(addprefix build/release/,$(MODULES))
dev dev-all modules:
	@mkdir -p js/dist
	@cp $^ js/dist/
	@node js/bundle.mjs

-include $(shell find build -name '*.d' 2>/dev/null)
-include $(wildcard tests/*/rules.mk)
