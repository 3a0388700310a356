"""Checks that what is installed works, and is the release that a program needs."""

import re

import numpy as np

import proa
from proa import version


def run_check() -> None:
    """Runs a small product and its gradient on the current device, and compares with NumPy."""
    left = np.linspace(-1, 1, 12, dtype="float32").reshape(3, 4)
    was_static = not proa.in_dynamic_mode()
    proa.disable_static()
    try:
        with proa.enable_grad():
            x = proa.to_tensor(left, stop_gradient=False)
            product = proa.matmul(x, proa.to_tensor(left.T))
            (gradient,) = proa.grad([product], [x])
    finally:
        if was_static:
            proa.enable_static()
    for got, expected in ((product, left @ left.T), (gradient, np.ones((3, 3)) @ left)):
        if not np.allclose(got.numpy(), expected, atol=1e-5):
            raise RuntimeError(f"proa gives wrong answers on {proa.get_device()}")
    print(f"proa works on {proa.get_device()}.")


def _numbers(text: str) -> list[int]:
    if not isinstance(text, str):
        raise TypeError(f"a version is a string such as '2.6.1', but got {text!r}")
    if not re.fullmatch(r"\d+(\.\d+){0,3}", text):
        raise ValueError(f"a version is up to four numbers, such as '2.6.1', but got {text!r}")
    return [*map(int, text.split(".")), 0, 0, 0][:4]


def require_version(min_version: str, max_version: str | None = None) -> None:
    """Raises unless the release of Paddle that proa follows is in this range, ends included."""
    followed = _numbers(version.full_version)
    least = _numbers(min_version)
    most = followed if max_version is None else _numbers(max_version)
    if not least <= followed <= most:
        wanted = "or later" if max_version is None else f"to {max_version}"
        raise RuntimeError(
            f"this needs Paddle {min_version} {wanted}, but proa follows {version.full_version}"
        )
