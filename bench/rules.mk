# `make bench` compares kerasm with its peers; docs/performance.md has the method.
# The models are made with real Keras, which micromamba fetches.

BENCH_MODELS ?= build/bench/models
BENCH_THREADS ?= 1 2
BENCH_ONLY ?=
BENCH_ROUNDS ?= 7
# Versions of Node, and the flag that helps kerasm on each.
BENCH_NODES ?= 20 26
NODE_FLAG_20 = --experimental-wasm-relaxed-simd
NODE_FLAG_26 = --experimental-wasm-revectorize
BENCH_NODE_ENGINES ?= kerasm,native,onnx,tfjs
BENCH_KERAS ?= build/tools/keras
BENCH_CONVERTER ?= build/tools/tflite-converter
CONDA_CREATE = micromamba create -q -y --override-channels -c conda-forge -p

$(BENCH_KERAS)/bin/python:
	$(CONDA_CREATE) $(abspath $(BENCH_KERAS)) python=3.12 'tensorflow=2.19.1=cpu*' tf-keras h5py onnx
$(BENCH_CONVERTER)/bin/python:
	$(CONDA_CREATE) $(abspath $(BENCH_CONVERTER)) python=3.11 'tensorflow=2.13.1=cpu*' h5py
build/tools/node-%/bin/node:
	$(CONDA_CREATE) $(abspath build/tools/node-$*) nodejs=$*
.PRECIOUS: build/tools/node-%/bin/node

$(BENCH_MODELS)/complete: | $(BENCH_KERAS)/bin/python $(BENCH_CONVERTER)/bin/python
	$(BENCH_KERAS)/bin/python -B bench/models/make.py $(@D)
	$(BENCH_CONVERTER)/bin/python -B bench/models/to_tflite.py $(@D)
	@touch $@

BENCH_EXPORTS = build/bench/exports
BENCH_GRAPHS ?= $(wildcard $(SHARED)/conformance/cases/published-graphs)
$(BENCH_EXPORTS)/complete: | $(BENCH_KERAS)/bin/python
	for major in 2 3; do KERAS_MAJOR=$$major $(BENCH_KERAS)/bin/python -B bench/models/exports.py $(@D) || exit 1; done
	@touch $@

$(BENCH_MODELS)/limit-%.wasm: bench/limit.c | $(TOOLCHAIN)
	@mkdir -p $(@D)
	@$(EMCC) $(COMMON_FLAGS) -O2 -fno-unroll-loops -msimd128 $(FLAGS_$*) --no-entry -sSTANDALONE_WASM $< -o $@

BENCH_RUN = bench/run.js $(BENCH_MODELS) --only '$(BENCH_ONLY)' --rounds $(BENCH_ROUNDS)
WITH_CHROMIUM = CHROMIUM="$${CHROMIUM:-$$(command -v chromium chromium-browser google-chrome | head -n 1)}"

# Timings must not overlap, so each part is a make of its own.
.PHONY: bench bench-layers bench-setup bench-chromium bench-wide bench-webgpu bench-footprint bench-node bench-data bench-graphs bench-camera bench-shrink bench-decoder
bench: bench-setup
	for part in graphs chromium wide webgpu node data decoder; do $(MAKE) bench-$$part || exit 1; done
	node bench/memory.js $(BENCH_MODELS)
	node bench/sparse.js
	$(BENCH_KERAS)/bin/python -B bench/tutorial.py build/bench
	node bench/custom.js build/bench

bench-setup: $(BENCH_MODELS)/complete $(BENCH_MODELS)/limit-simd.wasm $(BENCH_MODELS)/limit-relaxed.wasm \
  bench/$(NODE_TOOLS) | js/dist/index.js $(NODE_TOOLS)
	@bash .ci/fetch programs chromium
	@mkdir -p build/bench

bench-chromium: bench-setup
	for threads in $(BENCH_THREADS); do \
	  $(WITH_CHROMIUM) node $(BENCH_RUN) --threads $$threads --json build/bench/chromium-$$threads.json || exit 1; \
	done
	node bench/chart.js build/bench/chromium-$(firstword $(BENCH_THREADS)).json > build/bench/chart.svg

bench-wide: bench-setup
	$(WITH_CHROMIUM) node $(BENCH_RUN) --wide --json build/bench/chromium-wide.json

bench-webgpu: bench-setup
	$(WITH_CHROMIUM) node $(BENCH_RUN) --host webgpu --json build/bench/webgpu.json

bench-footprint: bench-setup
	$(WITH_CHROMIUM) node bench/gpu-footprint.js $(BENCH_MODELS)

IN_NODE = build/tools/node-$(1)/bin/node $(BENCH_RUN) --host node --engines $(BENCH_NODE_ENGINES)
bench-node: bench-setup $(BENCH_NODES:%=build/tools/node-%/bin/node)
	$(foreach version,$(BENCH_NODES),\
	  $(call IN_NODE,$(version)) --json build/bench/node-$(version).json && \
	  $(call IN_NODE,$(version)) --v8=$(NODE_FLAG_$(version)) --json build/bench/node-$(version)-flag.json &&) true

bench-data: | js/dist/index.js
	node bench/data.js

bench-layers: | js/dist/index.js
	node bench/layers.js '$(BENCH_ONLY)'

bench-camera: | js/dist/index.js $(NODE_TOOLS)
	@bash .ci/fetch programs chromium
	$(WITH_CHROMIUM) node bench/camera.js

bench-graphs: $(BENCH_EXPORTS)/complete bench/$(NODE_TOOLS) | js/dist/index.js $(NODE_TOOLS)
	@bash .ci/fetch programs chromium
	$(WITH_CHROMIUM) node bench/run.js $(BENCH_EXPORTS) --contest exports --only '$(BENCH_ONLY)'
	$(if $(BENCH_GRAPHS),$(WITH_CHROMIUM) node bench/run.js $(BENCH_GRAPHS) --contest graphs --only '$(BENCH_ONLY)')

bench-shrink: | js/dist/index.js
	node bench/shrink.js $(SHARED)/conformance $(wildcard $(SHARED)/conformance/cases/published/* \
	  $(SHARED)/conformance/cases/published-core/* $(BENCH_MODELS)/resnet50)

bench-decoder: | js/dist/index.js
	node bench/compressed.js
	node bench/decoder.js '$(BENCH_ONLY)'
