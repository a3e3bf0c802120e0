"""The benchmark's models, in whichever Keras KERAS_MAJOR names."""

import json
import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[2] / "tests" / "fixtures" / "generate"))

import kit
import numpy as np
from kit import L, keras


def mlp(*widths: int) -> Any:
    return keras.Sequential([keras.Input(widths[:1])] + [L.Dense(width, "relu") for width in widths[1:-1]] + [L.Dense(widths[-1])])


def convnet() -> Any:
    return keras.Sequential([
        keras.Input((28, 28, 1)), L.Conv2D(32, 3, activation="relu"), L.MaxPooling2D(), L.Conv2D(64, 3, activation="relu"),
        L.MaxPooling2D(), L.Flatten(), L.Dense(10)])


def unet() -> Any:
    def twice(x: Any, filters: int) -> Any:
        return L.Conv2D(filters, 3, padding="same", activation="relu")(L.Conv2D(filters, 3, padding="same", activation="relu")(x))

    x = image = keras.Input((128, 128, 3))
    skips = []
    for filters in (16, 32, 64):
        skips.append(twice(x, filters))
        x = L.MaxPooling2D()(skips[-1])
    x = twice(x, 128)
    for skip in reversed(skips):
        x = twice(L.Concatenate()([L.UpSampling2D()(x), skip]), skip.shape[-1])
    return keras.Model(image, L.Conv2D(1, 1)(x))


def bilstm() -> Any:
    return keras.Sequential([
        keras.Input((200,), dtype="int32"), L.Embedding(20000, 128), L.Bidirectional(L.LSTM(64, return_sequences=True)),
        L.Bidirectional(L.LSTM(64)), L.Dense(4)])


def transformer() -> Any:
    ids = keras.Input((128,), dtype="int32")
    x = L.Embedding(8000, 256)(ids)
    for _ in range(4):
        x = L.LayerNormalization()(L.Add()([x, L.MultiHeadAttention(4, 64)(x, x)]))
        x = L.LayerNormalization()(L.Add()([x, L.Dense(256)(L.Dense(1024, "gelu")(x))]))
    return keras.Model(ids, L.Dense(4)(L.GlobalAveragePooling1D()(x)))


def gru() -> Any:
    return keras.Sequential([keras.Input((100, 40)), L.GRU(128, return_sequences=True), L.GRU(128), L.Dense(12)])


def conv1d() -> Any:
    blocks = [[L.Conv1D(filters, size, padding="same", activation="relu"), L.MaxPooling1D(2)] for filters, size in ((32, 9), (64, 5), (128, 5), (128, 3))]
    return keras.Sequential([keras.Input((4000, 1)), *sum(blocks, []), L.GlobalAveragePooling1D(), L.Dense(8)])


def application(name: str) -> Any:
    return lambda: getattr(keras.applications, name)(weights=None, classifier_activation=None)


# Each has a builder, a batch size, and the range of its inputs.
MODELS = {
    "tiny_mlp": (lambda: mlp(42, 20, 10, 4), 1, -1, 1),
    "mlp_batch64": (lambda: mlp(784, 512, 512, 10), 64, 0, 1),
    "convnet": (convnet, 1, 0, 1),
    "mobilenet_v2": (application("MobileNetV2"), 1, -1, 1),
    "efficientnet_b0": (application("EfficientNetB0"), 1, 0, 255),
    "resnet50": (application("ResNet50"), 1, -1, 1),
    "unet": (unet, 1, 0, 1),
    "bilstm": (bilstm, 1, 0, 20000),
    "transformer": (transformer, 1, 0, 8000),
    "xception": (application("Xception"), 1, -1, 1),
    "densenet121": (application("DenseNet121"), 1, -1, 1),
    "convnext_tiny": (application("ConvNeXtTiny"), 1, 0, 255),
    "gru": (gru, 1, -1, 1),
    "conv1d": (conv1d, 1, -1, 1),
    "mobilenet_v2_batch8": (application("MobileNetV2"), 8, -1, 1),
}


def settle(model: Any, samples: np.ndarray, rng: np.random.Generator) -> None:
    """Random weights, with batch statistics measured so that the signal reaches the output."""
    kit.randomise(model, rng)
    for layer in model.layers:
        if isinstance(layer, L.DepthwiseConv2D):  # each output sums one channel, not all of them
            layer.weights[0].assign(layer.weights[0] * layer.weights[0].shape[2] ** 0.5)
    norms = [layer for layer in model.layers if isinstance(layer, L.BatchNormalization)]
    for layer in norms:
        layer.momentum = 0.0
    model(samples, training=True)
    for layer in norms:
        layer.moving_variance.assign(layer.moving_variance * 1.1 + 0.02)


def save(name: str, folder: Path) -> tuple[Any, np.ndarray]:
    """Writes model.keras, an input and Keras's output for it. Returns the model and the input."""
    build, batch, low, high = MODELS[name]
    keras.backend.clear_session()
    folder.mkdir(parents=True, exist_ok=True)
    model, rng = build(), np.random.default_rng(0)
    dtype = getattr(model.inputs[0].dtype, "name", model.inputs[0].dtype)
    samples = rng.uniform(low, high, (4 + batch, *model.input_shape[1:])).astype(dtype)
    settle(model, samples[:4], rng)
    sample = samples[4:]
    model.save(str(folder / "model.keras"))
    (folder / "input.bin").write_bytes(sample.tobytes())
    (folder / "output.bin").write_bytes(kit.run(model, sample).tobytes())
    (folder / "sample.json").write_text(json.dumps({"shape": sample.shape, "dtype": dtype}))
    return model, sample
