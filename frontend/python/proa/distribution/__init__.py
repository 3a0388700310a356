"""Probability distributions: their samples, densities and divergences, and transforms of them."""

# ruff: noqa: F403

from proa import _missing
from proa.distribution.bernoulli import Bernoulli as Bernoulli
from proa.distribution.beta import Beta as Beta
from proa.distribution.binomial import Binomial as Binomial
from proa.distribution.categorical import Categorical as Categorical
from proa.distribution.cauchy import Cauchy as Cauchy
from proa.distribution.chi2 import Chi2 as Chi2
from proa.distribution.continuous_bernoulli import ContinuousBernoulli as ContinuousBernoulli
from proa.distribution.dirichlet import Dirichlet as Dirichlet
from proa.distribution.distribution import Distribution as Distribution
from proa.distribution.exponential import Exponential as Exponential
from proa.distribution.exponential_family import ExponentialFamily as ExponentialFamily
from proa.distribution.gamma import Gamma as Gamma
from proa.distribution.geometric import Geometric as Geometric
from proa.distribution.gumbel import Gumbel as Gumbel
from proa.distribution.independent import Independent as Independent
from proa.distribution.kl import kl_divergence as kl_divergence
from proa.distribution.kl import register_kl as register_kl
from proa.distribution.laplace import Laplace as Laplace
from proa.distribution.lkj_cholesky import LKJCholesky as LKJCholesky
from proa.distribution.lognormal import LogNormal as LogNormal
from proa.distribution.multinomial import Multinomial as Multinomial
from proa.distribution.multivariate_normal import MultivariateNormal as MultivariateNormal
from proa.distribution.normal import Normal as Normal
from proa.distribution.poisson import Poisson as Poisson
from proa.distribution.student_t import StudentT as StudentT
from proa.distribution.transform import *
from proa.distribution.transformed_distribution import (
    TransformedDistribution as TransformedDistribution,
)
from proa.distribution.uniform import Uniform as Uniform

_missing.explain_missing_names(__name__)
