# A Python that imports both keras and tf_keras.
KERAS_PYTHON ?= python3

.PHONY: layers-doc check-layers
layers-doc: | js/dist/index.js
	node tests/layers/catalog.js

check-layers:
	KERAS_MAJOR=3 $(KERAS_PYTHON) -B tests/layers/keras_layers.py
	KERAS_MAJOR=2 $(KERAS_PYTHON) -B tests/layers/keras_layers.py
