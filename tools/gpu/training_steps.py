"""Trains a small network on a device, eagerly and through to_static, against the CPU."""

import sys

import numpy as np

import proa
from proa import nn
from proa.framework.random import seed


def losses(device: str, compiled: bool) -> list[float]:
    proa.device.set_device(device)
    seed(1)
    net = nn.Sequential(
        nn.Conv2D(3, 16, 3, padding=1),
        nn.BatchNorm2D(16),
        nn.ReLU(),
        nn.MaxPool2D(2),
        nn.Flatten(2),
        nn.TransformerEncoderLayer(64, 4, 128, dropout=0, activation="gelu"),
        nn.Flatten(),
        nn.Linear(1024, 10),
    )
    forward = proa.jit.to_static(net, full_graph=True) if compiled else net
    optimizer = proa.optimizer.Momentum(0.01, parameters=net.parameters())
    x, labels, found = proa.randn([32, 3, 16, 16]), proa.arange(32) % 10, []
    for _ in range(5):
        loss = nn.functional.cross_entropy(forward(x), labels)
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        found.append(float(loss))
    return found


if __name__ == "__main__":
    wanted = losses("cpu", compiled=False)
    for compiled in (False, True):
        found = losses(sys.argv[1], compiled)
        print("to_static" if compiled else "eager", *(f"{loss:.4f}" for loss in found))
        np.testing.assert_allclose(found, wanted, rtol=1e-3)
        assert found[-1] < found[0]
