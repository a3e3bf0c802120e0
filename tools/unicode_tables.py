"""Writes src/base/unicode-tables.h, by asking TensorFlow about every code point.

    python tools/unicode_tables.py && clang-format -i src/base/unicode-tables.h
"""

from itertools import groupby
from pathlib import Path

import numpy as np
import tensorflow as tf

CATEGORIES = "Cc Cf Co Cs Ll Lm Lo Lt Lu Mc Me Mn Nd Nl No Pc Pd Pe Pf Pi Po Ps Sc Sk Sm So Zl Zp Zs"
SCRIPTS = "Arabic Armenian Bengali Cyrillic Devanagari Georgian Greek Han Hangul Hebrew Hiragana Katakana Latin Tamil Thai"
CHARACTERS = [chr(code) for code in range(0x110000)]
TEXTS = tf.constant([character.encode(errors="surrogatepass") for character in CHARACTERS])
SCALARS = [code for code in range(1, 0x110000) if not 0xD800 <= code < 0xE000]


def array(kind, name, items):
    return f"static const {kind} {name}[] = {{{', '.join(map(str, items))}}};\n"


def runs(name, values):
    return array("uint32_t", name, [len(list(run)) << 5 | int(value) for value, run in groupby(values)])


def classes(name, names):
    values = np.zeros(len(CHARACTERS), int)
    for number, word in enumerate(names.split(), 1):
        values[tf.strings.regex_full_match(TEXTS, rf"\p{{{word}}}").numpy()] = number
    return f'static const char {name}_NAMES[] = "{names}";\n' + runs(f"{name}_RUNS", values)


def shifts(name, mapping):
    rows = []
    for code, target in sorted(mapping.items()):
        first, count, step, distance = rows[-1] if rows else (0, 0, 0, 0)
        step = code - first if count == 1 else step
        if distance == target - code and step <= 2 and code == first + count * step and count < 255:
            rows[-1] = (first, count + 1, step, distance)
        else:
            rows.append((code, 1, 1, target - code))
    return array("shift", name, ["{%d, %d, %d, %d}" % row for row in rows])


def changes(change):
    results = change(TEXTS, "utf-8").numpy()
    return {code: text for code in SCALARS if (text := results[code].decode()) != chr(code)}


def case_map(name, changed):
    longer = [[code, *map(ord, text)] for code, text in changed.items() if len(text) > 1]
    single = {code: ord(text) for code, text in changed.items() if len(text) == 1}
    rows = ["{%d, {%s}}" % (code, ", ".join(map(str, codes))) for code, *codes in longer]
    return shifts(f"{name}_SHIFTS", single) + array("expansion", f"{name}_EXPANSIONS", rows)


def folds(*maps):
    cased = {character for changed in maps for code, text in changed.items() for character in chr(code) + text}
    everything = "".join(sorted(cased))
    for character in everything:
        alike = tf.strings.regex_replace(everything, f"(?i)[^{character}]", "").numpy().decode()
        if alike[0] != character:
            yield ord(character), ord(alike[0])


def sigma_is_final_after(start):
    lowered = tf.strings.lower(tf.strings.join([start, TEXTS, "Σ"]), "utf-8").numpy()
    return np.array([text.endswith("ς".encode()) for text in lowered])


lower, upper = changes(tf.strings.lower), changes(tf.strings.upper)
is_cased = sigma_is_final_after("")
parts = [
    f"/* Written by tools/unicode_tables.py, with TensorFlow {tf.__version__}. unicode.c has the types. */\n#pragma once\n",
    classes("CATEGORY", CATEGORIES),
    classes("SCRIPT", SCRIPTS),
    runs("CASING_RUNS", np.where(is_cased, 1, 2 * sigma_is_final_after("A"))),
    case_map("LOWER", lower),
    case_map("UPPER", upper),
    shifts("FOLD_SHIFTS", dict(folds(lower, upper))),
]
(Path(__file__).parent.parent / "src/base/unicode-tables.h").write_text("\n".join(parts))
