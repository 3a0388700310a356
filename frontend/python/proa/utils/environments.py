"""Environment variables that have a type and a default."""

import os
from typing import Generic, TypeVar

_T = TypeVar("_T")


def strtobool(val: str) -> bool:
    """What such as "yes", "off" or "1" means."""
    if val.lower() in ("y", "yes", "t", "true", "on", "1"):
        return True
    if val.lower() in ("n", "no", "f", "false", "off", "0"):
        return False
    raise ValueError(f"{val!r} is neither true nor false")


class EnvironmentVariable(Generic[_T]):
    """Read afresh by each `get`. A subclass says how its text is parsed."""

    def __init__(self, name: str, default: _T) -> None:
        self.name, self.default = name, default

    def get(self) -> _T:
        return self._parse(os.environ[self.name]) if self.name in os.environ else self.default

    def set(self, value: _T) -> None:
        if type(value) is not type(self.default):
            raise TypeError(f"{self.name} takes a {type(self.default).__name__}, not {value!r}")
        os.environ[self.name] = str(value).lower() if isinstance(value, bool) else str(value)

    def delete(self) -> None:
        del os.environ[self.name]

    def _parse(self, text: str) -> _T:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"Env({self.name}={self.get()!r})"


class StringEnvironmentVariable(EnvironmentVariable[str]):
    def _parse(self, text: str) -> str:
        return text


class BooleanEnvironmentVariable(EnvironmentVariable[bool]):
    def _parse(self, text: str) -> bool:
        return strtobool(text)

    def __bool__(self) -> bool:
        raise ValueError(f"call get() for the value of {self.name}")


class IntegerEnvironmentVariable(EnvironmentVariable[int]):
    def _parse(self, text: str) -> int:
        return int(text)


class EnvironmentVariableGuard(Generic[_T]):
    """Sets a variable at once, and on exit puts back what there was."""

    def __init__(self, variable: EnvironmentVariable[_T], value: _T) -> None:
        self._name, self._before = variable.name, os.environ.get(variable.name)
        variable.set(value)

    def __enter__(self) -> "EnvironmentVariableGuard[_T]":
        return self

    def __exit__(self, *error: object) -> None:
        if self._before is None:
            os.environ.pop(self._name, None)
        else:
            os.environ[self._name] = self._before
