from proa import _missing
from proa._C import Tensor, dtype, ops

__all__ = ["shuffle_batch"]


def shuffle_batch(x: Tensor, seed: int | Tensor | None = None) -> Tensor:
    """Permutes the rows, where every dim but the last counts rows. In a Program the order differs
    from run to run, unless the seed is a tensor."""
    if isinstance(seed, int) and not x._is_traced:
        seed = ops.full(shape=[1], value=seed, dtype=dtype.int64)._beside(x)
    if isinstance(seed, Tensor):
        return ops.shuffle_batch(x, seed)
    return ops.shuffle_batch(x, startup_seed=seed or 0)


_missing.explain_missing_names(__name__)
