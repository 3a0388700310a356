"""Prints paddle_names.txt. Run it with Paddle installed: `python docs/paddle_names.py`."""

import importlib
import textwrap

# The modules that proa means to have whole, and then those of which it has a part.
MODULES = """
    paddle nn nn.functional nn.utils nn.initializer optimizer optimizer.lr autograd io metric linalg
    distribution jit static amp callbacks profiler fft signal regularizer vision vision.transforms
    vision.models vision.datasets vision.ops static.nn device device.cuda inference utils version
    distributed distributed.fleet incubate incubate.autograd incubate.nn incubate.nn.functional
    nn.quant compat special text geometric audio hub quantization sparse
"""


def main() -> None:
    paddle = importlib.import_module("paddle")
    print(f"# The public names of Paddle {paddle.__version__}, written by paddle_names.py.")
    names = {"Tensor": [name for name in dir(paddle.Tensor) if not name.startswith("_")]}
    for name in MODULES.split():
        module = paddle if name == "paddle" else importlib.import_module(f"paddle.{name}")
        names[name] = sorted(set(module.__all__))
    for name in ("paddle", "Tensor", *MODULES.split()[1:]):
        print(textwrap.fill(f"{name}: {' '.join(names[name])}", 100, subsequent_indent="  "))


if __name__ == "__main__":
    main()
