"""Each distribution against the integrals or sums of its own density, and against its samples."""

import itertools
import math

import numpy as np
import pytest

import proa
from proa import distribution as D


def t(values):
    return proa.to_tensor(values, dtype="float64")


def grid(low, high, count=40000):
    """The midpoints of equal steps, and the step."""
    step = (high - low) / count
    return low + step * (np.arange(count) + 0.5), step


def counts(end):
    return np.arange(end, dtype="float64"), 1


# A class, the parameters of two members, and the points that cover the first.
SCALAR = {
    "Bernoulli": ([0.3], [0.6], counts(2)),
    "Beta": ([2, 3.5], [4, 2], grid(0, 1)),
    "Binomial": ([7, 0.3], [9, 0.5], counts(8)),
    "Chi2": ([5], [7], grid(0, 90)),
    "ContinuousBernoulli": ([0.2], [0.5], grid(0, 1)),
    "Exponential": ([2], [0.5], grid(0, 15)),
    "Gamma": ([3, 2], [2, 0.5], grid(0, 25)),
    "Geometric": ([0.3], [0.6], counts(200)),
    "Gumbel": ([1, 2], None, grid(-9, 70)),
    "Laplace": ([1, 2], [-1, 3], grid(-59, 61)),
    "LogNormal": ([0.2, 0.4], [0, 1], grid(0, 40)),
    "Normal": ([1, 2], [0, 0.5], grid(-20, 22)),
    "Poisson": ([3.5], [2], counts(60)),
    "StudentT": ([9, 1, 2], None, grid(-300, 300)),
    "Uniform": ([1, 3], [0, 5], grid(1, 3)),
}


def near(value, tolerance=1e-5):
    return pytest.approx(value, rel=tolerance, abs=tolerance)


@pytest.mark.parametrize("name", SCALAR)
def test_summaries_are_those_of_the_density(name):
    first, second, (points, step) = SCALAR[name]
    p = getattr(D, name)(*map(t, first))
    logs = p.log_prob(t(points)).numpy()
    mass = p.prob(t(points)).numpy() * step
    assert mass.sum() == near(1)
    assert p.mean.item() == near(mass @ points)
    assert p.variance.item() == near(mass @ (points - p.mean.item()) ** 2)
    assert p.entropy().item() == near(-mass @ logs)
    if hasattr(p, "cdf"):
        ends = points if step == 1 else points + step / 2
        np.testing.assert_allclose(p.cdf(t(ends)).numpy(), mass.cumsum(), atol=1e-5)
    if hasattr(p, "icdf"):
        assert p.cdf(p.icdf(t([0.1, 0.7]))).tolist() == near([0.1, 0.7])
    if second is not None:
        q = getattr(D, name)(*map(t, second))
        assert D.kl_divergence(p, q).item() == near(mass @ (logs - q.log_prob(t(points)).numpy()))


@pytest.mark.parametrize("name", SCALAR)
def test_samples_have_the_moments(name):
    proa.seed(0)
    p = getattr(D, name)(*(proa.full([2, 1], each) for each in SCALAR[name][0]))
    drawn = p.sample([100, 50])
    assert (drawn.shape, drawn.dtype, p.batch_shape) == ([100, 50, 2, 1], proa.float32, (2, 1))
    standard = ((drawn - p.mean) / p.stddev).numpy()
    assert abs(standard.mean()) < 0.05
    assert standard.var() == near(1, 0.12)


@pytest.mark.parametrize("name", SCALAR)
def test_a_program_with_an_unknown_batch(name):
    def summarize(ones):
        p = getattr(D, name)(*(ones * each for each in SCALAR[name][0]))
        return p.log_prob(p.sample([2])), p.entropy()

    traced = proa.jit.to_static(summarize, [proa.static.InputSpec([None])], full_graph=True)
    logs, entropy = traced(proa.ones([3]))
    assert logs.shape == [2, 3]
    assert logs.isfinite().all()
    assert entropy.tolist() == near(summarize(proa.ones([3]))[1].tolist())


def test_cauchy():
    proa.seed(0)
    p, q = D.Cauchy(t(1), t(2)), D.Cauchy(t(0), t(3))
    shares, _ = grid(0, 1)
    points = t(1 + 2 * np.tan(np.pi * (shares - 0.5)))
    np.testing.assert_allclose(p.cdf(points).numpy(), shares)
    assert p.entropy().item() == near(-p.log_prob(points).mean().item(), 1e-4)
    assert D.kl_divergence(p, q).item() == near(
        (p.log_prob(points) - q.log_prob(points)).mean().item()
    )
    assert np.quantile(p.sample([10000]).numpy(), [0.25, 0.75]) == near([-1, 3], 0.15)
    with pytest.raises(ValueError, match="no mean"):
        _ = p.mean


