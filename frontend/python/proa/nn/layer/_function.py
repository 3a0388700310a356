"""The base of layers that only call a function, with the settings that they were made with."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from proa._C import Tensor
from proa.nn.layer._description import described
from proa.nn.layer.layers import BuiltinLayer


def alias(name: str) -> property:
    """A second name for an attribute."""
    return property(lambda self: getattr(self, name), lambda self, new: setattr(self, name, new))


def _constructor(settings: inspect.Signature) -> Callable[..., None]:
    def __init__(self: Any, /, *args: Any, **kwargs: Any) -> None:
        BuiltinLayer.__init__(self)
        try:
            bound = settings.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}: {error}") from None
        bound.apply_defaults()
        for name, value in bound.arguments.items():
            setattr(self, name, value)
        self._check()

    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    vars(__init__)["__signature__"] = inspect.Signature([own, *settings.parameters.values()])
    return __init__


class FunctionLayer(BuiltinLayer):
    """Its arguments are those of the function after the tensors, and become its attributes.

    Paddle's layer lacks those in `extra`, which are therefore keywords. If `private`, Paddle's
    attributes start with an underscore, and subclasses use them so: both spellings work. A class
    with no docstring gets the function's. `repr` shows the settings in `shown`, by default all but
    the extra ones, and any other that is not at its default.
    """

    _function: ClassVar[Callable[..., Any]]
    _inputs: ClassVar[tuple[str, ...]]
    _names: ClassVar[tuple[str, ...]]
    _shown: ClassVar[str]
    _usual: ClassVar[dict[str, Any]]

    def __init_subclass__(
        cls,
        of: Callable[..., Any] | None = None,
        inputs: int = 1,
        private: bool = False,
        extra: tuple[str, ...] = (),
        shown: str | None = None,
        **defaults: Any,
    ) -> None:
        if of is None:
            return
        taken = list(inspect.signature(of).parameters.values())
        cls._function = staticmethod(inspect.unwrap(of))
        if cls.__doc__ is None:
            cls.__doc__ = f"`{of.__name__}` as a layer.\n\n{inspect.getdoc(of) or ''}".rstrip()
        cls._inputs = tuple(each.name for each in taken[:inputs])
        cls._names = tuple(each.name for each in taken[inputs:] if each.name != "name")
        settings = [
            each.replace(
                default=defaults.get(each.name, each.default),
                kind=each.KEYWORD_ONLY if each.name in extra else each.kind,
            )
            for each in taken[inputs:]
            if each.name != "training"
        ]
        settings.sort(key=lambda each: each.kind)
        cls.__init__ = _constructor(inspect.Signature(settings))  # type: ignore[method-assign]
        plain = [each.name for each in settings if each.name not in (*extra, "name")]
        cls._shown = " ".join(plain) if shown is None else shown
        cls._usual = {each.name: each.default for each in settings}
        for name in cls._shown.split():
            del cls._usual[name]
        for each in settings if private else ():
            if each.name not in extra:
                setattr(cls, f"_{each.name}", alias(each.name))

    if TYPE_CHECKING:

        def __init__(self, *args: Any, **kwargs: Any) -> None: ...

    def _check(self) -> None:
        """Refuses, when the layer is made, the settings that Paddle refuses then."""

    def extra_repr(self) -> str:
        return described(self, self._shown, **self._usual)

    def forward(self, *inputs: Tensor, **named: Tensor) -> Any:
        if len(inputs) != len(self._inputs) or named:
            inputs = self._in_order(inputs, named)
        return type(self)._function(*inputs, **{name: getattr(self, name) for name in self._names})

    def _in_order(self, inputs: tuple[Tensor, ...], named: dict[str, Tensor]) -> tuple[Tensor, ...]:
        if self._inputs == ("x",) and named.keys() == {"input"}:
            named = {"x": named["input"]}
        rest = self._inputs[len(inputs) :]
        if len(inputs) > len(self._inputs) or named.keys() != set(rest):
            raise TypeError(f"{type(self).__name__} must be called on {', '.join(self._inputs)}")
        return (*inputs, *(named[name] for name in rest))
