"""Usage: python to_tflite.py MODELS. Needs TensorFlow 2.13: the converter in conda-forge's 2.19 crashes."""

import json
import sys
from pathlib import Path

import tensorflow as tf
from keras.src.applications.convnext import LayerScale

for saved in sorted(Path(sys.argv[1]).glob("*/model.h5")):
    sample = json.loads(saved.with_name("sample.json").read_text())
    model = tf.keras.models.load_model(saved, {"LayerScale": LayerScale}, compile=False)
    call = tf.function(lambda x: model(x, training=False)).get_concrete_function(tf.TensorSpec(sample["shape"], sample["dtype"]))
    try:
        saved.with_suffix(".tflite").write_bytes(tf.lite.TFLiteConverter.from_concrete_functions([call], model).convert())
    except Exception as error:
        print("LiteRT cannot take", saved.parent.name, str(error)[:100])
    saved.unlink()
