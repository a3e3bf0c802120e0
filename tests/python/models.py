"""Models with code of their own, as a user's script has them.

tests/fixtures/generate/source.py saves each function that ends in `_model` with real Keras 2 and 3, and
models.test.js loads what it saved together with this file.
"""

import math
import re
import string
from functools import partial

import numpy as np
import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import layers

IS_KERAS_3 = hasattr(keras, "ops")


def through(*chain, shape=(4, 3), dtype="float32"):
    x = y = keras.Input(shape, dtype=dtype)
    for layer in chain:
        y = layer(y)
    return keras.Model(x, y)


# ---- Branches and loops on data ----


class Branching(layers.Layer):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.small, self.large = layers.Dense(3), layers.Dense(3, activation="tanh")

    def build(self, shape):
        self.small.build(shape)
        self.large.build(shape)

    def call(self, x):
        doubled = x * 2

        def otherwise():
            return tf.cond(x[0, 0, 1] > 0, lambda: self.small(doubled), lambda: -x), doubled

        first, second = tf.cond(x[0, 0, 0] > 0, lambda: (self.large(x), x), otherwise)
        return first + second


class Halving(layers.Layer):
    def call(self, x):
        def step(turns, y):
            return turns + 1, y / 2 + 0.01 * x

        turns, y = tf.while_loop(lambda _, y: tf.reduce_max(tf.abs(y)) > 0.3, step, [tf.constant(0), x])
        (capped,) = tf.while_loop(lambda z: True, lambda z: (z + 1,), (x,), maximum_iterations=3)
        return y + tf.cast(turns, "float32") + capped


class Scanning(layers.Layer):
    def build(self, shape):
        self.decay = self.add_weight(name="decay", shape=(shape[-1],))

    def call(self, x):
        steps = tf.transpose(x, (1, 0, 2))
        smooth = tf.scan(lambda state, step: state * self.decay + step, steps, tf.zeros_like(steps[0]))
        backward = tf.scan(lambda total, step: tf.maximum(total, step), steps, reverse=True)
        folded = tf.foldl(lambda total, step: total * 0.5 + step, steps)
        centred = tf.map_fn(lambda sample: sample - tf.reduce_mean(sample), x)
        return tf.transpose(smooth + backward + folded, (1, 0, 2)) + centred


class Collecting(layers.Layer):
    def call(self, x):
        count = x.shape[1]
        rows = tf.TensorArray("float32", size=count)
        for i in range(count):
            rows = rows.write(i, x[:, i] * (i + 1))
        _, more = tf.while_loop(
            lambda i, _: i < count,
            lambda i, made: (i + 1, made.write(i, tf.sin(x[:, i]))),
            (tf.constant(0), tf.TensorArray("float32", size=count)),
        )
        return tf.transpose(rows.stack() + more.stack(), (1, 0, 2))


class LoopingOps(layers.Layer):
    def call(self, x):
        ops = keras.ops
        total = ops.fori_loop(0, 3, lambda i, sums: sums + x[:, i], ops.zeros_like(x[:, 0]))
        last, sums = ops.scan(lambda s, step: (s + step, s * step), total, ops.transpose(x, (1, 0, 2)))
        flipped = ops.cond(ops.sum(x) > 0, lambda: last, lambda: -last)
        return ops.vectorized_map(lambda row: row * ops.max(row), flipped) + ops.mean(sums, axis=0)


def branches_model():
    return through(Branching())


def loops_model():
    return through(Halving(), Scanning(), Collecting())


def scans_of_any_length_model():
    return through(Scanning(), shape=(None, 3))


def keras_ops_loops_model():
    return through(LoopingOps()) if IS_KERAS_3 else None


class EdgeAttention(layers.Layer):
    """Normalizes each edge's score among the edges of its node, as graph attention networks do."""

    def call(self, x):
        edges = tf.reshape(x, [-1, 3])
        nodes = tf.sort(tf.cast(tf.abs(edges[:, 0]) * 2, "int32"))
        scores = tf.exp(edges[:, 1])
        totals = tf.math.unsorted_segment_sum(scores, nodes, num_segments=tf.reduce_max(nodes) + 1)
        shares = scores / tf.repeat(totals, tf.math.bincount(nodes))
        return tf.reshape(shares + tf.cast(tf.unique(nodes).idx, "float32"), [-1, 40])

    def compute_output_shape(self, shape):
        return shape[:2]


def edges_model():
    return through(EdgeAttention(), shape=(40, 3))


# ---- Cells, activations and Lambdas ----


@keras.utils.register_keras_serializable("tests")
class LeakyCell(layers.Layer):
    def __init__(self, units, **kwargs):
        super().__init__(**kwargs)
        self.units, self.state_size = units, [units, units]
        self.gate = layers.Dense(units, activation="sigmoid")

    def build(self, shape):
        self.gate.build(shape)
        self.kernel = self.add_weight(name="kernel", shape=(shape[-1] + self.units, self.units))

    def call(self, x, states):
        fast, slow = states
        fast = tf.tanh(tf.concat([x, fast], -1) @ self.kernel)
        slow += self.gate(x) * (fast - slow)
        return slow, [fast, slow]

    def get_config(self):
        return {**super().get_config(), "units": self.units}


