"""What Python means. CPython passes these too: `python language.py`, with NumPy installed."""

import copy
import enum
import functools
import itertools
import math
import operator
from collections import OrderedDict, defaultdict, namedtuple
from dataclasses import asdict, dataclass, field, replace
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np


def same(found, wanted):
    if found == wanted:
        return
    raise AssertionError(f"{found!r} is not {wanted!r}")


def close(found, wanted):
    same(abs(found - wanted) <= 1e-13 * abs(wanted), True)


def test_numbers():
    same([7 // 2, -7 // 2, 7 % -3, 2**10, 2**-1, 1 << 4, -9 >> 1, 6 & 3, 6 | 3, 6 ^ 3, ~5], [3, -4, -2, 1024, 0.5, 16, -5, 2, 7, 5, -6])
    same([round(2.5), round(3.5), round(0.256, 2), int(-3.9), int("12"), float("1e-3"), abs(-4)], [2, 4, 0.26, -3, 12, 0.001, 4])
    same([divmod(-7, 2), math.ceil(0.2), math.floor(-0.2), math.prod([2, 3]), (8).bit_length()], [(-4, 1), 1, -1, 6, 4])
    same([isinstance(4 / 2, float), isinstance(4 // 2, int), isinstance(True, int), isinstance(1, (str, list))], [True, True, True, False])
    same([1 < 2 < 3, 1 < 3 < 2, 0 or "a", 1 and [], not (), True & False], [True, False, "a", [], True, False])
    close(math.log(8, 2) + math.sqrt(2) ** 2, 5)


def test_strings():
    same(f"{3:03d}|{'a':>3}|{1.5}|{2.0}|{0.125:.2f}|{'b'!r}|{(1,)}|{[1, None]}|{-4:04}", "003|  a|1.5|2.0|0.12|'b'|(1,)|[1, None]|-004")
    same("%s_%02d_%.1f%%" % ("a", 7, 0.25), "a_07_0.2%")
    same("{}-{name}-{{}}".format(1, name="n") + "{1}{0}".format("a", "b"), "1-n-{}ba")
    same([" a b ".split(), "a,,b".split(","), "a.b.c".split(".", 1), "_a_".strip("_")], [["a", "b"], ["a", "", "b"], ["a", "b.c"], "a"])
    same(["Ab".upper(), "-".join("xyz"), "aXa".replace("a", "bb"), "hello"[1:-1], "ab" * 2, "b" in "abc"], ["AB", "x-y-z", "bbXbb", "ell", "abab", True])


def test_lists():
    a = [0, 1, 2, 3, 4, 5]
    same([a[-1], a[::-2], a[4:1:-1], a[10:], a[-99:2]], [5, [5, 3, 1], [4, 3, 2], [], [0, 1]])
    alias = a
    a += [6]
    a[1:3] = ["x"]
    del a[::3]
    a.insert(-1, 9)
    same(alias, ["x", 3, 5, 9, 6])
    same([a.pop(0), a.index(9), a.count(3), a + [1], [0] * 2], ["x", 2, 1, [3, 5, 9, 6, 1], [0, 0]])
    a.sort(key=lambda v: -v)
    first, *middle, (last,) = *a, [7]
    same([first, middle, last], [9, [6, 5, 3], 7])
    same([list(range(5, 0, -2)), len(range(0, 10, 3)), list(zip("ab", [1, 2, 3]))], [[5, 3, 1], 4, [("a", 1), ("b", 2)]])
    same([max([], default=1), min("b", "a"), max(a, key=lambda v: v % 5), sorted([(1, "b"), (1, "a")])], [1, "a", 9, [(1, "a"), (1, "b")]])


def test_dicts_and_sets():
    squares = {n: n * n for n in range(40) if n % 2}
    del squares[3]
    same([squares[39], squares.get(3), len(squares), 5.0 in squares], [1521, None, 19, True])
    merged = {**OrderedDict(b=1, a=2), (1, 2): 3} | dict([("b", 4)])
    same(list(merged.items()), [("b", 4), ("a", 2), ((1, 2), 3)])
    same([merged.pop("z", 0), merged.setdefault("z", 5), merged[1, 2]], [0, 5, 3])
    groups = defaultdict(list)
    groups["a"].append(1)
    same(groups, {"a": [1]})
    same([{1, 2} | {3}, {1, 2} - {1}, {1, 2} & {2, 3}, sorted(set("abca"))], [{3, 2, 1}, {2}, {2}, ["a", "b", "c"]])


COUNT = 0


def test_functions():
    def options(a, b=2, *rest, c, d=4, **more):
        return a, b, rest, c, d, more

    same(options(1, c=3), (1, 2, (), 3, 4, {}))
    same(options(*[1, 5, 6], **{"c": 0, "e": 7}), (1, 5, (6,), 0, 4, {"e": 7}))
    same(functools.partial(options, 0, c=1)(9, c=2), (0, 9, (), 2, 4, {}))

    def counter():
        total = 0

        def add(n):
            nonlocal total
            global COUNT
            COUNT += 1
            total += n
            return total

        return add

    add = counter()
    same([add(1), add(2), counter()(5), COUNT], [1, 3, 5, 3])

    def doubled(function):
        @functools.wraps(function)
        def wrapper(*args):
            return 2 * function(*args)

        return wrapper

    @doubled
    def factorial(n):
        return 1 if n < 2 else n * factorial(n - 1)

    same(factorial(3), 48)
    same([f() for f in [lambda i=i: i for i in range(3)]], [0, 1, 2])
    same(functools.reduce(operator.mul, (2, 3, 4)), 24)


def test_loops():
    def evens(limit):
        for n in range(limit):
            if n % 2:
                continue
            yield n
        yield from (limit,)

    same([list(evens(5)), next(n for n in evens(9) if n > 2)], [[0, 2, 4, 5], 4])
    n = 0
    while (n := n + 1) < 9:
        if n == 4:
            break
    else:
        n = None
    for _ in ():
        pass
    else:
        n += 1
    same(n, 5)
    same([(a, b) for a in range(3) for b in range(a)], [(1, 0), (2, 0), (2, 1)])
    same(list(itertools.chain([1], itertools.product("a", (0, 1)))), [1, ("a", 0), ("a", 1)])


class Mine(ValueError):
    pass


def test_exceptions():
    seen = []
    for action in (lambda: {}["k"], lambda: [][0], lambda: 1 / 0, lambda: None.x, lambda: int("x"), lambda: same(1)):
        try:
            action()
        except LookupError:
            seen.append("lookup")
        except (ZeroDivisionError, AttributeError) as error:
            seen.append(type(error).__name__)
        except Exception:
            seen.append("other")
    same(seen, ["lookup", "lookup", "ZeroDivisionError", "AttributeError", "other", "other"])

    def guarded():
        try:
            try:
                raise Mine("why")
            finally:
                seen.clear()
        except ValueError as error:
            return str(error)

    same([guarded(), seen], ["why", []])


class Base:
    made = 0

    def __init__(self):
        Base.made += 1
        self.__secret = 1

    def order(self):
        return ["base"]

    @property
    def size(self):
        return self.__secret

    @size.setter
    def size(self, value):
        self.__secret = value * 2

    @classmethod
    def named(cls):
        return cls.__name__


class Left(Base):
    def order(self):
        return ["left"] + super().order()


class Right(Base):
    def order(self):
        return ["right", *super(Right, self).order()]


class Both(Left, Right):
    def __len__(self):
        return 2

    def __getitem__(self, at):
        return [10, 20][at]

    def __add__(self, other):
        return other + 1

    def __call__(self, x):
        return -x


def test_classes():
    both = Both()
    both.size = 4
    same([both.order(), both.size, both.named(), Base.made], [["left", "right", "base"], 8, "Both", 1])
    same([list(both), both + 1, both(3), hasattr(both, "__secret"), getattr(both, "x", 0)], [[10, 20], 2, -3, False, 0])
    same([issubclass(Both, Right), isinstance(Left(), Right), callable(both), type(both) is Both], [True, False, True, True])


@dataclass
class Settings:
    width: int
    depths: list = field(default_factory=lambda: [1])
    kind: str = "a"


class Pair(NamedTuple):
    low: int
    high: int = 9


class Mode(enum.Enum):
    FAST = enum.auto()
    SLOW = enum.auto()


def test_records():
    settings = Settings(3)
    deep = copy.deepcopy(settings)
    settings.depths.append(2)
    same([asdict(replace(settings, kind="b")), deep.depths], [{"width": 3, "depths": [1, 2], "kind": "b"}, [1]])
    low, high = Pair(1)
    same([low, high, namedtuple("P", "x, y")(1, y=2).y, SimpleNamespace(a=1).a], [1, 9, 2, 1])
    same([Mode(2) is Mode.SLOW, Mode["FAST"].value, [mode.name for mode in Mode]], [True, 1, ["FAST", "SLOW"]])


def test_array_views():
    a = np.arange(12).reshape(3, 4)
    column = a[:, 1]
    column *= 10
    a[::2, ::-3] = [[-1, -2]]
    a[1][2] = 7.9
    same(a.tolist(), [[-2, 10, 2, -1], [4, 50, 7, 7], [-2, 90, 10, -1]])
    a[a < 0] = 0
    same([a[[2, 0], [1, 2]].tolist(), a[:, [3]].shape, a[None, ..., 0].shape, a[a[:, 0] > 0].tolist()], [[90, 2], (3, 1), (1, 3), [[4, 50, 7, 7]]])
    flat = np.zeros(4)
    flat.reshape(2, 2)[1] = 1
    flat.reshape(2, 2).T[0, 0] = 2
    same(flat.tolist(), [2, 0, 1, 1])


def test_array_functions():
    a = np.array([[1, 2], [3, 4]])
    same([a.sum(), a.sum(0).tolist(), a.mean(axis=1, keepdims=True).tolist(), np.cumsum(a).tolist()], [10, [4, 6], [[1.5], [3.5]], [1, 3, 6, 10]])
    same([(a / 2).dtype == np.float64, (a.astype("float32") * 0.5).dtype == np.float32, (-a // 3).tolist()], [True, True, [[-1, -1], [-1, -2]]])
    same([np.concatenate([a, a.T], 1).tolist(), np.tril(a).tolist(), (a @ a).tolist()], [[[1, 2, 1, 3], [3, 4, 2, 4]], [[1, 0], [3, 4]], [[7, 10], [15, 22]]])
    same([np.where(a > 2, a, 0.5).tolist(), np.linspace(0, 1, 4, endpoint=False).tolist(), np.eye(2).tolist()], [[[0.5, 0.5], [3, 4]], [0, 0.25, 0.5, 0.75], [[1, 0], [0, 1]]])
    same([np.outer([1, 2], [3, 4]).tolist(), np.clip(a, 2, 3).tolist(), np.pad([1], 1).tolist()], [[[3, 4], [6, 8]], [[2, 2], [3, 3]], [0, 1, 0]])


def test_arrays_keep_doubles():
    angles = np.arange(5000)[:, None] / np.power(10000, np.arange(0, 4, 2) / 4)
    close(np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(5000, -1)[4999, 2], math.sin(49.99))
    close(np.outer([4999], [1 / 3])[0, 0], 4999 / 3)
    same(np.float32(0.1) == 0.1 + 1e-3, False)


if __name__ == "__main__":
    for name, test in list(globals().items()):
        if name.startswith("test_"):
            test()
