"""`proa.metric`, against counts made in NumPy."""

import numpy as np
import pytest

import proa
from proa import metric

RANDOM = np.random.default_rng(0)
CHANCES = RANDOM.integers(0, 50, 200) / 50 + 0.005
TRUTHS = (RANDOM.random(200) < CHANCES).astype(np.int64)


def gathered(measure, scores):
    measure.update(scores[:70], TRUTHS[:70, None])
    measure.update(proa.to_tensor(scores[70:]), proa.to_tensor(TRUTHS[70:]))
    found = measure.accumulate()
    measure.reset()
    assert measure.accumulate() == 0
    return found


def test_precision_and_recall():
    assert gathered(metric.Precision(), CHANCES) == pytest.approx(TRUTHS[CHANCES > 0.5].mean())
    assert gathered(metric.Recall(), CHANCES) == pytest.approx((CHANCES[TRUTHS == 1] > 0.5).mean())


def test_the_area_under_roc_is_the_chance_that_a_true_sample_ranks_higher():
    order = np.sign(CHANCES[TRUTHS == 1, None] - CHANCES[TRUTHS == 0])
    found = gathered(metric.Auc(), np.stack([1 - CHANCES, CHANCES], 1))
    assert found == pytest.approx((order.mean() + 1) / 2)


def test_the_area_under_precision_by_recall():
    area = metric.Auc("PR")
    area.update(np.array([[0.1, 0.9], [0.4, 0.6], [0.7, 0.3]]), np.array([1, 0, 1]))
    assert area.accumulate() == pytest.approx(1 / 2 + (1 / 2 + 2 / 3) / 4)


def test_accuracy_writes_its_counts():
    scores, labels = proa.to_tensor([[0.1, 0.9], [0.8, 0.2], [0.3, 0.7]]), proa.to_tensor([1, 1, 1])
    correct, total = proa.zeros([], "int32"), proa.zeros([], "int32")
    assert float(metric.accuracy(scores, labels, 1, correct, total)) == pytest.approx(2 / 3)
    assert (int(correct), int(total)) == (2, 3)
    top = metric.Accuracy((1, 5))
    assert top.update(top.compute(scores, labels)) == [2 / 3, 1]


def test_bad_input_is_refused():
    with pytest.raises(TypeError, match="abstract"):
        metric.Metric()
    with pytest.raises(ValueError, match="200 predictions, but 3 labels"):
        metric.Recall().update(CHANCES, TRUTHS[:3])
    with pytest.raises(AssertionError, match="probabilities"):
        metric.Auc().update(np.array([[2.0, -1.0]]), np.array([1]))
