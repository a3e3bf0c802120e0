# Real Keras loads what save(), toJSON() and getWeights() give for loaded, built and cut models, and
# must predict the same, or refuse int8. KERAS_PYTHON must import both keras and tf_keras.
KERAS_CHECK_CASES ?= $(addprefix tests/fixtures/cases/,graph sequences saving)

.PHONY: check-keras
check-keras: | js/dist/index.js
	node tests/graph/keras-export.js build/keras-check $(KERAS_CHECK_CASES)
	KERAS_MAJOR=3 $(KERAS_PYTHON) -B tests/graph/keras_check.py build/keras-check
	KERAS_MAJOR=2 $(KERAS_PYTHON) -B tests/graph/keras_check.py build/keras-check
