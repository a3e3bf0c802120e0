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

# The linker takes from these only what a module's list, in src/modules, reaches.
LIBRARY_SOURCES := $(sort $(shell find src -name '*.c' -not -path 'src/modules/*' -not -path 'src/native/*'))
KERNEL_SOURCES := $(filter src/cpu/kernels/%,$(LIBRARY_SOURCES))

WARNINGS = -Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare
COMMON_FLAGS = -std=gnu11 $(WARNINGS) -Iinclude -Isrc -I$(CJSON_DIR) -fno-strict-aliasing \
  -fno-math-errno -ffp-contract=off -DNDEBUG
CJSON_FLAGS = -w -Dstrtod=km_parse_number -Drealloc=km_json_never_resize -DCJSON_NESTING_LIMIT=400
WASM_FLAGS = $(COMMON_FLAGS) -MMD -MP -msimd128 -mbulk-memory -mnontrapping-fptoint -matomics
LINK_FLAGS = --no-entry -sSTANDALONE_WASM -sSUPPORT_LONGJMP=0 -sMALLOC=emmalloc -sSTACK_SIZE=1MB \
  -sINITIAL_MEMORY=2MB -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sASSERTIONS=0 \
  -msimd128 -mbulk-memory -Wl,--import-memory -Wl,--stack-first

# These passes are chosen for the gzipped size. Inlining a long function raises it, and so does
# cutting the zeros out of the data.
RELEASE_FLAGS = -Oz \
  -sBINARYEN_EXTRA_PASSES=--skip-pass=memory-packing,--low-memory-unused,--one-caller-inline-max-function-size=60,--flatten,--rereloop,-Oz,-Oz

