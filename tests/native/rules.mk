# The core built natively, under ASan and UBSan and with libFuzzer's coverage.

SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all
NATIVE_FLAGS = $(COMMON_FLAGS) -Werror=implicit-function-declaration \
  -Itests -O1 -gline-tables-only $(SANITIZERS) \
  -fsanitize=fuzzer-no-link -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
NATIVE_LIBRARY = build/native/libkerasm.a
NATIVE_LIBRARIES = $(NATIVE_LIBRARY) -lz -lm

.PHONY: native-programs hdf5-compare c-api
native-programs:
	@bash .ci/fetch programs clang
	@bash .ci/fetch packages libclang-rt-dev zlib1g-dev

build/native/%.o: %.c | $(CJSON_DIR)/cJSON.c native-programs
	@mkdir -p $(@D)
	@echo "clang $<"
	@$(NATIVE_CC) $(NATIVE_FLAGS) -MMD -MP -c $< -o $@

build/native/cJSON.o: $(CJSON_DIR)/cJSON.c | native-programs
	@mkdir -p $(@D)
	@$(NATIVE_CC) $(NATIVE_FLAGS) $(CJSON_FLAGS) -c $< -o $@

$(NATIVE_LIBRARY): $(NATIVE_SOURCES:%.c=build/native/%.o) build/native/cJSON.o
	@rm -f $@
	@ar qcs $@ $^

build/native/hdf5-dump: build/native/tests/native/hdf5-dump.o $(NATIVE_LIBRARY)
	@$(NATIVE_CC) $(SANITIZERS) $< $(NATIVE_LIBRARIES) -o $@

HDF5_FOLDERS ?= tests/fixtures/files web/models
hdf5-compare: build/native/hdf5-dump | $(NODE_TOOLS)
	node tests/native/hdf5-compare.js $< $(HDF5_FOLDERS)

# The example that opens the header is built with that header alone.
build/native/example.c: include/kerasm.h
	@mkdir -p $(@D)
	@sed -n 's/^ \*     //p' $< > $@
build/native/example: build/native/example.c $(NATIVE_LIBRARY)
	@$(NATIVE_CC) -std=c11 -Wall -Wextra -Werror -Iinclude $(SANITIZERS) $< $(NATIVE_LIBRARIES) -o $@
build/native/front-end: build/native/tests/native/front-end.o $(NATIVE_LIBRARY)
	@$(NATIVE_CC) $(SANITIZERS) $< $(NATIVE_LIBRARIES) -o $@

c-api: build/native/example build/native/front-end | js/dist/index.js
	node tests/native/example.js build/native/example
	build/native/front-end

CHECKS += hdf5-compare c-api

# Tracing each comparison of a byte would take most of a fuzzer's time.
UNTRACED = -fno-sanitize-coverage=trace-cmp
build/native/cJSON.o: NATIVE_FLAGS += $(UNTRACED)
build/native/src/base/%.o: NATIVE_FLAGS += $(UNTRACED)
# Optimising the unrolled kernels under sanitizers takes minutes, and files do not steer them.
build/native/src/cpu/kernels/%.o: NATIVE_FLAGS += -O0 -fno-sanitize=fuzzer-no-link
