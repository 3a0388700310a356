#!/usr/bin/env python3
"""Trains model.pir's weights on generated outlines, with NumPy alone.

It also turns each NAME.txt here into the input NAME.npy. Those drawings are not trained on.
"""

import struct
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Weights = dict[str, Array]
# A layer's output, and the function from its gradient to that of the layer's input.
Layer = tuple[Array, Callable[[Array], Array]]

HERE = Path(__file__).resolve().parent
SIZE, BATCH, STEPS = 16, 32, 1500
SHAPES = {"edges.w": (12, 1, 5, 5), "parts.w": (24, 12, 3, 3), "scores.w": (24, 4)}
SHAPES |= {"edges.b": (12, 1, 1), "parts.b": (24, 1, 1), "scores.b": (4,)}

# Each class's strokes, as paths of points in the complex plane, in the order of the outputs.
STROKES = [
    [np.exp(2j * np.pi * np.arange(17) / 16)],
    [np.array([-1 - 1j, 1 + 1j]), np.array([-1 + 1j, 1 - 1j])],
    [np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j, -1 - 1j])],
    [np.array([-1j, 1 + 1j, -1 + 1j, -1j])],
]


def draw(label: int, rng: np.random.Generator) -> Array:
    """One outline, at a random size, place and tilt."""
    along = np.linspace(0, 1, rng.integers(12, 24))
    points = np.concatenate([a + along * (b - a) for s in STROKES[label] for a, b in pairwise(s)])
    width, height = rng.uniform(3.5, 6.5) * rng.uniform(0.85, 1.15, 2)
    points = (points.real * width + 1j * points.imag * height) * np.exp(1j * rng.normal(0, 0.1))
    points += complex(*rng.uniform(6, 9, 2))
    rows, columns = np.rint([points.imag, points.real]).astype(int).clip(0, SIZE - 1)
    image = (rng.random((1, SIZE, SIZE)) < 0.005).astype(np.float32)
    image[0, rows, columns] = 1
    return image


def examples(count: int, rng: np.random.Generator) -> tuple[Array, NDArray[np.int64]]:
    labels = rng.integers(len(STROKES), size=count)
    return np.stack([draw(label, rng) for label in labels]), labels


def patches(x: Array, size: int) -> Array:
    padded = np.pad(x, [(0, 0), (0, 0), (size // 2,) * 2, (size // 2,) * 2])
    return sliding_window_view(padded, (size, size), axis=(2, 3))


def contract(formula: str, a: Array, b: Array) -> Array:
    return np.asarray(np.einsum(formula, a, b, optimize=True))


def convolve(x: Array, name: str, weights: Weights, grads: Weights) -> Layer:
    """A convolution that keeps the size, its bias, and relu."""
    w = weights[f"{name}.w"]
    seen = patches(x, w.shape[-1])
    y = np.maximum(contract("nchwij,ocij->nohw", seen, w) + weights[f"{name}.b"], 0)

    def backward(grad: Array) -> Array:
        grad = grad * (y > 0)
        grads[f"{name}.w"] = contract("nchwij,nohw->ocij", seen, grad)
        grads[f"{name}.b"] = grad.sum(axis=(0, 2, 3))[:, None, None]
        return contract("nohwij,ocij->nchw", patches(grad, w.shape[-1]), w[:, :, ::-1, ::-1])

    return y, backward


def max_pool(x: Array, size: int) -> Layer:
    count = x.shape[-1] // size
    windows = x.reshape(*x.shape[:2], count, size, count, size)
    y = windows.max(axis=(3, 5), keepdims=True)

    def backward(grad: Array) -> Array:
        best = (windows == y).astype(np.float32)
        share = best / best.sum(axis=(3, 5), keepdims=True)
        return np.asarray(share * grad.reshape(y.shape)).reshape(x.shape)

    return y.squeeze((3, 5)), backward


def classify(images: Array, weights: Weights, grads: Weights) -> Layer:
    """The probabilities. Its backward function takes the scores' gradient, and fills `grads`."""
    layers = [convolve(images, "edges", weights, grads)]
    layers.append(max_pool(layers[-1][0], 2))
    layers.append(convolve(layers[-1][0], "parts", weights, grads))
    layers.append(max_pool(layers[-1][0], SIZE // 2))
    parts = layers[-1][0].reshape(len(images), -1)
    scores = parts @ weights["scores.w"] + weights["scores.b"]
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))

    def backward(grad: Array) -> Array:
        grads["scores.w"], grads["scores.b"] = parts.T @ grad, grad.sum(axis=0)
        grad = grad @ weights["scores.w"].T
        for _, step in reversed(layers):
            grad = step(grad)
        return grad

    return odds / odds.sum(axis=1, keepdims=True), backward


def train(rng: np.random.Generator) -> Weights:
    """Minimizes the cross entropy, with momentum and a falling learning rate."""
    weights: Weights = {
        name: rng.normal(0, 0.15, shape).astype(np.float32) for name, shape in SHAPES.items()
    }
    velocity = {name: np.zeros_like(weight) for name, weight in weights.items()}
    for step in range(STEPS):
        images, labels = examples(BATCH, rng)
        grads: Weights = {}
        probabilities, backward = classify(images, weights, grads)
        backward((probabilities - np.eye(len(STROKES), dtype=np.float32)[labels]) / BATCH)
        for name, grad in grads.items():
            velocity[name] = 0.9 * velocity[name] + grad
            weights[name] -= 0.02 * (1 - step / STEPS) * velocity[name]
    return weights


def pdiparams(weights: Weights) -> bytes:
    """A record for each weight in order of name, with a TensorDesc of float32 and small dims."""
    records = []
    for _, weight in sorted(weights.items()):
        description = bytes([8, 5, *(byte for dim in weight.shape for byte in (16, dim))])
        header = struct.pack("<IQIi", 0, 0, 0, len(description))
        records.append(header + description + weight.astype("<f4").tobytes())
    return b"".join(records)


def main() -> None:
    rng = np.random.default_rng(0)
    weights = train(rng)
    (HERE / "model.pdiparams").write_bytes(pdiparams(weights))
    images, labels = examples(1000, rng)
    right = classify(images, weights, {})[0].argmax(axis=1) == labels
    print(f"{right.sum()} of {len(right)} new outlines are classified rightly")
    for drawing in sorted(HERE.glob("*.txt")):
        ink = [[mark == "#" for mark in line] for line in drawing.read_text().split()]
        np.save(drawing.with_suffix(".npy"), np.array([[ink]], np.float32))


if __name__ == "__main__":
    main()
