# `make fuzz` runs each target for FUZZ_SECONDS, and `make fuzz/hdf5` runs one. A finding is saved
# in build/fuzz: once it is fixed, move it to tests/fuzz/findings/TARGET, where every run replays it.

FUZZ_TARGETS = regex zip hdf5 checkpoint config lambda load source graph
FUZZ_SECONDS ?= 600
FUZZ_QUICK_RUNS ?= 1500
# Under sanitizers, an endless loop in Python takes about 20 s to reach its limit of steps.
FUZZ_TIMEOUT = $(if $(filter source,$*),60,20)
FUZZ_OPTIONS = -timeout=$(FUZZ_TIMEOUT) -max_len=131072 -artifact_prefix=build/fuzz/$*- -verbosity=0 \
  -print_final_stats=1 $(addprefix -dict=,$(wildcard tests/fuzz/$*.dict))
FUZZ_INPUTS = build/fuzz/seeds/$* $(wildcard tests/fuzz/findings/$*)

.PHONY: fuzz fuzz-quick fuzz-seeds
.SECONDARY: $(FUZZ_TARGETS:%=build/fuzz/%) $(FUZZ_TARGETS:%=build/native/tests/fuzz/%.o) \
  build/native/tests/fuzz/harness.o
$(addprefix build/fuzz/,config lambda load source graph): build/native/tests/fuzz/model.o
$(addprefix build/fuzz/,config graph): build/native/tests/fuzz/json.o
fuzz: $(FUZZ_TARGETS:%=fuzz/%)
fuzz-quick: $(FUZZ_TARGETS:%=fuzz-quick/%)

fuzz-seeds:
	@node tests/fuzz/seeds.js build/fuzz/seeds

build/fuzz/%: build/native/tests/fuzz/%.o build/native/tests/fuzz/harness.o build/native/libkerasm.a
	@mkdir -p $(@D)
	@$(NATIVE_CC) $(SANITIZERS) -fsanitize=fuzzer $(filter %.o,$^) $(NATIVE_LIBRARIES) -o $@

fuzz/%: build/fuzz/% fuzz-seeds
	@mkdir -p build/fuzz/corpus/$*
	$< $(FUZZ_OPTIONS) -max_total_time=$(FUZZ_SECONDS) build/fuzz/corpus/$* $(FUZZ_INPUTS)

fuzz-quick/%: build/fuzz/% fuzz-seeds
	@rm -rf build/fuzz/quick/$* && mkdir -p build/fuzz/quick/$*
	$< $(FUZZ_OPTIONS) -seed=1 -runs=$(FUZZ_QUICK_RUNS) build/fuzz/quick/$* $(FUZZ_INPUTS)

CHECKS += fuzz-quick
