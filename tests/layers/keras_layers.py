"""Lists the classes of the installed keras.layers that docs/layers.md does not name, and exits 1 if there is one.

Usage: KERAS_MAJOR=2|3 python tests/layers/keras_layers.py
"""

import inspect
import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "tests/fixtures/generate"))
from kit import L, keras

documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/layers.md").read_text()))
experimental = getattr(L, "experimental", None)
modules = [module for module in (L, experimental, getattr(experimental, "preprocessing", None)) if module]
classes = {item.__name__ for module in modules for _, item in inspect.getmembers(module, inspect.isclass) if issubclass(item, L.Layer)}
missing = sorted(classes - documented)
print(f"{keras.__name__} {keras.__version__}: {len(classes)} classes, {len(missing)} neither supported nor documented", *missing, sep="\n  ")
sys.exit(bool(missing))