@keras.utils.register_keras_serializable("tests")
def snake(x):
    return x + tf.square(tf.sin(x))


SHIFT = 0.25


def shifted(x, by):
    return x + by if by > 0 else x


def cell_model():
    recurrent = layers.Bidirectional(layers.RNN(LeakyCell(4), return_sequences=True))
    return through(layers.Embedding(10, 3, mask_zero=True), recurrent, shape=(None,), dtype="int32")


def functions_model():
    uses_globals = lambda x: shifted(x, SHIFT) * math.sqrt(2)
    uses_globals.__code__ = uses_globals.__code__.replace(co_filename="models.py")
    return through(layers.Dense(3, activation=snake), layers.Lambda(uses_globals, output_shape=(4, 3)))


# ---- Inheritance, tables and masks ----


class DoubledDense(layers.Dense):
    def call(self, x):
        return super().call(x) * 2 + self.bias[: self.units]


class Positions(layers.Layer):
    def __init__(self, tokens, width, **kwargs):
        super().__init__(**kwargs)
        self.tokens, self.width = tokens, width
        self.embedding = layers.Embedding(tokens, width, mask_zero=True)
        angles = np.arange(16)[:, None] / 100 ** (np.arange(width // 2)[None] / width)
        self.table = tf.cast(np.concatenate([np.sin(angles), np.cos(angles)], -1), tf.float32)

    def compute_mask(self, *args, **kwargs):
        return self.embedding.compute_mask(*args, **kwargs)

    def call(self, x):
        return self.embedding(x) + self.table[tf.newaxis, : tf.shape(x)[1]]

    def get_config(self):
        return {**super().get_config(), "sizes": [self.tokens, self.width]}

    @classmethod
    def from_config(cls, config):
        return cls(*config.pop("sizes"), **config)


class Block(layers.Layer):
    def __init__(self, width, **kwargs):
        super().__init__(**kwargs)
        self.width, self.supports_masking = width, True
        self.attention = layers.MultiHeadAttention(2, width)
        dense = partial(layers.Dense, width)
        self.feed_forward = keras.Sequential([dense(activation="relu"), dense()])
        self.norms = {f"after_{part}": layers.LayerNormalization() for part in ("attention", "dense")}

    def call(self, x, mask=None):
        x = self.norms["after_attention"](x + self.attention(x, x, attention_mask=mask[:, None]))
        return self.norms["after_dense"](x + self.feed_forward(x))

    def get_config(self):
        return {**super().get_config(), "width": self.width}


def inherited_model():
    return through(DoubledDense(2, activation="relu"))


def transformer_model():
    chain = Positions(10, 4), Block(4), layers.GlobalAveragePooling1D()
    return through(*chain, shape=(None,), dtype="int32")


# ---- Subclassed models ----


class Residual(keras.Model):
    def __init__(self, depth, **kwargs):
        super().__init__(**kwargs)
        self.depth = depth
        self.stem = layers.Conv1D(4, 3, padding="same", name="stem")
        self.blocks = [layers.Dense(4, activation="tanh", name=f"block_{i}") for i in range(depth)]
        self.norm = layers.BatchNormalization(name="norm")
        self.head = layers.Dense(2, name="head")

    def call(self, x, training=False):
        x = self.stem(x)
        for block in self.blocks:
            x += block(x)
        x = self.norm(x, training=training)
        return {"scores": self.head(tf.reduce_mean(x, 1)), "features": x}

    def get_config(self):
        return {"depth": self.depth}


class Adversaries(keras.Model):
    """Has no `call`, so only its parts can run."""

    def __init__(self, critic, generator):
        super().__init__()
        self.critic, self.generator = critic, generator


class Generating(Adversaries):
    def call(self, noise):
        return self.generator(noise)


def make_adversaries(kind=Adversaries):
    return kind(through(layers.Dense(1), shape=(2,)), through(layers.Dense(2), shape=(3,)))


def subclassed_model():
    return Residual(2)


@keras.utils.register_keras_serializable()
def tidy(texts):
    texts = tf.strings.regex_replace(tf.strings.lower(texts, encoding="utf-8"), "<br />", " ")
    texts = tf.strings.regex_replace(texts, "[%s]" % re.escape(string.punctuation.replace("[", "") + "¿"), "")
    texts = tf.where(texts == "", "good", texts)
    return tf.strings.join(["[start]", tf.strings.strip(texts) + " end"], separator=" ")


def standardize_model():
    words = ["[start", "[start]", "end", "qué", "été", "its", "good"]
    texts = keras.Input((1,), dtype="string")
    return keras.Model(texts, layers.TextVectorization(standardize=tidy, vocabulary=words)(texts))
