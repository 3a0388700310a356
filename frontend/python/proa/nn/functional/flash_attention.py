"""Attention, under the names of Paddle's GPU kernels. All of it is made of plain ops, so it runs on
any device and holds the whole matrix of scores.

Queries, keys and values are [batch, length, heads, features], and several heads of the queries may
share one of the others. A query that sees no key gives zeros.
"""

import contextlib
import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from proa._C import Tensor, dtype, ops
from proa.framework.dtypes import HALVES
from proa.nn.functional.dense import dropout as _dropout
from proa.nn.functional.dense import scaled_dot_product_attention as scaled_dot_product_attention
from proa.tensor._arguments import Size, check_rank, converted, dim, like
from proa.tensor.creation import arange

# `flash_attention` is left out, since in `nn.functional` that name is this module's.
__all__ = [
    "flash_attention_v3_varlen", "flash_attn_qkvpacked", "flash_attn_varlen_qkvpacked",
    "flashmask_attention", "sdp_kernel", "sparse_attention",
]  # fmt: skip


class Attended(NamedTuple):
    out: Tensor
    weights: Tensor
    scores: Tensor


def _for_heads(x: Tensor, heads: int) -> Tensor:
    """Repeats each head, on axis 1, for those that share it."""
    own = x.shape[1]
    if own in (1, heads) or min(own, heads) < 0:
        return x
    if own == 0 or heads % own:
        raise ValueError(f"attention: {heads} heads of queries cannot share {own} heads of keys")
    return ops.repeat_interleave(x, repeats=heads // own, axis=1)


def attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    seen: list[Tensor],
    scale: float | None = None,
    dropout: float = 0.0,
    training: bool = True,
    bias: Tensor | None = None,
    softcap: float = 0.0,
) -> Attended:
    """A query sees the keys at which all the bool masks are true. Those and `bias` broadcast to
    [batch, heads, queries, keys]."""
    kind = dtype.float32 if query.dtype in HALVES else query.dtype
    for each in (query, key, value):
        check_rank("attention", each, 4)
    q, k, v = (ops.transpose(converted(x, kind), perm=[0, 2, 1, 3]) for x in (query, key, value))
    k, v = _for_heads(k, q.shape[1]), _for_heads(v, q.shape[1])
    scores = ops.matmul(q * (dim(q, -1) ** -0.5 if scale is None else scale), k, transpose_y=True)
    if softcap:
        scores = ops.tanh(scores / softcap) * softcap
    if bias is not None:
        scores = scores + converted(bias, kind)
    if seen:
        mask = functools.reduce(ops.logical_and, seen)
        scores = ops.where(mask, scores, like(-math.inf, scores))
        sees_any, zero = mask.any(-1, keepdim=True), like(0, scores)
        weights = ops.where(sees_any, ops.softmax(ops.where(sees_any, scores, zero)), zero)
    else:
        weights = ops.softmax(scores)
    weights = _dropout(weights, dropout, training=training)
    out = ops.transpose(ops.matmul(weights, v), perm=[0, 2, 1, 3])
    return Attended(converted(out, query.dtype), converted(weights, query.dtype), scores)


def _count(size: Size, x: Tensor) -> Tensor:
    return arange(size, dtype=dtype.int64)._beside(x)


def lags(query: Tensor, key: Tensor) -> Tensor:
    """How far each key lies before each query, if the last ones stand together."""
    queries, keys = dim(query, 1), dim(key, 1)
    return ops.unsqueeze(_count(queries, query) + (keys - queries), [1]) - _count(keys, query)


def _refuse(user: str, **given: Any) -> None:
    for name, value in given.items():
        if value is not None and value is not False:
            raise NotImplementedError(f"{user}: {name} is not supported")


@contextlib.contextmanager
def sdp_kernel(
    enable_math: bool = False, enable_flash: bool = True, enable_mem_efficient: bool = True
) -> Iterator[None]:
    """Paddle's choice among kernels for attention. proa has one way, which serves for each."""
    if not (enable_math or enable_flash or enable_mem_efficient):
        raise AssertionError("sdp_kernel: some kernel must be enabled")
    yield


def flash_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout: float = 0.0,
    causal: bool = False,
    return_softmax: bool = False,
    *,
    fixed_seed_offset: Tensor | None = None,
    rng_name: str = "",
    training: bool = True,
    name: str | None = None,
    softmax_scale: float | None = None,
) -> tuple[Tensor, Tensor | None]:
    """Scaled dot-product attention, and its weights if `return_softmax`. If `causal`, the last
    query sees all the keys, and each earlier one a key fewer."""
    _refuse("flash_attention", fixed_seed_offset=fixed_seed_offset if dropout else None)
    seen = [lags(query, key) >= 0] if causal else []
    result = attend(query, key, value, seen, softmax_scale, dropout, training)
    return result.out, result.weights if return_softmax else None


