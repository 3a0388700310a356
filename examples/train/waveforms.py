"""Noisy waveforms, a network that tells their kinds apart, and its training loop."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import proa as paddle
from proa import nn
from proa.io import DataLoader, Dataset

KINDS = ["sine", "square", "sawtooth", "triangle"]
LENGTH = 128


class Waveforms(Dataset[tuple[NDArray[Any], int]]):
    """Each has its own pitch, phase, loudness and noise. Its label is an index into KINDS."""

    def __init__(self, count: int, seed: int) -> None:
        random = np.random.default_rng(seed)
        cycles = random.uniform(2, 6, (count, 1))
        phase = (cycles * np.arange(LENGTH) / LENGTH + random.random((count, 1))) % 1
        sine, ramp = np.sin(2 * np.pi * phase), 2 * phase - 1
        kinds = np.stack([sine, np.sign(sine), ramp, 2 * np.abs(ramp) - 1])
        self.labels = random.integers(len(KINDS), size=count)
        clean = kinds[self.labels, np.arange(count)] * random.uniform(0.5, 1.5, (count, 1))
        self.signals = random.normal(clean, 0.1).astype(np.float32)[:, None]

    def __getitem__(self, idx: int) -> tuple[NDArray[Any], int]:
        return self.signals[idx], int(self.labels[idx])

    def __len__(self) -> int:
        return len(self.labels)


def network() -> nn.Layer:
    """From signals, [batch, 1, LENGTH], to logits."""
    stages = [
        nn.Sequential(
            nn.Conv1D(inputs, outputs, 7, stride=2, padding=3, bias_attr=False),
            nn.BatchNorm1D(outputs),
            nn.ReLU(),
        )
        for inputs, outputs in ((1, 16), (16, 32), (32, 32))
    ]
    return nn.Sequential(*stages, nn.AdaptiveAvgPool1D(1), nn.Flatten(), nn.Linear(32, len(KINDS)))


def train(net: nn.Layer, batches: DataLoader, epochs: int) -> Iterator[float]:
    """Takes a step for each loss that it yields."""
    schedule = paddle.optimizer.lr.OneCycleLR(0.01, total_steps=epochs * len(batches))
    optimizer = paddle.optimizer.AdamW(schedule, parameters=net.parameters())
    net.train()
    for _ in range(epochs):
        for signals, labels in batches:
            loss = nn.functional.cross_entropy(net(signals), labels)
            loss.backward()
            optimizer.step()
            optimizer.clear_grad()
            schedule.step()
            yield float(loss)


def accuracy(net: nn.Layer, data: Waveforms) -> float:
    metric = paddle.metric.Accuracy()
    net.eval()
    with paddle.no_grad():
        for signals, labels in DataLoader(data, batch_size=256):
            metric.update(metric.compute(net(signals), labels))
    return float(metric.accumulate())


def export(net: nn.Layer, folder: Path) -> None:
    signals = paddle.static.InputSpec([None, 1, LENGTH], "float32", "signals")
    paddle.jit.save(net, folder / "model", [signals])
