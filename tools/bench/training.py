#!/usr/bin/env python3
"""Compares the time of a training step with Paddle's, in float32, eager and under to_static."""

from __future__ import annotations

import argparse
import importlib
import math
import os
import sys
from typing import Any

import numpy as np
from rounds import in_new_process, median_milliseconds, table


def mlp(nn: Any) -> Any:
    return nn.Sequential(
        nn.Linear(256, 512), nn.ReLU(), nn.Linear(512, 256), nn.ReLU(), nn.Linear(256, 10)
    )


def cnn(nn: Any) -> Any:
    layers = []
    for depth, width in ((3, 32), (32, 64), (64, 128)):
        layers += [
            nn.Conv2D(depth, width, 3, padding=1),
            nn.BatchNorm2D(width),
            nn.ReLU(),
            nn.MaxPool2D(2),
        ]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(128 * 4 * 4, 10))


def transformer(nn: Any) -> Any:
    layers = [nn.TransformerEncoderLayer(128, 4, 512, dropout=0) for _ in range(2)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(48 * 128, 10))


# With the shape of a batch.
NETWORKS = {mlp: [64, 256], cnn: [16, 3, 32, 32], transformer: [16, 48, 128]}
Results = dict[str, tuple[float, float]]  # By row: the milliseconds of a step, and the third loss.


def measure(engine: str, threads: int, onednn: bool, seconds: float) -> Results:
    os.environ.update(
        OMP_NUM_THREADS=str(threads), FLAGS_use_mkldnn=str(int(onednn)), GLOG_minloglevel="2"
    )
    paddle = importlib.import_module(engine)
    modes = (False,) if onednn else (False, True)  # With oneDNN, Paddle's to_static crashes.
    return {
        f"{network.__name__}, {'to_static' if static else 'eager'}": _train(
            paddle, network(paddle.nn), shape, static, seconds
        )
        for network, shape in NETWORKS.items()
        for static in modes
    }


def _train(
    paddle: Any, model: Any, shape: list[int], static: bool, seconds: float
) -> tuple[float, float]:
    random = np.random.default_rng(0)
    for weight in model.parameters():
        if weight.ndim > 1:  # The vectors start as constants.
            weight.set_value(random.normal(0, 0.03, weight.shape).astype("float32"))
    x = paddle.to_tensor(random.normal(size=shape).astype("float32"))
    labels = paddle.to_tensor(random.integers(10, size=shape[0]))
    optimizer = paddle.optimizer.Adam(1e-5, parameters=model.parameters())
    if static:
        model = paddle.jit.to_static(model, full_graph=True)

    def step() -> float:
        loss = paddle.nn.functional.cross_entropy(model(x), labels)
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        return float(loss)

    losses = [step() for _ in range(3)]
    return median_milliseconds(step, seconds), losses[-1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=2, help="each engine keeps its best")
    parser.add_argument("--seconds", type=float, default=1, help="to repeat each step for")
    args = parser.parse_args()
    if args.threads < 1 or args.rounds < 1:
        parser.error("--threads and --rounds must be at least 1")

    # Which of its settings is quickest for Paddle depends on the network.
    settings = [("proa", args.threads, False)]
    settings += [
        ("paddle", threads, onednn) for threads in {1, args.threads} for onednn in (False, True)
    ]
    best: dict[str, dict[str, float]] = {}
    losses: dict[str, float] = {}
    for engine, threads, onednn in args.rounds * settings:
        results = in_new_process(measure, engine, threads, onednn, args.seconds)
        for name, (milliseconds, loss) in results.items():
            if not math.isclose(loss, losses.setdefault(name, loss), rel_tol=5e-3):
                sys.exit(f"{name}: the loss is {losses[name]} on proa, but {loss} on {engine}")
            row = best.setdefault(name, {})
            row[engine] = min(row.get(engine, math.inf), milliseconds)
    print(table("A training step (median ms)", best, ["proa", "paddle"]))
    return 0


if __name__ == "__main__":
    sys.exit(main())