def test_impossible_counts():
    assert D.Binomial(3, t([0.5, 0, 1])).prob(t([4, 0, 2])).tolist() == [0, 1, 0]
    assert D.Poisson(t([0, 0, 2])).prob(t([0, 1, -1])).tolist() == [1, 0, 0]
    assert D.Poisson(t([0])).entropy().item() == D.Binomial(3, t(1)).entropy().item() == 0
    assert D.kl_divergence(D.Uniform(0, 2), D.Uniform(0, 1)).item() == math.inf


def test_categorical():
    proa.seed(0)
    chances = np.array([[0.2, 0.3, 0.5], [0.9, 0.1, 0]])
    p = D.Categorical(t(chances).log())
    drawn = p.sample([50, 100]).numpy()
    assert (drawn[..., None] == np.arange(3)).mean((0, 1)) == near(chances, 0.03)
    assert p.sample([]).shape == [2]
    assert p.entropy().tolist() == near([1.0296530, 0.3250830])
    uniform = D.Categorical(t([0, 0, 0]))
    assert p.kl_divergence(uniform).numpy() == near(np.log(3) - p.entropy().numpy()[:, None])
    assert D.Categorical(t(chances * 2)).probs(proa.to_tensor([1, 0])).numpy() == near(
        chances[:, [1, 0]]
    )


def test_multinomial_and_dirichlet():
    proa.seed(0)
    p = D.Multinomial(4, t([2, 3, 5]))
    outcomes = np.array([each for each in itertools.product(range(5), repeat=3) if sum(each) == 4])
    logs = p.log_prob(proa.to_tensor(outcomes)).numpy()
    assert np.exp(logs) @ outcomes == near(p.mean.numpy())
    assert p.entropy().item() == near(-np.exp(logs) @ logs)
    q = D.Dirichlet(t([2, 3, 5]))
    for each in (p, q):
        drawn = each.sample([10000])
        assert drawn.mean(0).numpy() == near(each.mean.numpy(), 0.03)
        assert drawn.var(0).numpy() / each.variance.numpy() == near(np.ones(3), 0.06)
        assert -each.log_prob(drawn).mean().item() == near(each.entropy().item(), 0.03)


@pytest.mark.parametrize("form", ["covariance_matrix", "precision_matrix", "scale_tril"])
def test_multivariate_normal(form):
    proa.seed(0)
    covariance, loc = np.array([[2, 0.6], [0.6, 1]]), np.array([[1.0, -1], [0, 3]])
    forms = {"precision_matrix": np.linalg.inv, "scale_tril": np.linalg.cholesky}
    p = D.MultivariateNormal(t(loc), **{form: t(forms.get(form, np.asarray)(covariance))})
    distances = np.einsum("bi,ij,bj->b", loc, np.linalg.inv(covariance), loc)
    log_volume = np.log(np.linalg.det(2 * np.pi * covariance))
    assert p.log_prob(t([0, 0])).numpy() == near(-(distances + log_volume) / 2)
    assert p.entropy().tolist() == near([1 + log_volume / 2] * 2)
    wanted = (3 + (loc**2).sum(-1) - 2 - np.log(np.linalg.det(covariance))) / 2
    assert D.kl_divergence(p, D.MultivariateNormal(t([0, 0]), t(np.eye(2)))).numpy() == near(wanted)
    assert np.cov(p.sample([10000]).numpy()[:, 0].T) == near(covariance, 0.06)


@pytest.mark.parametrize("method", ["onion", "cvine"])
def test_lkj_correlations_are_beta_distributed(method):
    proa.seed(0)
    factors = D.LKJCholesky(4, t([0.8, 3]), method).sample([5000]).numpy()
    correlations = factors @ factors.mT
    np.testing.assert_allclose(correlations[..., range(4), range(4)], 1)
    variances = correlations.var(0)[:, np.tri(4, k=-1, dtype=bool)]
    assert variances * (2 * np.array([[0.8], [3]]) + 3) == near(np.ones((2, 6)), 0.08)
    r, step = grid(-1, 1)
    pairs = np.stack([np.ones_like(r), 0 * r, r, np.sqrt(1 - r * r)], -1).reshape(-1, 2, 2)
    assert D.LKJCholesky(2, t(2.5), method).prob(t(pairs)).sum().item() * step == near(1)


