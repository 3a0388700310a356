"""What saving needs. A failure of the system's is an OSError with its errno."""

import os
from typing import Any

from numpy.typing import NDArray

from proa._C.eager import Tensor

class Draft:
    """The next contents of a file, which no reader sees until `commit`. See write_file.h."""

    @staticmethod
    def open(path: str | os.PathLike[str]) -> Draft: ...
    def fileno(self) -> int: ...
    def finish(self) -> None:
        """Ends the writing, and does all that can fail for lack of space."""

    def commit(self) -> None: ...
    def discard(self) -> None:
        """Does nothing after `commit`."""

def elements(x: Tensor) -> NDArray[Any]:
    """As `x.numpy()`, but on the tensor's own memory if it is contiguous. Only to be read, and
    soon."""
