# The first inputs of the fuzz target `source`: these imports, and one section. A section's first
# line gives an architecture, a saved model's JSON, or the layers that follow an input of (3, 4).
import collections, copy, dataclasses, functools, itertools, keras, math, operator
import numpy as np, tensorflow as tf
from keras import activations, backend as K, layers, ops

# ---- layers: [["Block", {"width": 4}]]
class Block(layers.Layer):
    def __init__(self, width, heads=2, **kwargs):
        super().__init__(**kwargs)
        self.attention = layers.MultiHeadAttention(heads, width // heads)
        self.parts = {"norm": layers.LayerNormalization(), "rest": [layers.Dense(width) for _ in range(2)]}

    def call(self, x, training=None, mask=None):
        y = self.parts["norm"](x + self.attention(x, x))
        for layer in self.parts["rest"]:
            y = layer(y)
        return y

# ---- layers: [["Masking", {}], ["demo>Scale", {"gain": 2.5}]]
@keras.saving.register_keras_serializable("demo")
class Scale(layers.Layer):
    def __init__(self, gain, **kwargs):
        super().__init__(**kwargs)
        self.gain = gain

    @classmethod
    def from_config(cls, config):
        return cls(config.pop("gain"), **config)

    def build(self, shape):
        self.w = self.add_weight(shape=(shape[-1],), initializer="ones", name="w")
        self.count = tf.Variable(0.0, trainable=False)

    def compute_mask(self, x, mask=None):
        return mask

    def call(self, x, mask=None):
        self.add_loss(ops.sum(x))
        if mask is not None:
            x *= ops.cast(mask, x.dtype)[..., None]
        return x * self.w * self.gain

# ---- layers: [["Tables", {}], ["Activation", {"activation": "bend"}]]
def bend(x):
    return x * tf.nn.sigmoid(1.7 * x)

class Tables(layers.Layer):
    def call(self, x):
        _, steps, width = x.shape
        angle = np.arange(steps)[:, np.newaxis] / np.power(100, np.linspace(0, 1, width))
        table = np.zeros((steps, width), dtype="float32")
        table[:, 0::2] = np.sin(angle[:, 0::2])
        table[1] += np.cumsum(np.array([[1, 2, 3, 4]]), axis=1).reshape(-1)
        table = np.where(table > 0.5, table, np.full((3, 4), np.mean(table))).transpose().T
        return x + table + len(table.tolist())

# ---- layers: [["Flow", {}]]
class Flow(layers.Layer):
    def call(self, x):
        x = tf.cond(tf.reduce_sum(x) > 0, lambda: x * 2, lambda: -x)
        i, x = tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y / 2), (0, x), maximum_iterations=4)
        x = tf.map_fn(lambda row: row[::-1], x)
        return tf.scan(lambda total, row: total + row, x)

# ---- layers: [["Steps", {}]]
class Steps(layers.Layer):
    def call(self, x):
        rows = tf.TensorArray(tf.float32, size=3)
        for t in range(x.shape[1]):
            rows = rows.write(t, x[:, t])
        y = tf.transpose(rows.stack(), [1, 0, 2])
        y = ops.fori_loop(0, 2, lambda i, v: v + 1.0, y)
        batch = tf.shape(y)[0]
        return tf.reshape(y, (batch, -1)) + tf.random.normal((batch, 12))

# ---- layers: [["Texts", {}]]
class Texts(layers.Layer):
    def call(self, x):
        name = f"{self.name!r:>8}_{3.25:.1f}_{7:03d}" + "%s=%5.2f" % ("a", 1) + "{} {k}".format(1, k=2)
        words = [word.strip("_").upper() for word in name.replace("=", " ").split(" ") if word]
        text = ",".join(sorted(words, key=len, reverse=True)) * 2
        assert text[1:-1:2] and "A" in text, "empty"
        return x * text.find("A") + int("12") + float("0.5")

# ---- layers: [["Containers", {}]]
def pairs(count):
    for i in range(count):
        yield i, 2 ** i
    yield from zip([5], (6,))

class Containers(layers.Layer):
    def call(self, x):
        table = {k: v for k, v in pairs(3)}
        first, *rest = [0] * 2 + list(table.values())
        rest.insert(1, sum(rest) % 5)
        rest[1:3] = [divmod(7, 2)[0] << 1]
        del rest[0]
        seen = {1, 2} | set(rest)
        groups = collections.defaultdict(list)
        for a, b in itertools.product(range(2), seen):
            groups[a].append(b)
        while (n := len(rest)) > 1:
            rest.pop()
        return x * functools.reduce(operator.add, copy.deepcopy(groups)[1], n) + math.sqrt(max(table))

# ---- layers: [["Objects", {}]]
@dataclasses.dataclass
class Settings:
    rate: float = 0.5
    sizes: list = dataclasses.field(default_factory=list)

    @property
    def double(self):
        return self.rate * 2

Point = collections.namedtuple("Point", "x y")

def twice(function):
    calls = 0
    @functools.wraps(function)
    def wrapper(self, *args, **kwargs):
        nonlocal calls
        calls += 1
        return function(self, function(self, *args, **kwargs))
    return wrapper

class Objects(layers.Dense):
    def __init__(self, **kwargs):
        super().__init__(4, **kwargs)

    @twice
    def call(self, x):
        try:
            if not isinstance(x, (list, tuple)):
                raise ValueError("one", getattr(self, "units", 0))
        except (KeyError, ValueError) as error:
            point = Point(len(str(error)), y=Settings().double)
        finally:
            with tf.name_scope("end"):
                x = super().call(x)
        return x * point.y if 0 < point[0] <= 99 else x

# ---- architecture: build(4)
class Cell(layers.Layer):
    def __init__(self, units):
        super().__init__()
        self.state_size = units
        self.dense = layers.Dense(units, activation=lambda x: ops.tanh(x))

    def call(self, x, states):
        y = self.dense(x) + states[0]
        return y, [y]

def build(units):
    x = keras.Input((None, 2))
    y = layers.RNN(Cell(units), return_sequences=True)(x)
    y = layers.Lambda(lambda t: t[:, -1] * units)(y)
    return keras.Model(x, {"y": layers.concatenate([y, y + 1])})

# ---- architecture: model
model = keras.Sequential([keras.Input((4, 4, 1)), layers.Conv2D(2, 3, padding="same")])
for size in (3, 2):
    model.add(layers.TimeDistributed(layers.Dense(size)))
model.compile("adam")
model = keras.Model(model.inputs, model.get_layer(index=1).output)

# ---- model: {"class_name": "Net", "config": {"depth": 2}, "build_config": {"input_shape": [2, 5]}}
class Net(keras.Model):
    def __init__(self, depth):
        super().__init__()
        self.stack = keras.Sequential([layers.Dense(3, "relu") for _ in range(depth)])
        self.drop = layers.Dropout(0.5)

    def call(self, x, training=False):
        left, right = tf.nest.map_structure(self.stack, (x, x[:, ::-1]))
        return self.drop(ops.einsum("bi,bj->bij", left, right), training=training)
