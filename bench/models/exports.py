"""Usage: KERAS_MAJOR=3 python exports.py OUT. Writes some benchmark models both saved and exported."""

import contextlib
import io
import sys
from pathlib import Path

from recipes import kit, save
from tensorflow.python.saved_model import fingerprinting_utils

fingerprinting_utils.write_fingerprint = lambda folder: None  # nothing reads it, and it crashes conda-forge's 2.19

for name in ("mobilenet_v2", "transformer", "bilstm"):
    folder = Path(sys.argv[1]) / f"{name}.k{kit.MAJOR}"
    model, _ = save(name, folder)
    with contextlib.redirect_stdout(io.StringIO()):
        model.export(str(folder / "export"))
    print("wrote", folder.name, flush=True)
