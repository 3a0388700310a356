"""What `save` takes, `load` gives back; and what it could not give back, `save` refuses."""

import argparse
import collections
import datetime
import enum
import io
import pathlib
import pickle
import random
import time
import types

import numpy as np
import pytest

import proa
from proa import nn

each_protocol = pytest.mark.parametrize("protocol", [2, 3, 4, 5])
EAST = datetime.timezone(datetime.timedelta(hours=8), "east")
LARGE = np.random.default_rng(0).normal(size=(300, 400))
ARRAYS = [
    *(np.arange(6).reshape(2, 3).astype(code) for code in "?bBhHiIlLefdgFDSU"),
    np.array(["2020-01-02"], "M8[D]"),
    np.array([3], "m8[15s]"),
    np.array(1.5),
    np.empty((0, 3)),
    LARGE,
    LARGE.T,
    LARGE[::-2, 1::3],
    np.broadcast_to(np.arange(3), (2, 3)),
]
PLAIN = [
    [None, True, 2**80, 0.5, 1j, "文", b"", b"\xff", bytearray(b"\xff"), range(1, 9, 2)],
    [{1, (2, 3)}, frozenset("ab"), collections.Counter("aab"), collections.deque([1], 4)],
    [collections.OrderedDict(b=1, a=2), collections.defaultdict(list, a=[1])],
    [argparse.Namespace(rate=0.1, out=pathlib.Path("a/b")), types.SimpleNamespace(a=1)],
    [pathlib.PurePosixPath("/a"), pathlib.PureWindowsPath("C:/a"), time.gmtime(9)],
    [datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 2, 3, tzinfo=EAST), datetime.time(1)],
    [np.float16(1), np.uint16(40000), np.True_, np.str_(""), np.datetime64("2020", "Y")],
    [np.dtype("uint16"), np.dtype(">f8"), np.dtype("U3"), np.float32, np.bool_, int, float, str],
    [{np.dtype("int8"): proa.int8}, *proa.dtype],
    [random.getstate(), proa.get_rng_state(), np.random.default_rng(0).bit_generator.state],
]


def stored(value, protocol=4, **options):
    proa.save(value, stream := io.BytesIO(), protocol, **options)
    return stream.getvalue()


def loaded(data, **options):
    return proa.load(io.BytesIO(data), **options)


def beside_weights(value, protocol=4):
    return loaded(stored({"model": {"w": proa.ones([1])}, "extra": value}, protocol))["extra"]


def assert_same_array(found, expected):
    assert (type(found), found.dtype, found.shape) == (np.ndarray, expected.dtype, expected.shape)
    assert np.array_equal(found, expected)
    assert found.flags.writeable


@each_protocol
@pytest.mark.parametrize("value", PLAIN)
def test_plain_values_come_back(value, protocol):
    # Python's own pickles are what conversion scripts write.
    for found in (beside_weights(value, protocol), loaded(pickle.dumps(value, protocol))):
        assert found == value
        assert list(map(type, found)) == list(map(type, value))


@each_protocol
def test_arrays_come_back_and_the_file_is_an_ordinary_pickle(protocol):
    data = stored([proa.ones([1]), ARRAYS], protocol)
    assert data[:2] == bytes([0x80, protocol])
    for arrays in (
        loaded(data)[1],
        pickle.loads(data)[1],
        loaded(pickle.dumps(ARRAYS, protocol), return_numpy=True),
    ):
        for found, expected in zip(arrays, ARRAYS, strict=True):
            assert_same_array(found.copy(), expected)
    assert all(array.flags.writeable for array in loaded(data)[1])


def test_protocol_5_may_store_axes_in_any_order():
    array = np.arange(24, dtype="float32").reshape(2, 3, 4).transpose(1, 0, 2)
    assert loaded(pickle.dumps({"w": array}, 5))["w"].tolist() == array.tolist()


@each_protocol
def test_details_are_kept(protocol):
    late = datetime.datetime(2020, 10, 25, 2, fold=1)
    found = beside_weights([late, collections.deque(maxlen=4), PLAIN[2][1], LARGE.T], protocol)
    assert (found[0].fold, found[1].maxlen, found[2].default_factory) == (1, 4, list)
    assert np.isfortran(found[3])


