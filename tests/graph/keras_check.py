"""Usage: KERAS_MAJOR=3 python keras_check.py FOLDER. Loads what keras-export.js wrote, in real Keras."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "fixtures" / "generate"))
from kit import MAJOR, keras, np, run, tf


def decode(stored):
    if isinstance(stored, list):
        return [decode(item) for item in stored]
    if not isinstance(stored.get("dtype"), str):
        return {key: decode(item) for key, item in stored.items()}
    if stored["dtype"] == "string":
        return np.array([text.encode() for text in stored["data"]], object).reshape(stored["shape"])
    values = np.array(stored["data"], "uint8" if stored["dtype"] == "bool" else stored["dtype"])
    return values.astype(stored["dtype"]).reshape(stored["shape"])


def compare(model: keras.Model, inputs, outputs, source: str) -> None:
    got, ours = (tf.nest.flatten(each) for each in (run(model, decode(inputs), False), decode(outputs)))
    for theirs, want in zip(got, ours, strict=True):
        assert (theirs.shape, theirs.dtype.kind) == (want.shape, want.dtype.kind), f"{source}: {theirs.dtype}{theirs.shape}"
        if want.dtype.kind == "O":
            np.testing.assert_equal(theirs, want, source)
        else:
            allowed = 1e-4 * np.abs(want.astype(float)).max(initial=0) + 1e-7
            np.testing.assert_allclose(theirs, want, 0, allowed, err_msg=source)


def check_refused(file: Path) -> None:
    try:
        keras.models.load_model(str(file))
    except Exception as error:
        assert "OnlyKerasmReadsThisFile" in str(error), error
    else:
        raise AssertionError("Keras opened the int8 file")


def check(path: Path) -> None:
    record = json.loads(path.read_text())
    if "model" in record:
        model = keras.models.model_from_json(json.dumps(record["model"]))
        model.set_weights(decode(record["weights"]))
        compare(model, record["inputs"], record["outputs"]["float32"], "toJSON")
    for precision, outputs in record["outputs"].items():
        file = path.with_suffix(f".{precision}.keras")
        if precision == "int8":
            check_refused(file)
        else:
            compare(keras.models.load_model(str(file)), record["inputs"], outputs, precision)


paths, failures = sorted(Path(sys.argv[1]).glob(f"*.k{MAJOR}.json")), 0
for path in paths:
    try:
        check(path)
    except Exception as error:
        failures += 1
        text = " ".join(str(error).split())
        print("FAILED", path.stem, type(error).__name__, text[:100], "...", text[100:][-300:], flush=True)
print(f"Keras {MAJOR}: {len(paths) - failures} of {len(paths)} predict the same")
sys.exit(bool(failures or not paths))
