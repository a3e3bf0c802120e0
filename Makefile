# docs/development.md describes the targets. Settings for one machine go in local.mk.

.DEFAULT_GOAL := modules
.DELETE_ON_ERROR:

EMSCRIPTEN_PREFIX ?= build/tools/emscripten
CJSON_DIR ?= build/tools/cjson
PORT ?= 8080
-include local.mk
WITH_EMSCRIPTEN = PATH="$(abspath $(EMSCRIPTEN_PREFIX))/bin:$$PATH"
EMCC = $(WITH_EMSCRIPTEN) emcc
BIN = node_modules/.bin

# Tools, each fetched when it is missing.

TOOLCHAIN = $(EMSCRIPTEN_PREFIX)/bin/emcc $(CJSON_DIR)/cJSON.c
NODE_TOOLS = node_modules/.package-lock.json
EXAMPLE_TOOLS = $(patsubst %/package.json,%/$(NODE_TOOLS),$(wildcard examples/*/package.json))

$(EMSCRIPTEN_PREFIX)/bin/emcc:
	@bash .ci/fetch emscripten $(EMSCRIPTEN_PREFIX)
$(CJSON_DIR)/cJSON.c:
	@bash .ci/fetch cjson $(CJSON_DIR)
# A node_modules that links to a shared one is left alone.
$(NODE_TOOLS): package-lock.json
	@test -L node_modules || npm ci
%/$(NODE_TOOLS): %/package-lock.json
	@cd $* && npm ci

# The wasm modules.

SOURCES := $(sort $(shell find src -name '*.c'))
KERNEL_SOURCES := $(filter src/cpu/kernels/%,$(SOURCES))
# These differ between the core and full modules, or between one thread and several.
FLAVORED_SOURCES := $(shell grep -lE 'KM_FULL|KM_IN_FULL|KM_THREADS' $(SOURCES))
FULL_ONLY_SOURCES := src/cpu/kernels/overlap.c src/formats/checkpoint.c src/formats/protobuf.c \
  src/formats/checksums.c src/formats/saved-model.c src/formats/hdf5-newer.c \
  src/formats/hdf5-chunks.c src/keras/weights/bind-object.c src/keras/weights/bind-state.c \
  src/keras/weights/initializers.c src/keras/graph/custom.c src/keras/graph/check.c \
  src/keras/graph/control.c src/keras/graph/upgrade.c src/base/base64.c \
  src/keras/layers/operations.c src/keras/layers/node-def.c src/tensor/fourier.c \
  src/functions/normalization.c src/functions/arithmetic.c src/functions/shapes.c \
  src/functions/binding.c src/functions/creation.c src/functions/random.c \
  src/functions/activations.c src/functions/products.c src/functions/slots.c \
  src/functions/reductions.c src/functions/math.c src/functions/indexing.c src/functions/casts.c \
  src/functions/images.c src/functions/windows.c src/functions/signals.c src/functions/lookup.c \
  src/functions/gathering.c src/functions/joining.c src/functions/ordering.c \
  src/keras/layers/lambda.c src/python/bytecode/bytecode.c src/python/bytecode/marshal.c \
  src/python/bytecode/evaluate.c src/python/operators.c src/python/names.c src/python/library.c \
  src/base/hashes.c src/cpu/resize.c src/cpu/host/words.c src/keras/preprocessing/geometry.c \
  src/keras/preprocessing/bins.c src/keras/preprocessing/pipeline.c \
  src/keras/preprocessing/hashing.c src/keras/preprocessing/contrast.c \
  src/keras/preprocessing/table.c src/keras/preprocessing/spectrogram.c \
  src/keras/preprocessing/tokens.c src/keras/preprocessing/images.c src/keras/preprocessing/text.c \
  src/keras/preprocessing/lookup.c src/keras/preprocessing/vocabulary.c \
  src/tensor/rare-activations.c src/keras/layers/keras1.c src/keras/layers/sample-norms.c \
  src/keras/layers/full-table.c src/keras/layers/wrappers.c src/keras/layers/local.c \
  src/keras/layers/cells.c src/keras/layers/quantized.c src/keras/layers/linear.c \
  src/keras/layers/applications.c src/keras/layers/transposed.c src/keras/layers/attention.c \
  src/keras/layers/recurrent.c src/api/builder.c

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
optimization = $(if $(filter src/cpu/kernels/%,$(1)),-O3 -fno-unroll-loops -fno-vectorize,-Oz)

# Each of these files changes when its flags do, so that nothing built with the old ones is kept.
SETTINGS_compile = $(WASM_FLAGS) $(CJSON_FLAGS) $(FLAGS_core) $(FLAGS_full) $(FLAGS_threads) \
  $(FLAGS_simd) $(FLAGS_relaxed) $(value optimization)
SETTINGS_link = $(LINK_FLAGS) $(LINK_threads) $(SOURCES)
build/compile.flags build/link.flags: build/%.flags: FORCE
	@mkdir -p build
	@echo '$(SETTINGS_$*)' | cmp -s - $@ || echo '$(SETTINGS_$*)' > $@

define object_rule
build/wasm/$(1)/%.o: %.c build/compile.flags | $(TOOLCHAIN)
	@mkdir -p $$(@D)
	@echo "emcc $(1) $$<"
	@$$(EMCC) $$(WASM_FLAGS) $$(FLAGS_$(1)) $$(call optimization,$$<) -c $$< -o $$@
endef
$(foreach set,core full threads simd relaxed,$(eval $(call object_rule,$(set))))

build/wasm/cJSON.o: $(CJSON_DIR)/cJSON.c build/compile.flags | $(TOOLCHAIN)
	@mkdir -p $(@D)
	@$(EMCC) $(WASM_FLAGS) $(CJSON_FLAGS) -Oz -c $< -o $@

# $(call objects,FLAVOR,KERNELS)
sources = $(if $(filter core,$(1)),$(filter-out $(FULL_ONLY_SOURCES),$(SOURCES)),$(SOURCES))
folder = $(if $(filter $(KERNEL_SOURCES),$(3)),$(2),$(if $(filter $(FLAVORED_SOURCES),$(3)),$(1),full))
objects = build/wasm/cJSON.o \
  $(foreach file,$(call sources,$(1)),build/wasm/$(call folder,$(1),$(2),$(file))/$(file:.c=.o))

LINK_threads = -Wl,--shared-memory -Wl,--no-check-features
define module_rule
build/release/kerasm-$(1)$(3).wasm: $(call objects,$(1),$(2)) build/link.flags
	@mkdir -p $$(@D)
	@echo "link $$@"
	@$$(EMCC) $$(LINK_FLAGS) $$(LINK_$(1)) -Oz $$(filter %.o,$$^) -o $$@
build/dev/kerasm-$(1)$(3).wasm: $(call objects,$(1),$(2)) build/link.flags
	@mkdir -p $$(@D)
	@echo "link $$@"
	@$$(EMCC) $$(LINK_FLAGS) $$(LINK_$(1)) -O1 --profiling-funcs -Wno-undefined $$(filter %.o,$$^) -o $$@
endef
FLAVORS = core full threads
$(foreach flavor,$(FLAVORS),$(eval $(call module_rule,$(flavor),simd,)))
$(foreach flavor,$(FLAVORS),$(eval $(call module_rule,$(flavor),relaxed,-relaxed)))
MODULES = $(foreach flavor,$(FLAVORS),kerasm-$(flavor).wasm kerasm-$(flavor)-relaxed.wasm)

# The package, in js/dist. Only `make modules` stamps it as fit to commit.

.PHONY: FORCE dev dev-all modules check-dist
dev: build/dev/kerasm-core.wasm build/dev/kerasm-full.wasm
dev-all: $(addprefix build/dev/,$(MODULES))
dev dev-all: | $(NODE_TOOLS)
	@mkdir -p js/dist
	@rm -f js/dist/sources.sha256
	@cp $^ js/dist/
	@node tools/bundle.mjs

modules: $(addprefix build/release/,$(MODULES)) | $(NODE_TOOLS)
	@rm -rf js/dist
	@mkdir js/dist
	@cp $^ js/dist/
	node tools/bundle.mjs
	$(BIN)/tsc -p tools/tsconfig.types.json
	node tools/finish.mjs $(CJSON_DIR) "$$($(WITH_EMSCRIPTEN) em-config EMSCRIPTEN_ROOT)"
	node tools/stamp.mjs write

check-dist:
	@node tools/stamp.mjs check

js/dist/index.js:
	@$(MAKE) modules

# Using it.

.PHONY: run site serve clean
run: | js/dist/index.js
	@node examples/digits/classify.js

site serve: | js/dist/index.js $(NODE_TOOLS)
	@node tools/site.mjs build/site $(if $(filter serve,$@),$(PORT))

clean:
	rm -rf $(filter-out build/tools,$(wildcard build/*))

# Checking it.

TEST_TOOLS = $(NODE_TOOLS) tests/package/$(NODE_TOOLS) $(EXAMPLE_TOOLS)
TESTS ?= $(sort $(shell find tests -name node_modules -prune -o -name '*.test.js' -print))
C_FILES ?= $(sort $(shell find $(wildcard src include tests bench) -name node_modules -prune -o -name '*.[ch]' -print))
TIDY_TARGETS = $(addprefix tidy/,$(filter %.c,$(C_FILES)))
SHARED ?= ../shared

.PHONY: test test-programs lint lint-programs lint-c lint-js types format size checks conformance
test-programs:
	@bash .ci/fetch programs git chromium firefox-esr redis-server
lint-programs:
	@bash .ci/fetch programs clang-format clang-tidy

test: modules $(TEST_TOOLS) test-programs
	node --test --test-reporter=spec --test-concurrency=2 $(TESTS)

size: modules test-programs
	node --test --test-reporter=spec tests/package/size.test.js

lint: lint-js types lint-c $(TIDY_TARGETS)
lint-js: $(NODE_TOOLS)
	$(BIN)/biome ci --error-on-warnings
types: $(NODE_TOOLS) $(EXAMPLE_TOOLS)
	$(BIN)/tsc
	$(BIN)/tsc -p examples
lint-c: lint-programs
	@clang-format --dry-run --Werror $(C_FILES)
tidy/%: FORCE lint-programs | $(CJSON_DIR)/cJSON.c
	@echo "clang-tidy $*"
	@clang-tidy --quiet $* -- $(COMMON_FLAGS) -Itests -DKM_FULL -fno-caret-diagnostics

format: $(NODE_TOOLS) lint-programs
	@clang-format -i $(C_FILES)
	$(BIN)/biome check --write

conformance: conformance/1 conformance/2
conformance/%: FORCE | js/dist/index.js
	node $(SHARED)/conformance/run.mjs . --threads $*

-include $(shell find build -name tools -prune -o -name '*.d' -print 2>/dev/null)
-include $(wildcard tests/*/rules.mk) bench/rules.mk

# Each tests/*/rules.mk adds its quick passes to CHECKS.
checks: $(CHECKS)