@each_protocol
def test_random_generators_go_on_where_they_were(protocol):
    kinds = (np.random.MT19937, np.random.PCG64, np.random.Philox, np.random.SFC64)
    generators = [np.random.Generator(kind(3)) for kind in kinds]
    generators += [np.random.RandomState(3), random.Random(3)]
    for each in generators:
        each.random()
    for found, each in zip(beside_weights(generators, protocol), generators, strict=True):
        assert (type(found), found.random()) == (type(each), each.random())
    np.random.set_state(loaded(stored(generators[4].get_state(), protocol)))
    assert np.random.random() == generators[4].random()


def test_a_random_generator_past_its_end_is_refused():
    generator = np.random.RandomState(0)
    generator.set_state((*generator.get_state()[:2], 10**8))
    with pytest.raises(ValueError, match="past its end"):
        loaded(pickle.dumps(generator))


def test_tensors_and_arrays_are_told_apart():
    half, counts = proa.ones([2]).bfloat16(), np.array([1, 40000], "uint16")
    found = loaded(stored([half, counts, ("pair", LARGE)]))
    assert (found[0].dtype, found[0].name, found[2][0]) == (proa.bfloat16, half.name, "pair")
    assert_same_array(found[1], counts)
    assert_same_array(found[2][1], LARGE)
    assert_same_array(loaded(stored({"w": half, "more": {"a": LARGE}}))["more"]["a"], LARGE)


def test_a_file_with_no_tensors_holds_weights_as_in_paddle():
    counts = np.array([1, 40000], "uint16")
    found = loaded(stored({"w": LARGE, "counts": counts, "given": argparse.Namespace(a=-LARGE)}))
    assert found["w"].dtype == proa.float64
    assert_same_array(found["counts"], counts)
    assert_same_array(found["given"].a, -LARGE)
    assert loaded(pickle.dumps([counts]))[0].dtype == proa.bfloat16


def test_tensors_come_back_from_every_container():
    x = proa.arange(6).reshape([2, 3]).T
    found = beside_weights(
        [argparse.Namespace(x=x), collections.deque([x]), collections.defaultdict(int, x=x), {x}]
    )
    for each in (found[0].x, found[1][0], found[2]["x"], found[3].pop()):
        assert (type(each), each.name, each.tolist()) == (proa.Tensor, x.name, x.tolist())
    assert type(loaded(stored(nn.Linear(1, 1).state_dict()))) is collections.OrderedDict


def test_what_is_shared_stays_shared():
    ring = [LARGE, LARGE]
    ring.append((ring,))
    found = beside_weights(ring)
    assert found[0] is found[1]
    assert found[2][0] is found


def test_a_dtype_is_stored_as_paddle_stores_it():
    paddles = b"cpaddle\ndtype\n)\x81K\nb"
    assert paddles in stored([proa.float32])
    assert loaded(b"\x80\x02" + paddles + b".") is proa.float32


class Settings(dict):
    pass


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (nn.ReLU(), "ReLU.*state_dict"),
        (Settings(), "Settings"),
        (Settings, "Settings"),
        (eval, "builtins.eval"),
        (collections.defaultdict(lambda: 0), "lambda"),
        (collections.namedtuple("Pair", "a b")(1, 2), "Pair"),
        (enum.IntEnum("Mode", "A"), "Mode"),
        (np.array([None]), "dtype object"),
        (np.zeros(1, "i4,f4")[0], "NumPy's dtype"),
        (np.ma.array([1]), "MaskedArray"),
    ],
)
def test_the_rest_is_refused_before_anything_is_written(value, message):
    stream = io.BytesIO()
    with pytest.raises(TypeError, match=message):
        proa.save([proa.ones([100000]), argparse.Namespace(deep=[value])], stream)
    assert not stream.getvalue()


def test_a_pickle_cannot_change_a_class():
    loaded(b"\x80\x02cargparse\nNamespace\nN}X\x01\x00\x00\x00aK\x01s\x86b.")
    assert not hasattr(argparse.Namespace, "a")


@each_protocol
def test_a_damaged_file_gives_a_value_or_an_error(protocol):
    data = stored([proa.ones([2]), ARRAYS[:3], PLAIN[2:9], np.random.default_rng(0)], protocol)
    generator, refused = random.Random(protocol), 0
    for _ in range(200):
        damaged = bytearray(data)
        damaged[generator.randrange(len(data))] = generator.choice(b"0()KNRbt\x00\x01\x85\x86")
        try:
            loaded(bytes(damaged))
        except ValueError:
            refused += 1
    assert refused > 100
