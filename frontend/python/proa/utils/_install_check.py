"""Checks that what is installed works, and is the release that a program needs."""

import re

import numpy as np

from proa import version
from proa._C import Untraced
from proa.autograd import enable_grad, grad
from proa.device import get_device
from proa.tensor.creation import to_tensor


def run_check() -> None:
    """Runs a small product and its gradient on the current device, and compares with NumPy."""
    left = np.linspace(-1, 1, 12, dtype="float32").reshape(3, 4)
    with Untraced(), enable_grad():
        x = to_tensor(left, stop_gradient=False)
        product = x @ to_tensor(left.T)
        (gradient,) = grad([product], [x])
        results = (product.numpy(), left @ left.T), (gradient.numpy(), np.ones((3, 3)) @ left)
    if not all(np.allclose(got, expected, atol=1e-5) for got, expected in results):
        raise RuntimeError(f"proa gives wrong answers on {get_device()}")
    print(f"proa works on {get_device()}.")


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
