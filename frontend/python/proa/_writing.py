"""Writes a file whole or not at all."""

import contextlib
import os
import uuid
from collections.abc import Iterator
from typing import IO


@contextlib.contextmanager
def writing(path: str | os.PathLike[str] | IO[bytes]) -> Iterator[IO[bytes]]:
    """An old file stays whole until the new one is."""
    if not isinstance(path, (str, os.PathLike)):
        yield path
        return
    if not os.path.basename(path):
        raise ValueError(f"a path must end in a file's name, but is {path!r}")
    target = os.path.realpath(path)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    draft = os.path.join(os.path.dirname(target), f".proa-{uuid.uuid4().hex}")
    try:
        with open(draft, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(draft)
