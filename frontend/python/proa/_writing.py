"""Writes files whole or not at all, and arrays without a copy of them."""

from __future__ import annotations

import contextlib
import os
import pathlib
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from proa import _C

Path = str | os.PathLike[str]

_CHUNK_BYTES = 1 << 18


def chunks(array: NDArray[Any]) -> Iterator[bytes]:
    """The bytes of the elements in row-major order, a few at a time."""
    if array.nbytes == 0:
        return
    size = max(_CHUNK_BYTES // array.itemsize, 1)
    parts: Any = np.nditer(array, ["external_loop", "buffered"], order="C", buffersize=size)
    for part in parts:
        yield part.tobytes()


def _draft(path: Path) -> _C.files.Draft:
    folder, name = os.path.split(path)
    if not name:
        raise ValueError(f"a path must end in a file's name, but is {path!r}")
    os.makedirs(folder or ".", exist_ok=True)
    # Python does the waiting for a pipe's reader, so that signals and forks go on meanwhile.
    with open(path, "wb") if pathlib.Path(path).is_fifo() else contextlib.nullcontext():
        return _C.files.Draft.open(path)


@contextlib.contextmanager
def writing_all(paths: Sequence[Path]) -> Iterator[list[IO[bytes]]]:
    """The old files stay whole until all the new ones are. Makes their folders."""
    with contextlib.ExitStack() as discarding:
        drafts = []
        for path in paths:
            drafts.append(_draft(path))
            discarding.callback(drafts[-1].discard)
        with contextlib.ExitStack() as files:
            yield [files.enter_context(open(x.fileno(), "wb", closefd=False)) for x in drafts]
        for draft in drafts:
            draft.finish()
        for draft in drafts:
            draft.commit()


@contextlib.contextmanager
def writing(path: Path | IO[bytes]) -> Iterator[IO[bytes]]:
    """As `writing_all`, for one file. A stream is used as it is."""
    if isinstance(path, (str, os.PathLike)):
        with writing_all([path]) as (file,):
            yield file
    else:
        yield path
