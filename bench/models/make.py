"""Usage: python make.py OUT [REGEX]. Writes each benchmark model in the format that each engine wants."""

import json
import os
import re
import sys
from pathlib import Path
from typing import Any

os.environ["KERAS_MAJOR"] = "2"  # the peers' formats are all reachable from Keras 2

import numpy as np
from recipes import MODELS, save
from to_onnx import to_onnx


def write_tfjs(model: Any, folder: Path) -> None:
    specs = [{"name": re.sub(r"/(lstm|gru)_cell[_\d]*|:0$", "", w.name), "shape": list(w.shape), "dtype": "float32"} for w in model.weights]
    manifest = [{"paths": ["weights.bin"], "weights": specs}]
    (folder / "weights.bin").write_bytes(b"".join(np.asarray(w, "float32").tobytes() for w in model.weights))
    (folder / "model.json").write_text(json.dumps({"format": "layers-model", "modelTopology": json.loads(model.to_json()), "weightsManifest": manifest}))


for name in MODELS:
    if re.search(sys.argv[2] if len(sys.argv) > 2 else "", name):
        folder = Path(sys.argv[1]) / name
        model, sample = save(name, folder)
        model.save(str(folder / "model.h5"))  # for to_tflite.py
        write_tfjs(model, folder)
        try:
            (folder / "model.onnx").write_bytes(to_onnx(model, list(sample.shape), sample.dtype.name))
        except NotImplementedError as layer:
            print("to_onnx.py has no", layer)
        print("wrote", name, flush=True)
