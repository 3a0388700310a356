"""The chi-squared distribution."""

from __future__ import annotations

from proa.distribution._parameters import Parameter, require, tensors
from proa.distribution.gamma import Gamma


class Chi2(Gamma):
    """The sum of the squares of `df` standard normal numbers."""

    def __init__(self, df: Parameter) -> None:
        [self.df] = tensors(df)
        require(self.df > 0, "df must be positive")
        super().__init__(self.df / 2, 0.5)
