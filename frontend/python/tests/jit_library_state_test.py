"""to_static follows the state that proa's own objects keep, or else runs eagerly."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import proa
from proa import distribution, nn
from proa.utils.environments import IntegerEnvironmentVariable
from proa.vision import transforms


def assert_follows(function, change, full_graph=True):
    static, x = proa.jit.to_static(function, full_graph=full_graph), proa.rand([3, 2, 4])
    before = static(x).numpy()
    change()
    after = function(x).numpy()
    assert after.shape != before.shape or not np.allclose(after, before)
    assert_allclose(static(x).numpy(), after, rtol=1e-5)


@pytest.mark.parametrize(
    "use",
    [
        lambda prior, x: prior.log_prob(x),
        lambda prior, x: prior.variance * x,
        lambda prior, x: distribution.Independent(prior, 1).log_prob(x),
        lambda prior, x: distribution.kl_divergence(distribution.Normal(x, 1.0), prior),
    ],
)
def test_a_distribution_gets_another_parameter(use):
    prior = distribution.Normal(proa.zeros([4]), proa.ones([4]))
    assert_follows(lambda x: use(prior, x), lambda: setattr(prior, "scale", prior.scale * 2))


def test_a_transform_gets_other_settings():
    steps = transforms.Compose([transforms.Normalize(0.0, 2.0)])
    assert_follows(lambda x: steps(x), lambda: steps.transforms.append(steps.transforms[0]))
    assert_follows(lambda x: steps(x), lambda: setattr(steps.transforms[0], "mean", [1, 2, 3]))


def test_a_decoder_gets_another_beam_size():
    proa.seed(0)
    decoder = nn.BeamSearchDecoder(nn.GRUCell(4, 4), 0, 1, 2, nn.Embedding(5, 4), nn.Linear(4, 5))
    assert_follows(
        lambda x: nn.dynamic_decode(decoder, x[0], 2)[0], lambda: setattr(decoder, "beam_size", 3)
    )


def test_other_state_is_read_and_written_eagerly(monkeypatch):
    monkeypatch.setenv("FACTOR", "1")
    factor = IntegerEnvironmentVariable("FACTOR", 1)
    with pytest.warns(UserWarning, match="eagerly"):
        assert_follows(lambda x: x * factor.get(), lambda: factor.set(2), full_graph=False)

    @proa.jit.to_static
    def reset():
        total.get_tensor().set(np.zeros(1, "float32"))

    total = proa.ones([1])
    with pytest.warns(UserWarning, match="eagerly"):
        reset()
    total.fill_(1)
    reset()
    assert total.item() == 0
