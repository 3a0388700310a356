"""Generating a sequence step by step, from a recurrent cell."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from proa._C import Tensor, dtype, is_tracing, ops, to_tensor
from proa.nn._loops import looped
from proa.nn._nested import leaves, mapped
from proa.nn.layer.rnn import _where_rows
from proa.tensor._arguments import converted, dim, dims

__all__ = ["BeamSearchDecoder", "dynamic_decode"]

_NEVER = -1e9  # A log-probability that loses to any other, and can still be added to.


class Decoder:
    """What `dynamic_decode` drives. States, inputs and outputs may be nests of tensors."""

    def initialize(self, inits: Any) -> tuple[Any, Any, Tensor]:
        """The first inputs, the first states, and which sequences have finished already."""
        raise NotImplementedError(f"{type(self).__name__} must define initialize")

    def step(self, time: Tensor, inputs: Any, states: Any, **kwargs: Any) -> tuple[Any, ...]:
        """The outputs, the next states, the next inputs, and which sequences have finished."""
        raise NotImplementedError(f"{type(self).__name__} must define step")

    def finalize(self, outputs: Any, final_states: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        """What to return for the outputs of all steps, and for the last states."""
        return outputs, final_states

    @property
    def tracks_own_finished(self) -> bool:
        """True if a step reorders the sequences, so that only the decoder can follow them."""
        return False


def _as_beams(x: Tensor, beam_size: int) -> Tensor:
    return ops.tile(ops.unsqueeze(x, [1]), [1, beam_size, *[1] * (x.ndim - 1)])


def _merged(x: Tensor) -> Tensor:
    return ops.flatten(x, start_axis=0, stop_axis=1)


class BeamSearchDecoder(Decoder):
    """Keeps the `beam_size` likeliest sequences for each sample.

    `embedding_fn` turns tokens into the cell's inputs, and `output_fn` its outputs into logits.
    The cell sees the beams as a batch; `tile_beam_merge_with_batch` puts its other inputs so.
    """

    class OutputWrapper(NamedTuple):
        """Of one step: each beam's score, its token, and the beam that it continues."""

        scores: Tensor
        predicted_ids: Tensor
        parent_ids: Tensor

    class StateWrapper(NamedTuple):
        """Each tensor starts with [batch, beams]."""

        cell_states: Any
        log_probs: Tensor
        finished: Tensor
        lengths: Tensor

    def __init__(
        self,
        cell: Callable[..., Any],
        start_token: int,
        end_token: int,
        beam_size: int,
        embedding_fn: Callable[[Tensor], Any] | None = None,
        output_fn: Callable[[Any], Tensor] | None = None,
    ) -> None:
        self.cell, self.embedding_fn, self.output_fn = cell, embedding_fn, output_fn
        self.start_token, self.end_token, self.beam_size = start_token, end_token, beam_size

    @staticmethod
    def tile_beam_merge_with_batch(x: Tensor, beam_size: int) -> Tensor:
        """x with each sample repeated `beam_size` times in a row."""
        return _merged(_as_beams(x, beam_size))

    @property
    def tracks_own_finished(self) -> bool:
        return True

    def _embedded(self, tokens: Tensor) -> Any:
        return tokens if self.embedding_fn is None else self.embedding_fn(tokens)

    def _split(self, x: Tensor) -> Tensor:
        return ops.reshape(x, [-1, self.beam_size, *dims(x)[1:]])

    def initialize(self, initial_cell_states: Any) -> tuple[Any, Any, Tensor]:
        state = leaves(initial_cell_states)[0]
        shape = [dim(state, 0), self.beam_size]
        tokens = ops.full_with_tensor(self.start_token, shape, dtype=dtype.int64)._beside(state)
        # All the beams are alike at first, so only one may be continued.
        first = to_tensor(np.array([0] + [_NEVER] * (self.beam_size - 1), np.float32))._beside(
            state
        )
        kind = dtype.float64 if state.dtype is dtype.float64 else dtype.float32
        lengths = ops.full_like(tokens, 0)
        states = self.StateWrapper(
            mapped(lambda each: _as_beams(each, self.beam_size), initial_cell_states),
            ops.expand(converted(first, kind), shape),
            converted(lengths, dtype.bool),
            lengths,
        )
        return self._embedded(tokens), states, states.finished

    def step(self, time: Tensor, inputs: Any, states: Any, **kwargs: Any) -> tuple[Any, ...]:
        result = self.cell(mapped(_merged, inputs), mapped(_merged, states.cell_states), **kwargs)
        logits, cell_states = mapped(self._split, result)
        if self.output_fn is not None:
            logits = self.output_fn(logits)
        words = logits.shape[-1]
        # A finished beam goes on with the end token alone, at no cost.
        ended = np.full(words, _NEVER)
        ended[self.end_token] = 0
        log_probs = ops.log_softmax(converted(logits, states.log_probs.dtype))
        log_probs = ops.where(
            ops.unsqueeze(states.finished, [2]),
            converted(to_tensor(ended), log_probs.dtype)._beside(logits),
            log_probs,
        )
        totals = ops.reshape(log_probs + ops.unsqueeze(states.log_probs, [2]), [0, -1])
        scores, places = ops.topk.all(totals, self.beam_size)
        parents, tokens = places // words, places % words

        def inherited(x: Tensor) -> Tensor:
            index = ops.reshape(parents, [0, 0, *[1] * (x.ndim - 2)])
            return ops.take_along_axis(x, ops.expand(index, dims(x)), axis=1)

        had_finished = inherited(states.finished)
        following = self.StateWrapper(
            mapped(inherited, cell_states),
            scores,
            ops.logical_or(had_finished, tokens == self.end_token),
            inherited(states.lengths) + converted(ops.logical_not(had_finished), dtype.int64),
        )
        outputs = self.OutputWrapper(scores, tokens, parents)
        return outputs, following, self._embedded(tokens), following.finished

    def finalize(self, outputs: Any, final_states: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        return ops.gather_tree(outputs.predicted_ids, outputs.parent_ids), final_states


def dynamic_decode(
    decoder: Decoder,
    inits: Any = None,
    max_step_num: int | None = None,
    output_time_major: bool = False,
    impute_finished: bool = False,
    is_test: bool = False,
    return_length: bool = False,
    **kwargs: Any,
) -> tuple[Any, ...]:
    """Steps a decoder until all its sequences finish, and as in Paddle at most `max_step_num` + 1
    times. Returns the outputs, the last states, and the lengths if `return_length`.

    With `impute_finished`, a finished sequence keeps its state. There is always a first step.
    """

    def take(time: Tensor, inputs: Any, states: Any, finished: Tensor, lengths: Tensor) -> Any:
        out, following, inputs, now = decoder.step(time, inputs, states, **kwargs)
        if decoder.tracks_own_finished:
            finished, lengths = now, getattr(following, "lengths", lengths)
        else:
            # As in Paddle, the step that finishes a sequence is not counted, and sets no state.
            finished = ops.logical_or(finished, now)
            lengths = lengths + converted(ops.logical_not(finished), dtype.int64)
            if impute_finished:
                following = _where_rows(finished, states, following)
        rows = mapped(lambda x: ops.unsqueeze(x, [0]), out)
        return rows, (time + 1, inputs, following, finished, lengths)

    def goes_on(loop: Any) -> Tensor:
        time, _, _, finished, _ = loop[1]
        unfinished: Tensor = ~finished.all()
        return unfinished if max_step_num is None else unfinished & (time[0] <= max_step_num)

    def advance(loop: Any) -> Any:
        rows, progress = take(*loop[1])
        return mapped(lambda *both: ops.concat(both, 0), loop[0], rows), progress

    inputs, states, finished = decoder.initialize(inits)
    time = ops.full(shape=[1], value=0, dtype=dtype.int64)._beside(finished)
    loop = take(time, inputs, states, finished, ops.full_like(finished, 0, dtype=dtype.int64))
    if is_tracing():
        loop = looped(goes_on, advance, loop)
    else:
        while goes_on(loop):
            loop = advance(loop)
    outputs, (_, _, states, _, lengths) = loop
    outputs, states = decoder.finalize(outputs, states, lengths)
    if not output_time_major:
        outputs = mapped(lambda x: ops.transpose(x, perm=[1, 0, *range(2, x.ndim)]), outputs)
    return (outputs, states, lengths) if return_length else (outputs, states)