def _unpacked(qkv: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    queries = ops.flatten(qkv[..., :-2, :, :], start_axis=-3, stop_axis=-2)
    return queries, qkv[..., -2, :, :], qkv[..., -1, :, :]


def flash_attn_qkvpacked(
    qkv: Tensor,
    dropout: float = 0.0,
    causal: bool = False,
    return_softmax: bool = False,
    *,
    fixed_seed_offset: Tensor | None = None,
    rng_name: str = "",
    training: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor | None]:
    """`flash_attention` of [batch, length, groups + 2, heads of keys, features], in which the last
    two groups are the keys and the values."""
    check_rank("flash_attn_qkvpacked", qkv, 5)
    options: dict[str, Any] = {"fixed_seed_offset": fixed_seed_offset, "training": training}
    return flash_attention(*_unpacked(qkv), dropout, causal, return_softmax, **options)


def _tokens(x: Tensor, starts: Tensor, used: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
    """For each row of x: its sequence, how far it lies from that one's end, and if it is inside."""
    starts, rows = converted(starts, dtype.int64), _count(dim(x, 0), x)
    ends = starts[1:] if used is None else starts[:-1] + converted(used, dtype.int64)
    sequence = converted(ops.unsqueeze(rows, [1]) >= starts[1:-1], dtype.int64).sum(1)
    to_end = ops.gather(ends, sequence, 0) - rows
    return sequence, to_end, to_end > 0


def _attend_packed(
    qkv: tuple[Tensor, Tensor, Tensor],
    starts: tuple[Tensor, Tensor],
    used: tuple[Tensor | None, Tensor | None],
    window: tuple[int, int],
    **options: Any,
) -> Attended:
    """Sequences lie end to end, without a batch. `window` is how many keys before and after its
    own a query sees, or -1 for all."""
    of_query, query_to_end, query_inside = (
        ops.unsqueeze(each, [1]) for each in _tokens(qkv[0], starts[0], used[0])
    )
    of_key, key_to_end, key_inside = _tokens(qkv[1], starts[1], used[1])
    seen, lag = [of_query == of_key, query_inside, key_inside], key_to_end - query_to_end
    if window[0] >= 0:
        seen.append(lag <= window[0])
    if window[1] >= 0:
        seen.append(lag >= -window[1])
    query, key, value = (ops.unsqueeze(each, [0]) for each in qkv)
    return Attended(*(each[0] for each in attend(query, key, value, seen, **options)))


def flash_attn_unpadded(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    scale: float,
    dropout: float = 0.0,
    causal: bool = False,
    return_softmax: bool = False,
    fixed_seed_offset: Tensor | None = None,
    rng_name: str = "",
    training: bool = True,
    name: str | None = None,
) -> tuple[Tensor, None]:
    """`flash_attention` of sequences that lie end to end, as [tokens, heads, features]. The
    `cu_seqlens` are where each starts, and where the last ends."""
    _refuse(
        "flash_attn_unpadded",
        return_softmax=return_softmax,
        fixed_seed_offset=fixed_seed_offset if dropout else None,
    )
    result = _attend_packed(
        (query, key, value),
        (cu_seqlens_q, cu_seqlens_k),
        (None, None),
        (-1, 0 if causal else -1),
        scale=scale,
        dropout=dropout,
        training=training,
    )
    return result.out, None


def flash_attn_varlen_qkvpacked(
    qkv: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    scale: float,
    dropout: float = 0.0,
    causal: bool = False,
    return_softmax: bool = False,
    fixed_seed_offset: Tensor | None = None,
    rng_name: str = "",
    varlen_padded: bool = True,
    training: bool = True,
    name: str | None = None,
) -> tuple[Tensor, None]:
    """`flash_attn_unpadded` of [tokens, groups + 2, heads of keys, features]. If `varlen_padded`,
    each sequence is padded to `max_seqlen_q` tokens."""
    check_rank("flash_attn_varlen_qkvpacked", qkv, 4)
    _refuse(
        "flash_attn_varlen_qkvpacked",
        return_softmax=return_softmax,
        fixed_seed_offset=fixed_seed_offset if dropout else None,
    )
    starts, used = (cu_seqlens_q, cu_seqlens_k), (None, None)
    if varlen_padded:
        even = _count(dim(cu_seqlens_q, 0), qkv) * max_seqlen_q
        starts, used = (even, even), tuple(each[1:] - each[:-1] for each in starts)  # type: ignore[assignment]
    options: dict[str, Any] = {"scale": scale, "dropout": dropout, "training": training}
    window = -1, 0 if causal else -1
    return _attend_packed(_unpacked(qkv), starts, used, window, **options).out, None


def flash_attention_v3_varlen(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    seqused_q: Tensor | None = None,
    seqused_k: Tensor | None = None,
    softmax_scale: float | None = None,
    causal: bool = False,
    qv: Tensor | None = None,
    q_descale: Tensor | None = None,
    k_descale: Tensor | None = None,
    v_descale: Tensor | None = None,
    window_size: tuple[int, int] = (-1, -1),
    softcap: float = 0.0,
    num_splits: int = 1,
    pack_gqa: bool | None = None,
    sm_margin: int = 0,
) -> tuple[Tensor, Tensor]:
    """As `flash_attn_unpadded`; and the logsumexp of each query's scores, as [heads, tokens].

    Only the first `seqused` tokens of each sequence count. `window_size` is how many keys before
    and after its own a query sees, and `softcap` bounds the scores by a tanh.
    """
    scales = {"q_descale": q_descale, "k_descale": k_descale, "v_descale": v_descale}
    _refuse("flash_attention_v3_varlen", qv=qv, **scales)
    result = _attend_packed(
        (query, key, value),
        (cu_seqlens_q, cu_seqlens_k),
        (seqused_q, seqused_k),
        (window_size[0], 0 if causal else window_size[1]),
        scale=softmax_scale,
        softcap=softcap,
    )
    return result.out, result.scores.logsumexp(-1)


flash_attn_varlen_func = flash_attention_v3_varlen


def _outside_bands(bounds: Tensor, query: Tensor, causal: bool) -> Tensor:
    check_rank("flashmask_attention's startend_row_indices", bounds, 4)
    count = bounds.shape[-1]
    if count not in ((1, 2) if causal else (2, 4)):
        raise ValueError(f"flashmask_attention: with causal={causal}, {count} bounds do not do")
    rows = ops.unsqueeze(_count(dim(query, 1), query), [1])
    bounds = ops.unsqueeze(_for_heads(converted(bounds, dtype.int64), query.shape[2]), [2])
    reached = [rows >= bound for bound in ops.unbind(bounds, axis=-1)]
    if count == 1:
        return ~reached[0]
    if count == 2:
        return (~reached[0] | reached[1]) if causal else (~reached[0] & reached[1])
    return (~reached[0] | reached[1]) & (~reached[2] | reached[3])


def flashmask_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    startend_row_indices: Tensor | None = None,
    *,
    dropout: float = 0.0,
    causal: bool = False,
    window_size: int | tuple[int, int] | None = None,
    return_softmax_lse: bool = False,
    return_seed_offset: bool = False,
    fixed_seed_offset: Tensor | None = None,
    rng_name: str = "",
    training: bool = True,
    name: str | None = None,
    softmax_scale: float | None = None,
) -> Any:
    """`flash_attention`, in which each key is hidden from up to two runs of queries.

    `startend_row_indices` is [batch, heads or 1, keys, bounds]. If `causal`, the bounds are the
    start of a run, and perhaps its end. Otherwise they are the start of a run to the last query and
    the end of one from the first; or the starts and ends of two. `window_size` is instead how many
    keys before and after its own a query sees.
    """
    _refuse(
        "flashmask_attention",
        return_seed_offset=return_seed_offset,
        fixed_seed_offset=fixed_seed_offset if dropout else None,
    )
    seen = [lags(query, key) >= 0] if causal else []
    if window_size is not None:
        if startend_row_indices is not None:
            raise ValueError("flashmask_attention takes window_size or startend_row_indices")
        before, after = (window_size,) * 2 if isinstance(window_size, int) else window_size
        seen += [lags(query, key) <= before, lags(query, key) >= -after]
    if startend_row_indices is not None:
        seen.append(_outside_bands(startend_row_indices, query, causal))
    result = attend(query, key, value, seen, softmax_scale, dropout, training)
    return [result.out, result.scores.logsumexp(-1)] if return_softmax_lse else result.out


def sparse_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    sparse_csr_offset: Tensor,
    sparse_csr_columns: Tensor,
    key_padding_mask: Tensor | None = None,
    attn_mask: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """Attention on [batch, heads, length, features], in which a query sees the keys of its row in a
    CSR pattern, less those where `key_padding_mask` ([batch, keys]) or `attn_mask` ([queries,
    keys]) is 0."""
    check_rank("sparse_attention", query, 4)
    offsets, columns = (converted(x, dtype.int64) for x in (sparse_csr_offset, sparse_csr_columns))
    queries, keys = dim(query, 2), dim(key, 2)
    entries = ops.expand_as(_count(dim(columns, 2), query), columns)
    rows = ops.searchsorted(offsets[..., 1:], entries, right=True)
    # Entries beyond the last offset are padding, and land in a row that is dropped.
    blank = ops.full_with_tensor(0, [dim(query, 0), dim(query, 1), (queries + 1) * keys])
    blank = blank._beside(query)
    ones = ops.full_like(columns, 1, dtype=blank.dtype)
    marks = ops.put_along_axis(blank, rows * keys + columns, ones, axis=2)
    seen = [ops.reshape(marks, [0, 0, queries + 1, keys])[:, :, :-1] != 0]
    if key_padding_mask is not None:
        seen.append(ops.unsqueeze(key_padding_mask, [1, 2]) != 0)
    if attn_mask is not None:
        seen.append(attn_mask != 0)
    q, k, v = (ops.transpose(each, perm=[0, 2, 1, 3]) for each in (query, key, value))
    return ops.transpose(attend(q, k, v, seen).out, perm=[0, 2, 1, 3])
