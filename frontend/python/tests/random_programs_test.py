"""Random programs: level 2 against level 0, and gradients of a Program against eager ones.

PROA_RANDOM_PROGRAMS=FIRST:END picks the seeds; by default there are a few.
"""

import itertools
import os
import random

import numpy as np
import pytest

import proa
from proa import inference, nn
from proa.nn import functional as F

SEEDS = range(*map(int, os.environ.get("PROA_RANDOM_PROGRAMS", "0:60").split(":")))
WIDTHS = [1, 3, 4, 8, 16, 17, 24, 32]
POINTWISE = [
    F.relu,
    F.relu6,
    F.hardswish,
    F.hardsigmoid,
    F.sigmoid,
    F.gelu,
    F.silu,
    F.leaky_relu,
    F.mish,
    proa.tanh,
    proa.abs,
    lambda x: x * F.sigmoid(x),
    lambda x: x * 0.5 + 1,
    lambda x: 1 - x,
    lambda x: proa.clip(x, -1, 0.5),
    lambda x: x / proa.sqrt(x * x + 1),
]
BINARY = [proa.add, proa.add, proa.subtract, proa.multiply, lambda x, y: x / (y * y + 1)]


class Network(nn.Layer):
    """Each value is an image, known by its channels and by how often its size has been halved."""

    def __init__(self, seed):
        super().__init__()
        self.dice = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.weights = nn.ParameterList()
        self.kinds = [(self.dice.choice(WIDTHS), 0)]
        self.steps = []
        makers = [self.conv] * 5 + [self.pointwise] * 4 + [self.binary, self.per_channel] * 2
        makers += [self.batch_norm, self.batch_norm, self.pool, self.gate, self.enlarge, self.join]
        makers += [self.part, self.tokens, self.attention, self.over_channels, self.branch]
        runs = [[maker] for maker in [*makers, self.residual_norm, self.stacked]]
        runs += [[self.depthwise, self.pointwise, self.gate, self.conv], [self.join, self.conv]]
        runs += [[self.conv, self.gate], [self.enlarge, self.join, self.gate, self.conv]]
        for maker in itertools.chain(*self.dice.choices(runs, k=self.dice.randint(2, 12))):
            latest = len(self.kinds) - 1
            source = latest if self.dice.random() < 0.8 else self.dice.randint(0, latest)
            function, kind, *others = maker(*self.kinds[source])
            self.steps.append((function, [source, *others]))
            self.kinds.append(kind)
        earlier = [i for i in range(1, len(self.steps)) if self.dice.random() < 0.15]
        self.fetched = [*earlier, len(self.steps)]

    def forward(self, x):
        values = [x]
        for function, sources in self.steps:
            values.append(function(*[values[i] for i in sources]))
        return [values[i] for i in self.fetched]

    def weight(self, *shape, fan_in=1):
        alike = [w for w in self.weights if w.shape == list(shape)]
        if alike and self.dice.random() < 0.4:
            return self.dice.choice(alike)
        values = self.numbers.uniform(-1.5, 1.5, shape).astype("float32") / fan_in**0.5
        start = nn.initializer.Assign(values)
        self.weights.append(self.create_parameter(list(shape), default_initializer=start))
        return self.weights[len(self.weights) - 1]

    def bias(self, size):
        return self.weight(size) if self.dice.random() < 0.6 else None

    def other(self, fits):
        return self.dice.choice([i for i, kind in enumerate(self.kinds) if fits(*kind)])

    def depthwise(self, channels, halved):
        return self.conv(channels, halved, channels)

    def conv(self, channels, halved, groups=None):
        groups = groups or self.dice.choice([1, 1, channels, 2 - channels % 2])
        width = self.dice.choice([channels, *WIDTHS]) if groups == 1 else channels
        size = self.dice.choice([1, 1, 3, 3, 5])
        stride = self.dice.choice([1, 1, 1, 2]) if halved < 2 else 1
        dilation = self.dice.choice([1, 1, 1, 2])
        w = self.weight(width, channels // groups, size, size, fan_in=channels // groups * size**2)
        options = (self.bias(width), stride, size // 2 * dilation, dilation, groups)
        return lambda x: F.conv2d(x, w, *options), (width, halved + stride - 1)

    def pointwise(self, *kind):
        return self.dice.choice(POINTWISE), kind

    def binary(self, *kind):
        fitting = (kind, (1, kind[1]))
        return self.dice.choice(BINARY), kind, self.other(lambda *other: other in fitting)

    def per_channel(self, channels, halved):
        w = self.weight(*self.dice.choice([(channels, 1, 1), (1, channels, 1, 1), (1,)]))
        combine = self.dice.choice(BINARY)
        if self.dice.random() < 0.3:
            return lambda x: combine(w, x), (channels, halved)
        return lambda x: combine(x, w), (channels, halved)

    def batch_norm(self, channels, halved):
        mean, variance = proa.to_tensor(self.numbers.uniform(0.5, 2, (2, channels)), "float32")
        scale, shift = self.weight(channels), self.weight(channels)
        return lambda x: F.batch_norm(x, mean, variance, scale, shift), (channels, halved)

    def pool(self, channels, halved):
        pool = self.dice.choice([F.max_pool2d, F.avg_pool2d])
        if halved < 2 and self.dice.random() < 0.5:
            return lambda x: pool(x, 2, 2), (channels, halved + 1)
        return lambda x: pool(x, 3, 1, 1), (channels, halved)

    def gate(self, channels, halved):
        w, b = self.weight(channels, channels, 1, 1, fan_in=channels), self.bias(channels)
        mean = self.dice.choice(
            [lambda x: F.adaptive_avg_pool2d(x, 1), lambda x: x.mean([2, 3], keepdim=True)]
        )
        return lambda x: x * F.hardsigmoid(F.conv2d(mean(x), w, b)), (channels, halved)

    def enlarge(self, channels, halved):
        if halved == 0:
            return self.conv(channels, halved)
        mode = self.dice.choice(["nearest", "nearest", "bilinear", None])
        if mode:
            return lambda x: F.interpolate(x, scale_factor=2, mode=mode), (channels, halved - 1)
        width = self.dice.choice(WIDTHS)
        w, b = self.weight(channels, width, 2, 2, fan_in=channels), self.bias(width)
        return lambda x: F.conv2d_transpose(x, w, b, 2), (width, halved - 1)

    def join(self, channels, halved):
        other = self.other(lambda _, size: size == halved)
        return lambda x, y: proa.concat([x, y], 1), (channels + self.kinds[other][0], halved), other

    def part(self, channels, halved):
        if channels == 1:
            return lambda x: x.flip(-1), (channels, halved)
        first = self.dice.randint(1, channels - 1)
        if self.dice.random() < 0.5:
            return lambda x: x[:, first:], (channels - first, halved)
        return lambda x: proa.split(x, [first, -1], 1)[0], (first, halved)

    def tokens(self, channels, halved):
        width = self.dice.choice(WIDTHS[3:])
        w, b = self.weight(channels, width, fan_in=channels), self.bias(width)
        scale, shift = self.weight(width), self.weight(width)
        after = self.dice.choice([F.gelu, lambda y: F.layer_norm(y, width, scale, shift, 0.1)])

        def function(x):
            y = after(F.linear(x.flatten(2).transpose([0, 2, 1]), w, b))
            return y.transpose([0, 2, 1]).reshape([0, width, proa.shape(x)[2], -1])

        return function, (width, halved)

    def residual_norm(self, channels, halved):
        scale, shift = self.weight(channels), self.bias(channels)

        def function(x):
            tokens = x.transpose([0, 2, 3, 1])
            total = tokens + F.softmax(tokens)
            return (F.layer_norm(total, channels, scale, shift, 0.1) - total).transpose(
                [0, 3, 1, 2]
            )

        return function, (channels, halved)

    def stacked(self, *kind):
        one, other = self.dice.sample(POINTWISE, 2)

        def function(x, y):
            first, second = proa.split(proa.concat([one(x), other(y)]).tanh(), 2)
            return first - second

        return function, kind, self.other(lambda *other: other == kind)

    def attention(self, *kind):
        def function(q, k):
            return F.softmax(proa.matmul(q, k, transpose_y=True) * 0.125) @ q

        return function, kind, self.other(lambda *other: other == kind)

    def over_channels(self, channels, halved):
        if self.dice.random() < 0.5:
            return lambda x: x.mean(1, keepdim=True), (1, halved)
        axis = self.dice.choice([1, -1, -2])
        return lambda x: F.softmax(x, axis), (channels, halved)

    def branch(self, *kind):
        one, other = self.dice.sample(POINTWISE, 2)

        def function(x):
            is_tall = proa.shape(x)[2] > proa.shape(x)[3]
            return proa.static.nn.cond(is_tall, lambda: one(x), lambda: other(x))

        return function, kind

    def spec(self):
        return [proa.static.InputSpec([None, self.kinds[0][0], None, None])]

    def shape(self):
        height, width = (4 * self.dice.randint(1, 5) for _ in range(2))
        return self.dice.choice([1, 1, 2, 3]), self.kinds[0][0], height, width

    def image(self, shape):
        return self.numbers.standard_normal(shape, "float32")


def error(got, wanted):
    """The worst over the arrays, each relative to its largest element."""
    assert [x.shape for x in got] == [x.shape for x in wanted]
    pairs = zip(got, wanted, strict=True)
    return np.max([np.abs(x - y).max() / (1 + np.abs(y).max()) for x, y in pairs])


def gradients(function, network, image):
    x = proa.to_tensor(image, stop_gradient=False)
    outputs = function(x)
    loss = sum(
        (y * proa.arange(y.size, dtype="float32").sin().reshape(y.shape)).sum() for y in outputs
    )
    leaves = [x, *network.weights]
    found = proa.grad(loss, leaves, allow_unused=True)
    grads = [
        proa.zeros_like(leaf) if g is None else g for leaf, g in zip(leaves, found, strict=True)
    ]
    return [tensor.numpy() for tensor in [*outputs, *grads]]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program(seed, tmp_path):
    network = Network(seed)
    proa.jit.save(network, str(tmp_path / "model"), network.spec())
    predictors = []
    for level in (0, 2):
        config = inference.Config(str(tmp_path))
        config.set_opt_level(level)
        predictors.append(inference.create_predictor(config))
    traced = proa.jit.to_static(network.forward, network.spec(), full_graph=True)

    first = network.shape()
    for shape in (first, network.shape(), first):
        image = network.image(shape)
        plain, tuned = (predictor.run([image]) for predictor in predictors)
        assert error(tuned, plain) < 1e-4
        assert error([y.numpy() for y in network(proa.to_tensor(image))], plain) < 1e-4
        # Rounding may put an element on the other side of a kink, but not for two images in a row.
        assert any(
            error(gradients(traced, network, x), gradients(network, network, x)) < 1e-3
            for x in (image, network.image(shape))
        )
