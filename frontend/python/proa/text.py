"""Decoding the tags of a text."""

from proa import _missing
from proa._C import Tensor, ops
from proa.nn.layer.layers import Layer

__all__ = ["ViterbiDecoder", "viterbi_decode"]


def viterbi_decode(
    potentials: Tensor,
    transition_params: Tensor,
    lengths: Tensor,
    include_bos_eos_tag: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The score of the likeliest tags of each sequence, and those tags, padded with 0.

    `potentials` is [batch, steps, tags], and `transition_params[i, j]` is the score of tag j after
    tag i. With `include_bos_eos_tag`, its last row also scores the first tag, and the row before
    that the last tag.
    """
    scores, path = ops.viterbi_decode.all(
        potentials, transition_params, lengths, include_bos_eos_tag=include_bos_eos_tag
    )
    return scores, path


class ViterbiDecoder(Layer):
    """`viterbi_decode`, with the same transitions each time."""

    def __init__(
        self, transitions: Tensor, include_bos_eos_tag: bool = True, name: str | None = None
    ) -> None:
        super().__init__()
        self.transitions = transitions
        self.include_bos_eos_tag = include_bos_eos_tag
        self.name = name

    def forward(self, potentials: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        return viterbi_decode(potentials, self.transitions, lengths, self.include_bos_eos_tag)


_missing.explain_missing_names(__name__)
