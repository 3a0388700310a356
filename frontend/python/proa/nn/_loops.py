"""A loop in a Program, for the layers whose number of steps only a run can tell."""

from collections.abc import Callable
from typing import Any

from proa._C import Tensor
from proa._C.graph import Region, current_graph
from proa.framework.mode import conversion
from proa.nn._nested import leaves, mapped


def looped(goes_on: Callable[[Any], Tensor], step: Callable[[Any], Any], state: Any) -> Any:
    """Repeats `state = step(state)` while `goes_on(state)`. The state is a nest of tensors, which
    keep their dtypes and ranks."""
    graph = current_graph()
    if graph is None:
        raise RuntimeError("a value of a Program was used outside of it")

    def nested(values: list[Tensor]) -> Any:
        rest = iter(values)
        return mapped(lambda _: next(rest), state)

    condition = goes_on(state)
    wider: Region | None = graph.loop(leaves(state))
    while wider is not None:  # Each trace finds more of the dims that change.
        body = wider
        with body, conversion.maybe_run():
            following = step(nested(body.arguments))
            again = goes_on(following)
        wider = body.widened(leaves(following))
    return nested(graph.add_while(condition, body, again, leaves(following)))
