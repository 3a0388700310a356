"""cond, while_loop, case and switch_case. In eager mode they are plain Python."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from proa._C import Tensor, TracedValueError, dtype, is_tracing, ops
from proa.framework.grad_mode import no_grad
from proa.framework.mode import conversion
from proa.static._regions import as_condition, describe, graph, join, repeat
from proa.static._structure import leaves, map_leaves, same_leaf
from proa.static._variables import building
from proa.tensor.array import live_arrays

_Branch: TypeAlias = Callable[[], Any]


def _prepared(function: Callable[..., Any] | None, what: str) -> Callable[..., Any]:
    if function is None:
        return lambda: None
    if not callable(function):
        raise TypeError(f"{what} must be callable, not a {type(function).__name__}")
    return conversion.apply(function) if conversion.apply else function


class _Arrays:
    """The tensor arrays that a branch or a loop may write, as more of its variables."""

    def __init__(self) -> None:
        self._arrays = {f"tensor array {i}": array for i, array in enumerate(live_arrays())}
        self.before = self.read()

    def read(self) -> dict[str, Any]:
        return {key: array.members for key, array in self._arrays.items()}

    def write(self, values: dict[str, Any]) -> None:
        for key, array in self._arrays.items():
            array.members = values.get(key, self.before[key])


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
    arrays, key, ends = _Arrays(), "cond: the result", []
    for region, function in zip(regions, (then, otherwise), strict=True):
        with region, conversion.maybe_run():
            ends.append({key: function(), **arrays.read()})
        arrays.write({})
    try:
        outcomes = {name: (ends[0][name], ends[1][name]) for name in ends[0]}
        arrays.write(joined := join(condition, regions, outcomes, lambda name: name != key))
        return joined[key]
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
    is_checked = isinstance(again, Tensor) and is_tracing() and not conversion.apply
    if is_checked and (again.dtype != dtype.bool or set(again.shape) - {1, -1}):
        raise TypeError(f"while_loop: cond must give one bool, not {describe(again)}")
    while not (isinstance(again, Tensor) and is_tracing()):
        if not again:
            return values
        values = following(values)
        again = test(*values)

    initial = {f"while_loop: loop_vars[{i}]": value for i, value in enumerate(values)}
    arrays = _Arrays()
    written: set[str] = set()  # The variables that a round changes in place, and hands on.

    def step(state: dict[str, Any]) -> tuple[Any, dict[str, tuple[Any, Any]]]:
        arrays.write(state)
        with conversion.maybe_run():
            results = following([state[key] for key in initial])
            goes_on = test(*results)
        ends = dict(zip(initial, zip(values, results, strict=True), strict=True))
        for key, (_, after) in ends.items():
            is_kept = isinstance(after, Tensor) and same_leaf(after, state[key])
            if is_kept and not conversion.apply and graph().is_written(after):
                written.add(key)
        for key, after in arrays.read().items():
            if key in state or after is not arrays.before[key]:
                ends[key] = arrays.before[key], after
        return goes_on, ends

    if not any(isinstance(leaf, (Tensor, int, float)) for leaf in leaves(values)):
        raise TypeError("while_loop: loop_vars holds no tensor")
    try:
        found = repeat(as_condition(again), initial, step, lambda key: key not in initial)
        arrays.write(found)
        for key in sorted(written):
            # As in eager mode, that was the caller's own tensor.
            if isinstance(own := initial[key], Tensor) and own.shape == found[key].shape:
                own._assign(found[key])
                found[key] = own
        return [found[key] for key in initial]
    except TracedValueError as error:
        if conversion.apply:
            raise
        raise ValueError(str(error)) from None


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


def static_pylayer(
    forward_fn: Callable[..., Any],
    inputs: list[Any],
    backward_fn: Callable[..., Any] | None = None,
    name: str | None = None,
) -> Any:
    """`forward_fn(*inputs)`, whose gradients `backward_fn` gives: it takes one for each tensor
    among the results, and returns one for each among the inputs. Without it there are none."""
    program = building("static_pylayer")
    if not isinstance(inputs, list):
        raise TypeError(f"static_pylayer: inputs must be a list, not a {type(inputs).__name__}")
    with no_grad():
        returned = _prepared(forward_fn, "static_pylayer: forward_fn")(*inputs)
    result = map_leaves(lambda x: x.detach() if isinstance(x, Tensor) else x, returned)
    if backward_fn is None:
        return result
    sources = [x._copy() for x in leaves(inputs) if isinstance(x, Tensor)]
    outputs = [x for x in leaves(result) if isinstance(x, Tensor)]
    for output in outputs:
        output.stop_gradient = False

    def backward(found: list[Tensor | None]) -> list[Any]:
        pairs = zip(outputs, found, strict=True)
        given = backward_fn(*(ops.full_like(x, 0) if grad is None else grad for x, grad in pairs))
        if len(gradients := list(leaves(given))) != len(sources):
            raise ValueError(
                f"static_pylayer: backward_fn must give {len(sources)} gradients, "
                f"not {len(gradients)}"
            )
        return gradients

    program._custom_gradients.append((sources, outputs, backward))
    return result


def Print(
    input: Tensor,
    first_n: int = -1,
    message: str | None = None,
    summarize: int = 20,
    print_tensor_name: bool = True,
    print_tensor_type: bool = True,
    print_tensor_shape: bool = True,
    print_tensor_layout: bool = True,
    print_tensor_lod: bool = True,
    print_phase: str = "both",
) -> Tensor:
    """The input, which each run prints: only the first `first_n` runs, if that is positive, and up
    to `summarize` elements. `print_phase` is "forward", "backward" for its gradient, or "both"."""
    if not isinstance(input, Tensor):
        raise TypeError(f"Print takes a tensor, not a {type(input).__name__}")
    return ops.print(
        input,
        first_n=first_n,
        message=message or "",
        summarize=summarize,
        print_tensor_name=print_tensor_name,
        print_tensor_type=print_tensor_type,
        print_tensor_shape=print_tensor_shape,
        print_tensor_layout=print_tensor_layout,
        print_tensor_lod=print_tensor_lod,
        print_phase=print_phase.upper(),
    )


def Assert(
    cond: Tensor, data: Sequence[Tensor] | None = None, summarize: int = 20, name: str | None = None
) -> None:
    """A run in which `cond` is false prints `data`, and raises ValueError."""
    if not isinstance(cond, Tensor) or cond.dtype != dtype.bool:
        raise TypeError(f"Assert takes a tensor of one bool, not {describe(cond)}")
    holds, regions = as_condition(cond), (graph().branch(), graph().branch())
    with regions[1]:
        for x in data or ():
            Print(x, summarize=summarize)
    graph().add_if(holds, regions[0], [], regions[1], [])
    graph().check(holds)