# The kernels are built twice.
FLAGS_simd =
FLAGS_relaxed = -mrelaxed-simd
# So are the files that only loading reaches: the core module has them without their messages.
FLAGS_brief = -include modules/brief.h -Wno-unused -Wno-unused-parameter
LOADING_SOURCES := $(wildcard src/formats/*.c src/keras/weights/bind*.c) $(patsubst %,src/keras/graph/%.c,kinds model read)
# -O3 makes the other kernels larger, and no faster.
kernel_level = $(if $(filter %/gemm.c,$(1)),-O3,-O2) -fno-unroll-loops -fno-vectorize
# Even at -Oz, these passes copy code to save a little time.
SMALLEST = -Oz $(foreach option,enable-pre=false enable-load-pre=false rotation-max-header-size=0,-mllvm -$(option))
# These leave loops and branches as they were written, which gzips better. Loops over tensors are spared.
AS_WRITTEN = $(foreach option,disable-lsr disable-lftr replexitval=never phi-node-folding-threshold=0 \
  two-entry-phi-node-folding-threshold=0,-mllvm -$(option))
TENSOR_LOOPS = src/cpu/% src/ir/scalar.c src/ir/weight% $(patsubst %,src/formats/%.c,crc32 checksums hdf5-chunks int8 tensor)
optimization = $(if $(filter $(KERNEL_SOURCES),$(1)),$(call kernel_level,$(1)),\
  $(SMALLEST) $(if $(filter $(TENSOR_LOOPS),$(1)),,$(AS_WRITTEN)))

# Each of these files changes when its flags do, so that nothing built with the old ones is kept.
SETTINGS_compile = $(WASM_FLAGS) $(CJSON_FLAGS) $(FLAGS_simd) $(FLAGS_relaxed) $(FLAGS_brief) $(SMALLEST) \
  $(AS_WRITTEN) $(TENSOR_LOOPS) $(value optimization) $(value kernel_level)
SETTINGS_link = $(LINK_FLAGS) $(RELEASE_FLAGS) $(LINK_threads) $(LOADING_SOURCES) $(UPPER_SOURCES) $(KERNEL_SOURCES) $(BASE_SOURCES)
build/compile.flags build/link.flags: build/%.flags: FORCE
	@mkdir -p build
	@echo '$(SETTINGS_$*)' | cmp -s - $@ || echo '$(SETTINGS_$*)' > $@

define object_rule
build/wasm/$(1)/%.o: %.c build/compile.flags | $(TOOLCHAIN)
	@mkdir -p $$(@D)
	@echo "emcc $(1) $$<"
	@$$(EMCC) $$(WASM_FLAGS) $$(FLAGS_$(1)) $$(call optimization,$$<) -c $$< -o $$@
endef
$(foreach set,simd relaxed brief,$(eval $(call object_rule,$(set))))

build/wasm/cJSON.o: $(CJSON_DIR)/cJSON.c build/compile.flags | $(TOOLCHAIN)
	@mkdir -p $(@D)
	@$(EMCC) $(WASM_FLAGS) $(CJSON_FLAGS) $(SMALLEST) -c $< -o $@

# Emscripten's own build of its allocator is tuned for speed, and predictions do not allocate.
build/wasm/emmalloc.o: build/compile.flags | $(TOOLCHAIN)
	@mkdir -p $(@D)
	@$(EMCC) $(WASM_FLAGS) -w -fno-builtin $(SMALLEST) \
	  -c "$$($(WITH_EMSCRIPTEN) em-config EMSCRIPTEN_ROOT)/system/lib/emmalloc.c" -o $@

# Like code gzips best together, and the first functions get the shortest numbers. So base/ is linked
# first, and the rest from archives, which the linker empties in order if they run from top to bottom.
FOLDERS_DOWNWARD = api tensorflow keras python formats functions tensor runtime gpu passes ir cpu base
BASE_SOURCES := $(filter-out src/base/pool.c,$(filter src/base/%,$(LIBRARY_SOURCES)))
UPPER_SOURCES := $(foreach folder,$(FOLDERS_DOWNWARD),$(filter src/$(folder)/%,\
  $(filter-out $(BASE_SOURCES) $(KERNEL_SOURCES),$(LIBRARY_SOURCES))))

objects = $(patsubst %.c,build/wasm/$(1)/%.o,$(2))
build/wasm/upper.a: $(call objects,simd,$(UPPER_SOURCES))
build/wasm/brief.a: $(foreach source,$(UPPER_SOURCES),\
  $(call objects,$(if $(filter $(LOADING_SOURCES),$(source)),brief,simd),$(source)))
build/wasm/simd.a: $(call objects,simd,$(KERNEL_SOURCES))
build/wasm/relaxed.a: $(call objects,relaxed,$(KERNEL_SOURCES))
build/wasm/upper.a build/wasm/brief.a build/wasm/simd.a build/wasm/relaxed.a: build/link.flags
	@rm -f $@
	@$(WITH_EMSCRIPTEN) emar qcs $@ $(filter %.o,$^)
linked = $(call objects,simd,$(BASE_SOURCES)) build/wasm/cJSON.o build/wasm/emmalloc.o \
  build/wasm/simd/src/modules/$(1).o build/wasm/$(if $(filter core,$(1)),brief,upper).a build/wasm/$(2).a

LINK_threads = -Wl,--shared-memory -Wl,--no-check-features
define module_rule
build/release/kerasm-$(1)$(3).wasm: $(call linked,$(1),$(2)) tools/locals.mjs $(wildcard tools/wasm-*.mjs)
	@mkdir -p $$(@D)
	@echo "link $$@"
	@$$(EMCC) $$(LINK_FLAGS) $$(LINK_$(1)) $$(RELEASE_FLAGS) $$(filter-out %.mjs,$$^) -o $$@
	@node tools/locals.mjs $$@
build/dev/kerasm-$(1)$(3).wasm: $(call linked,$(1),$(2))
	@mkdir -p $$(@D)
	@echo "link $$@"
	@$$(EMCC) $$(LINK_FLAGS) $$(LINK_$(1)) -O1 --profiling-funcs $$^ -o $$@
endef
FLAVORS = core full graph python threads gpu
$(foreach flavor,$(FLAVORS),$(eval $(call module_rule,$(flavor),simd,)))
$(foreach flavor,$(FLAVORS),$(eval $(call module_rule,$(flavor),relaxed,-relaxed)))
MODULES = $(foreach flavor,$(FLAVORS),kerasm-$(flavor).wasm kerasm-$(flavor)-relaxed.wasm)

# The library for C programs, which link it with -lz -lm. It runs on one thread.

NATIVE_CC ?= clang
NATIVE_SOURCES := $(filter-out src/base/pool.c,$(LIBRARY_SOURCES)) $(wildcard src/native/*.c) src/modules/python.c

build/library/%.o: %.c | $(CJSON_DIR)/cJSON.c
	@mkdir -p $(@D)
	@$(NATIVE_CC) $(COMMON_FLAGS) -O2 -MMD -MP -c $< -o $@
build/library/cJSON.o: $(CJSON_DIR)/cJSON.c
	@mkdir -p $(@D)
	@$(NATIVE_CC) $(COMMON_FLAGS) $(CJSON_FLAGS) -O2 -c $< -o $@
build/libkerasm.a: $(NATIVE_SOURCES:%.c=build/library/%.o) build/library/cJSON.o
	@rm -f $@
	@ar qcs $@ $^

# The package, in js/dist. Only `make modules` stamps it as fit to commit.

.PHONY: FORCE dev dev-all modules check-dist
dev: $(patsubst %,build/dev/kerasm-%.wasm,core full graph python gpu)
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

.PHONY: test test-programs lint lint-programs lint-c lint-js lint-folders types format size checks conformance
test-programs:
	@bash .ci/fetch programs git chromium firefox-esr redis-server
lint-programs:
	@bash .ci/fetch programs clang-format clang-tidy

test: modules $(TEST_TOOLS) test-programs
	node --test --test-reporter=spec --test-concurrency=2 $(TESTS)

size: modules test-programs
	node --test --test-reporter=spec tests/package/size.test.js

lint: lint-js types lint-c lint-folders $(TIDY_TARGETS)
lint-folders: $(call objects,simd,$(LIBRARY_SOURCES) $(wildcard src/modules/*.c))
	@$(WITH_EMSCRIPTEN) llvm-nm --extern-only --print-file-name --format=posix $^ | node tools/folders.mjs
lint-js: $(NODE_TOOLS)
	$(BIN)/biome ci --error-on-warnings
types: $(NODE_TOOLS) $(EXAMPLE_TOOLS)
	$(BIN)/tsc
	$(BIN)/tsc -p examples
lint-c: lint-programs
	@clang-format --dry-run --Werror $(C_FILES)
tidy/%: FORCE lint-programs | $(CJSON_DIR)/cJSON.c
	@echo "clang-tidy $*"
	@clang-tidy --quiet $* -- $(COMMON_FLAGS)  -Itests -fno-caret-diagnostics $(TIDY_FLAGS)
tidy/src/base/pool.c: TIDY_FLAGS = --target=wasm32 -matomics -ffreestanding

format: $(NODE_TOOLS) lint-programs
	@clang-format -i $(C_FILES)
	$(BIN)/biome check --write

# These record a direct call, which clips the softmax. Keras's predict goes back to its logits.
NOT_FROM_PREDICT = ops2/K_(sparse_)?categorical_crossentropy_.*softmax_._mul_1[02]\.k2

conformance: conformance/1 conformance/2
conformance/%: FORCE build/sweep | js/dist/index.js
	node $(SHARED)/conformance/run.mjs . --threads $*
	node $(SHARED)/conformance/run.mjs . --threads $* '^(reported|source|exported|published-graphs)/'
	node $(SHARED)/conformance/run.mjs . --threads $* --cases build/sweep '^(?!$(NOT_FROM_PREDICT))'
build/sweep: $(SHARED)/conformance/sweep.tar.xz
	@rm -rf $@ && mkdir -p $@ && tar -xmf $< -C $@ && touch $@

-include $(shell find build \( -name tools -o -name sweep \) -prune -o -name '*.d' -print 2>/dev/null)
-include $(wildcard tests/*/rules.mk) bench/rules.mk

# Each tests/*/rules.mk adds its quick passes to CHECKS.
checks: $(CHECKS)
