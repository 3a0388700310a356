"""cond, while_loop, case and switch_case. In eager mode they are plain Python."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from proa._C import Tensor, TracedValueError, is_tracing
from proa.framework.mode import conversion
from proa.static._regions import as_condition, graph, join, repeat
from proa.static._structure import leaves

_Branch: TypeAlias = Callable[[], Any]


def _prepared(function: Callable[..., Any] | None, what: str) -> Callable[..., Any]:
    if function is None:
        return lambda: None
    if not callable(function):
        raise TypeError(f"{what} must be callable, not a {type(function).__name__}")
    return conversion.apply(function) if conversion.apply else function


def cond(
    pred: Tensor | bool,
    true_fn: _Branch | None = None,
    false_fn: _Branch | None = None,
    name: str | None = None,
    return_names: Sequence[str] | None = None,
) -> Any:
    """Only the chosen branch runs. Both must give the same structure and dtypes."""
    then, otherwise = _prepared(true_fn, "cond: true_fn"), _prepared(false_fn, "cond: false_fn")
    if not (isinstance(pred, Tensor) and is_tracing()):
        return then() if pred else otherwise()
    condition = as_condition(pred)
    regions = graph().branch(), graph().branch()
    with regions[0], conversion.maybe_run():
        first = then()
    with regions[1], conversion.maybe_run():
        second = otherwise()
    key = "cond: the result"
    try:
        return join(condition, regions, {key: (first, second)})[key]
    except TracedValueError as error:
        raise ValueError(str(error)) from None


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Sequence[Any],
    is_test: bool = False,
    name: str | None = None,
) -> list[Any]:
    """Repeats `loop_vars = body(*loop_vars)` while `cond(*loop_vars)`. Dims may change."""
    if not isinstance(loop_vars, (list, tuple)):
        raise TypeError(f"while_loop: loop_vars must be a list, not a {type(loop_vars).__name__}")
    if not loop_vars:
        raise ValueError("while_loop: loop_vars is empty")
    test, advance = _prepared(cond, "while_loop: cond"), _prepared(body, "while_loop: body")

    def following(values: list[Any]) -> list[Any]:
        results = advance(*values)
        results = list(results) if isinstance(results, (list, tuple)) else [results]
        if len(results) != len(values):
            raise ValueError(
                f"while_loop: body takes {len(values)} values but gives {len(results)}"
            )
        return results

    values = list(loop_vars)
    again = test(*values)
    if is_tracing() and not isinstance(again, Tensor) and not conversion.apply:
        raise TypeError(f"while_loop: cond must give a tensor, not a {type(again).__name__}")
    while not (isinstance(again, Tensor) and is_tracing()):
        if not again:
            return values
        values = following(values)
        again = test(*values)

    def step(state: dict[str, Any]) -> tuple[Any, dict[str, tuple[Any, Any]]]:
        with conversion.maybe_run():
            results = following(list(state.values()))
            goes_on = test(*results)
        return goes_on, dict(zip(state, zip(values, results, strict=True), strict=True))

    initial = {f"while_loop: loop_vars[{i}]": value for i, value in enumerate(values)}
    if not any(isinstance(leaf, (Tensor, int, float)) for leaf in leaves(values)):
        raise TypeError("while_loop: loop_vars holds no tensor")
    return list(repeat(as_condition(again), initial, step).values())


def setitem(x: Tensor, index: Any, value: Any) -> Tensor:
    """A copy of x after `x[index] = value`."""
    copy: Tensor = x.clone()
    copy[index] = value
    return copy


def case(
    pred_fn_pairs: Sequence[tuple[Tensor, _Branch]],
    default: _Branch | None = None,
    name: str | None = None,
) -> Any:
    """The first branch whose condition holds; else `default`, or else the last branch."""
    pairs = list(pred_fn_pairs)
    if default is None:
        if not pairs:
            raise ValueError("case: there is no branch")
        default = pairs.pop()[1]
    rest = _prepared(default, "case: default")
    for pred, function in reversed(pairs):
        rest = functools.partial(cond, pred, function, rest)
    return rest()


def switch_case(
    branch_index: Tensor,
    branch_fns: Mapping[int, _Branch] | Sequence[tuple[int, _Branch]] | Sequence[_Branch],
    default: _Branch | None = None,
    name: str | None = None,
) -> Any:
    """The branch of that number; else `default`, or else the branch with the greatest number."""
    entries: list[Any] = list(branch_fns.items() if isinstance(branch_fns, Mapping) else branch_fns)
    numbered = dict(enumerate(entries)) if all(map(callable, entries)) else dict(entries)
    if len(numbered) != len(entries):
        raise ValueError("switch_case: two branches have the same number")
    return case([(branch_index == key, numbered[key]) for key in sorted(numbered)], default)
