"""The Kullback-Leibler divergence, by the classes of the two distributions."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from proa._C import Tensor
from proa.distribution.bernoulli import Bernoulli
from proa.distribution.beta import Beta
from proa.distribution.binomial import Binomial
from proa.distribution.categorical import Categorical
from proa.distribution.cauchy import Cauchy
from proa.distribution.continuous_bernoulli import ContinuousBernoulli
from proa.distribution.dirichlet import Dirichlet
from proa.distribution.distribution import Distribution
from proa.distribution.exponential import Exponential
from proa.distribution.exponential_family import ExponentialFamily
from proa.distribution.gamma import Gamma
from proa.distribution.geometric import Geometric
from proa.distribution.laplace import Laplace
from proa.distribution.lognormal import LogNormal
from proa.distribution.multivariate_normal import MultivariateNormal
from proa.distribution.normal import Normal
from proa.distribution.poisson import Poisson
from proa.distribution.uniform import Uniform

_Rule = Callable[[Any, Any], Tensor]
_Function = TypeVar("_Function", bound=_Rule)

_rules: dict[tuple[type, type], _Rule] = {
    (kind, kind): lambda p, q: p.kl_divergence(q)
    for kind in (
        Bernoulli, Beta, Binomial, Categorical, Cauchy, ContinuousBernoulli, Dirichlet, Exponential,
        Gamma, Geometric, Laplace, LogNormal, MultivariateNormal, Normal, Poisson, Uniform,
    )
}  # fmt: skip


def register_kl(cls_p: type, cls_q: type) -> Callable[[_Function], _Function]:
    """Decorates the function that `kl_divergence` is to call for these classes and their heirs."""
    if not (issubclass(cls_p, Distribution) and issubclass(cls_q, Distribution)):
        raise TypeError("register_kl takes two subclasses of Distribution")

    def register(rule: _Function) -> _Function:
        _rules[cls_p, cls_q] = rule
        return rule

    return register


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """The mean of log(p / q) under p, by the rule for the nearest classes. If one rule is nearer to
    p's class and another to q's, it warns, and takes the first."""
    firsts, seconds = type(p).__mro__, type(q).__mro__
    by_p = [_rules[a, b] for a in firsts for b in seconds if (a, b) in _rules]
    by_q = [_rules[a, b] for b in seconds for a in firsts if (a, b) in _rules]
    pair = f"{type(p).__name__} and {type(q).__name__}"
    if not by_p:
        raise NotImplementedError(f"no divergence is registered for {pair}")
    if by_p[0] is not by_q[0]:
        warnings.warn(f"two registered divergences fit {pair}", RuntimeWarning, stacklevel=2)
    return by_p[0](p, q)


@register_kl(ExponentialFamily, ExponentialFamily)
def _kl_expfamily_expfamily(p: ExponentialFamily, q: ExponentialFamily) -> Tensor:
    """How far the log normalizer at q lies above its tangent at p."""
    if type(p) is not type(q):
        raise NotImplementedError(
            f"no divergence is registered for {type(p).__name__} and {type(q).__name__}"
        )
    return q._log_normalizer(*q._natural_parameters) - p._tangent(q._natural_parameters)
