"""What is measured: a saved model, and its inputs."""

from __future__ import annotations

import dataclasses
import subprocess
import sys
from pathlib import Path

import numpy as np
from networks import NETWORKS, Builder, Network, bound, typical

Shape = list[int | range]
Feed = dict[str, np.ndarray]

_GENERATED = {network.__name__: network for network in NETWORKS}
GENERATED = list(_GENERATED)


@dataclasses.dataclass(frozen=True)
class Workload:
    name: str
    program: Path  # A .json or a .pdmodel, with its .pdiparams beside it.
    onnx: Path  # It exists once `convert` has succeeded.
    inputs: dict[str, Shape | Path]  # The shape of one to generate, or its .npy file.

    @property
    def parameters(self) -> Path:
        return self.program.with_suffix(".pdiparams")

    @property
    def varies(self) -> bool:
        return any(isinstance(size, range) for shape in self._shapes().values() for size in shape)

    def _shapes(self) -> dict[str, Shape]:
        return {name: shape for name, shape in self.inputs.items() if not isinstance(shape, Path)}

    def _feed(self, shapes: dict[str, list[int]], seed: int) -> Feed:
        random = np.random.default_rng(seed)
        return {
            name: np.load(source)
            if isinstance(source, Path)
            else 2 * random.random(shapes[name], np.float32) - 1
            for name, source in self.inputs.items()
        }

    def typical_feed(self) -> Feed:
        return self._feed({name: typical(shape) for name, shape in self._shapes().items()}, seed=0)

    def varied_feed(self, seed: int) -> Feed:
        """Ranges that are equal, at the same axis of several inputs, get the same size."""

        def pick(axis: int, size: int | range) -> int:
            if isinstance(size, int):
                return size
            return size[np.random.default_rng([seed, axis]).integers(len(size))]

        shapes = {
            name: [pick(axis, size) for axis, size in enumerate(shape)]
            for name, shape in self._shapes().items()
        }
        return self._feed(shapes, seed)

    def convert(self) -> None:
        """Writes the ONNX form. In a process of its own, since a failure there ends the process."""
        if not self.onnx.exists():
            code = "import sys, paddle2onnx; paddle2onnx.export(*sys.argv[1:], opset_version=17)"
            command = [
                sys.executable,
                "-c",
                code,
                *map(str, (self.program, self.parameters, self.onnx)),
            ]
            subprocess.run(command, capture_output=True, check=False)


def parse_shape(text: str) -> Shape:
    """Such as 1x3x48x64:576:8, where a size is a number or FIRST:LAST:STEP."""
    shape: Shape = []
    for size in text.split("x"):
        parts = size.split(":")
        if len(parts) not in (1, 3) or not all(part.isdecimal() and int(part) for part in parts):
            raise ValueError(f"in the shape {text}, {size!r} is not a size or FIRST:LAST:STEP")
        first, *rest = map(int, parts)
        if rest and rest[0] < first:
            raise ValueError(f"in the shape {text}, the range {size} is empty")
        shape.append(range(first, rest[0] + 1, rest[1]) if rest else first)
    return shape


def _parse_input(text: str) -> Shape | Path:
    if not text.endswith(".npy"):
        return parse_shape(text)
    if not Path(text).is_file():
        raise ValueError(f"there is no file {text}")
    return Path(text)


def _generate(network: Network, folder: Path) -> Workload:
    import proa  # Not at the top: a peer's process must not pay for it.

    shape: Shape = [1, *NETWORKS[network]]
    forward = bound(network, Builder(proa, proa.to_tensor))
    forward(proa.zeros(typical(shape)))  # This makes the weights.
    spec = proa.static.InputSpec([n if isinstance(n, int) else None for n in shape], name="x")
    proa.jit.save(forward, str(folder / "model"), [spec])
    return Workload(network.__name__, folder / "model.json", folder / "model.onnx", {"x": shape})


def make_workload(argument: str, folder: Path) -> Workload:
    """From a generated network's name, or FILE,INPUT=SHAPE|NPY,... It may write to `folder`."""
    if argument in _GENERATED:
        return _generate(_GENERATED[argument], folder)
    file, *inputs = argument.split(",")
    program = Path(file)
    if program.suffix not in (".json", ".pdmodel") or not program.is_file():
        raise ValueError(
            f"{file} is not a .json or .pdmodel file, nor one of {', '.join(GENERATED)}"
        )
    if not inputs or not all("=" in each for each in inputs):
        raise ValueError(f"give the shape of each input, as in {file},x=1x3x224x224")
    sources = {
        name: _parse_input(text) for name, _, text in (each.rpartition("=") for each in inputs)
    }
    own = program.with_suffix(".onnx")
    name = program.resolve().parent.name if program.stem in ("inference", "model") else program.stem
    return Workload(name, program, own if own.exists() else folder / "model.onnx", sources)
