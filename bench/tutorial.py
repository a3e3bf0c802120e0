"""The usual transformer text classifier, once with classes of its own and once with built-in layers alone."""

import keras
from keras import layers, ops

WORDS, STEPS, WIDTH, HEADS = 20000, 200, 32, 2


class TokensAndPositions(layers.Layer):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.tokens = layers.Embedding(WORDS, WIDTH)
        self.positions = layers.Embedding(STEPS, WIDTH)

    def call(self, x):
        return self.tokens(x) + self.positions(ops.arange(ops.shape(x)[-1]))


class Block(layers.Layer):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.attention = layers.MultiHeadAttention(HEADS, WIDTH)
        self.first_norm = layers.LayerNormalization()
        self.feed_forward = keras.Sequential([layers.Dense(WIDTH, activation="relu"), layers.Dense(WIDTH)])
        self.second_norm = layers.LayerNormalization()
        self.dropout = layers.Dropout(0.1)

    def call(self, x, training=False):
        x = self.first_norm(x + self.dropout(self.attention(x, x), training=training))
        return self.second_norm(x + self.dropout(self.feed_forward(x), training=training))


def built_in_block(x):
    x = layers.LayerNormalization()(layers.add([x, layers.MultiHeadAttention(HEADS, WIDTH)(x, x)]))
    hidden = layers.Dense(WIDTH, activation="relu")(x)
    return layers.LayerNormalization()(layers.add([x, layers.Dense(WIDTH)(hidden)]))


def alone(block):
    x = keras.Input((STEPS, WIDTH))
    return keras.Model(x, block(x))


def classifier(embedding, block):
    x = keras.Input((STEPS,), dtype="int32")
    y = layers.GlobalAveragePooling1D()(block(embedding(x)))
    return keras.Model(x, layers.Dense(2, activation="softmax")(layers.Dense(20, activation="relu")(y)))


if __name__ == "__main__":
    import sys

    for name, model in {
        "traced_block": alone(Block()),
        "built_in_block": alone(built_in_block),
        "traced_classifier": classifier(TokensAndPositions(), Block()),
        "built_in_classifier": classifier(layers.Embedding(WORDS, WIDTH), built_in_block),
    }.items():
        model.save(f"{sys.argv[1]}/{name}.keras")