def test_reparameterized_samples_pass_gradients():
    loc, scale = (proa.to_tensor([value], stop_gradient=False) for value in (1.0, 2.0))
    for kind in (D.Normal, D.Laplace, D.Cauchy, D.Gumbel):
        drawn = kind(loc, scale).rsample([5])
        by_loc, by_scale = proa.grad(drawn.sum(), [loc, scale])
        assert (by_loc.item(), by_scale.item()) == near((5, ((drawn - 1) / 2).sum().item()))
    assert D.Laplace(loc, scale).sample([5]).stop_gradient


TRANSFORMS = {
    "affine": lambda: D.IndependentTransform(D.AffineTransform(t(1), t(-2)), 1),
    "chain": lambda: D.ChainTransform([D.ExpTransform(), D.StickBreakingTransform()]),
    "exp": D.ExpTransform,
    "power": lambda: D.PowerTransform(t(2.5)),
    "reshape": lambda: D.ReshapeTransform([2], [2, 1]),
    "sigmoid": D.SigmoidTransform,
    "stack": lambda: D.StackTransform([D.ExpTransform(), D.AffineTransform(t(0), t(3))]),
    "stick": D.StickBreakingTransform,
    "tanh": D.TanhTransform,
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_transform_has_its_inverse_and_jacobian(name):
    transform, x = TRANSFORMS[name](), np.array([0.4, 1.3])
    y = transform(t(x))
    assert list(transform.forward_shape([2])) == y.shape
    assert list(transform.inverse_shape(y.shape)) == [2]
    assert transform.inverse(y).numpy() == near(x)
    columns = [(transform(t(x + step)) - y).numpy().ravel()[:2] * 1e7 for step in np.eye(2) * 1e-7]
    stretch = np.log(abs(np.linalg.det(columns)))
    assert transform.forward_log_det_jacobian(t(x)).sum().item() == near(stretch)
    assert transform.inverse_log_det_jacobian(y).sum().item() == near(-stretch)
    base = D.Independent(D.Normal(t([0, 1]), t(2)), 1)
    assert transform(base).log_prob(y).item() == near(base.log_prob(t(x)).item() - stretch)


def test_an_exponential_family_derives_its_entropy_and_divergence():
    class Waiting(D.ExponentialFamily):
        _mean_carrier_measure = 0

        def __init__(self, rate):
            self.rate = rate
            super().__init__(rate.shape)

        @property
        def _natural_parameters(self):
            return (-self.rate,)

        def _log_normalizer(self, x):
            return -proa.log(-x)

    rate = proa.to_tensor([0.5, 2], stop_gradient=False)
    entropy = Waiting(rate).entropy()
    assert entropy.tolist() == near(D.Exponential(rate).entropy().tolist())
    assert proa.grad(entropy.sum(), rate)[0].tolist() == near([-2, -0.5])
    wanted = D.kl_divergence(D.Exponential(rate), D.Exponential(rate * rate)).tolist()
    assert D.kl_divergence(Waiting(rate), Waiting(rate * rate)).tolist() == near(wanted)
    with pytest.raises(NotImplementedError, match="Waiting and Normal"):
        D.kl_divergence(Waiting(rate), D.Normal(0, 1))
    D.register_kl(Waiting, D.Distribution)(lambda p, q: p.rate)
    assert D.kl_divergence(Waiting(rate), D.Normal(0, 1)) is rate


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: D.Normal("0", 1), TypeError),
        (lambda: D.Normal(0, 1).sample(3), TypeError),
        (lambda: D.Normal(0, 1).log_prob([1.0]), TypeError),
        (lambda: D.Normal(0, 1).kl_divergence(D.Uniform(0, 1)), TypeError),
        (lambda: D.Chi2(-1.0), ValueError),
        (lambda: D.Dirichlet(t(1)), ValueError),
        (lambda: D.MultivariateNormal(t([0])), ValueError),
        (lambda: D.Independent(D.Normal(0, 1), 1), ValueError),
        (lambda: D.SoftmaxTransform().forward_log_det_jacobian(t([1])), NotImplementedError),
    ],
)
def test_bad_arguments(call, error):
    with pytest.raises(error):
        call()
