"""`proa quantize`, from Python. See docs/precision.md."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from proa._C import inference

_Arrays = dict[str, NDArray[Any]]
_BAR_WIDTH = 30


@dataclass(frozen=True)
class LayerReport:
    """A convolution or a matmul that was worth trying."""

    name: str
    weights: list[int]
    #: Its share of the multiply-adds of all these layers.
    work: float
    #: The model's error, if no other layer is quantized.
    error: float
    quantized: bool


@dataclass(frozen=True)
class QuantizeReport:
    """What `quantize` did."""

    layers: list[LayerReport]
    error: float
    #: Outputs, or else inputs of the first op that makes a choice, such as NMS.
    measured_at: list[str]
    #: The file that was written.
    program: Path

    def __str__(self) -> str:
        chosen = [layer for layer in self.layers if layer.quantized]
        return (
            f"{self.program}: {len(chosen)} of {len(self.layers)} layers in int8, with"
            f" {sum(layer.work for layer in chosen):.2%} of their multiply-adds,"
            f" and an error of {self.error:.2%}"
        )


def _show_bar(stage: str, done: int, total: int) -> None:
    """A terminal sees it grow, and a log gets a line for each stage."""
    is_terminal = sys.stderr.isatty()
    if is_terminal or done == total:
        bar = "#" * (_BAR_WIDTH * done // total)
        line = f"{stage:17} [{bar:{_BAR_WIDTH}}] {done}/{total}"
        start = "\r" if is_terminal else ""
        print(start + line, end="\n" if done == total else "", file=sys.stderr, flush=True)


def _arrays_of(sample: Mapping[str, ArrayLike] | ArrayLike) -> _Arrays:
    named = sample if isinstance(sample, Mapping) else {"": sample}
    # A copy, since a generator may fill one buffer again and again.
    return {name: np.array(value) for name, value in named.items()}


def _read(file: Path) -> _Arrays:
    try:
        with file.open("rb") as stream:
            return _arrays_of(np.load(stream))
    except Exception as error:
        raise ValueError(f"{file}: {error}") from error


def _files_in(folder: Path) -> list[Path]:
    files = [
        file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in (".npy", ".npz") and not file.name.startswith(".")
    ]
    if not files:
        raise ValueError(f"there are no samples: {folder} has no .npy or .npz file")
    return files


def quantize(
    model: str | os.PathLike[str],
    samples: str | os.PathLike[str] | Iterable[Mapping[str, ArrayLike] | ArrayLike],
    output_dir: str | os.PathLike[str],
    *,
    max_error: float = inference.DEFAULT_MAX_ERROR,
    threads: int | None = None,
    progress: Callable[[str, int, int], object] | None = _show_bar,
) -> QuantizeReport:
    """Writes an int8 form of a saved model into `output_dir`, which Paddle loads too.

    `samples` are real inputs: a folder of .npy or .npz files, or arrays, or dicts of arrays by
    input name. Layers stay in float32 until the outputs on them are off by no more than the share
    `max_error`. `progress(stage, done, total)` is told of each step, and by default draws a bar.
    """
    read: Callable[[int], _Arrays]
    if isinstance(samples, str | os.PathLike):
        files = _files_in(Path(samples))
        names, read = [str(file) for file in files], lambda index: _read(files[index])
    else:
        held = [_arrays_of(sample) for sample in samples]
        names, read = [f"sample {index}" for index in range(len(held))], held.__getitem__
    layers, error, measured_at, program = inference.quantize(
        Path(model),
        names,
        read,
        Path(output_dir),
        max_error,
        threads,
        progress or (lambda *_: None),
    )
    return QuantizeReport([LayerReport(*layer) for layer in layers], error, measured_at, program)
