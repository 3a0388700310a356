"""What to_static tells of its work, through the logger `proa.jit`."""

import logging
from dataclasses import dataclass


@dataclass
class _Channel:
    is_on: bool = False
    also_to_stdout: bool = False

    def set(self, level: int | None, also_to_stdout: bool) -> None:
        if level is not None and not isinstance(level, int):
            raise TypeError(f"the level must be an integer, not {level!r}")
        self.is_on, self.also_to_stdout = (level or 0) > 0, also_to_stdout

    def tell(self, message: str) -> None:
        if self.is_on:
            # As a warning, since that shows without any set-up of logging.
            logging.getLogger("proa.jit").warning("%s", message)
            if self.also_to_stdout:
                print(message)


traces, code = _Channel(), _Channel()


def set_verbosity(level: int = 0, also_to_stdout: bool = False) -> None:
    """With a level above 0, each new trace is logged with its arguments."""
    traces.set(level, also_to_stdout)


def set_code_level(level: int = 100, also_to_stdout: bool = False) -> None:
    """With a level above 0, each function's new source is logged when it is converted."""
    code.set(level, also_to_stdout)
