# The core built natively, under ASan and UBSan and with libFuzzer's coverage.

NATIVE_CC ?= clang
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all
NATIVE_FLAGS = $(COMMON_FLAGS) -Werror=implicit-function-declaration \
  -Itests -DKM_FULL -O1 -gline-tables-only $(SANITIZERS) \
  -fsanitize=fuzzer-no-link -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
NATIVE_SOURCES ?= $(SOURCES)
NATIVE_LIBRARY = build/native/libkerasm.a
NATIVE_LIBRARIES = $(NATIVE_LIBRARY) -lz -lm

.PHONY: native-programs hdf5-compare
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

$(NATIVE_LIBRARY): $(NATIVE_SOURCES:%.c=build/native/%.o) build/native/cJSON.o \
  build/native/tests/native/host.o build/native/tests/native/host-custom.o
	@rm -f $@
	@ar qcs $@ $^

build/native/hdf5-dump: build/native/tests/native/hdf5-dump.o $(NATIVE_LIBRARY)
	@$(NATIVE_CC) $(SANITIZERS) $< $(NATIVE_LIBRARIES) -o $@

HDF5_FOLDERS ?= tests/fixtures/files web/models
hdf5-compare: build/native/hdf5-dump | $(NODE_TOOLS)
	node tests/native/hdf5-compare.js $< $(HDF5_FOLDERS)

CHECKS += hdf5-compare

# Tracing each comparison of a byte would take most of a fuzzer's time.
UNTRACED = -fno-sanitize-coverage=trace-cmp
build/native/cJSON.o: NATIVE_FLAGS += $(UNTRACED)
build/native/src/base/%.o: NATIVE_FLAGS += $(UNTRACED)
# Optimising the unrolled kernels under sanitizers takes minutes, and files do not steer them.
build/native/src/cpu/kernels/%.o: NATIVE_FLAGS += -O0 -fno-sanitize=fuzzer-no-link
