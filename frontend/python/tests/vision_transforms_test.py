"""Transforms of arrays and Tensors, against their definitions."""

import colorsys
import random

import numpy as np
import pytest

import proa
from proa.vision import transforms as T
from proa.vision.transforms import ColorJitter, Compose

PICTURE = np.random.default_rng(0).integers(0, 256, (9, 7, 3), np.uint8)
PICTURE[0, :3] = [(80, 80, 80), (0, 255, 255), (200, 10, 200)]
GRAY = (PICTURE @ [0.114, 0.587, 0.299])[..., None]


def assert_rounds_to(found, wanted):
    assert found.dtype == np.uint8
    np.testing.assert_allclose(found, np.clip(wanted, 0, 255), atol=0.5001)


@pytest.mark.parametrize("factor", [0, 0.4, 1, 1.7])
@pytest.mark.parametrize(
    ("name", "origin"), [("brightness", 0), ("contrast", GRAY.mean()), ("saturation", GRAY)]
)
def test_a_factor_scales_the_distance_from_an_origin(name, origin, factor):
    found = ColorJitter(**{name: (factor, factor)})(PICTURE)
    assert_rounds_to(found, origin + factor * (PICTURE.astype(float) - origin))


@pytest.mark.parametrize("turns", [-0.5, -0.13, 0.02, 1 / 3])
def test_hue_turns_as_in_hsv(turns):
    def turned(pixel):
        hue, saturation, value = colorsys.rgb_to_hsv(*pixel[::-1])
        return colorsys.hsv_to_rgb((hue + turns) % 1, saturation, value)[::-1]

    wanted = np.apply_along_axis(turned, -1, PICTURE.astype(float))
    assert_rounds_to(ColorJitter(hue=(turns, turns))(PICTURE), wanted)


def test_a_number_spreads_both_ways():
    random.seed(0)
    found = [ColorJitter(0.5)(np.full((1, 1), 100, np.uint8)).item() for _ in range(200)]
    assert 50 <= min(found) < 60 and 140 < max(found) <= 150


@pytest.mark.parametrize("gray", [PICTURE[..., 0], PICTURE[..., :1]])
def test_gray_has_no_colour_to_change(gray):
    np.testing.assert_array_equal(
        ColorJitter(None, saturation=0.9, hue=0.4)(gray), gray, strict=True
    )


def test_compose_goes_in_order_and_labels_pass_through():
    steps = [ColorJitter((0, 0)), lambda pair: (pair[0] + 1, pair[1])]
    picture, label = Compose(steps)((PICTURE, "cat"))
    assert (picture == 1).all() and label == "cat"
    mask, picture = ColorJitter((0, 0), keys=("mask", "image"))((PICTURE, PICTURE))
    assert mask is PICTURE and not picture.any()


@pytest.mark.parametrize(
    "bad", [{"hue": 0.6}, {"brightness": -0.1}, {"contrast": (2, 1)}, {"keys": "image"}]
)
def test_a_bad_argument_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        ColorJitter(**bad)


@pytest.mark.parametrize("bad", [PICTURE / 255, PICTURE[..., :2], PICTURE[None]])
def test_other_arrays_are_refused(bad):
    with pytest.raises(NotImplementedError, match="uint8 array"):
        ColorJitter(0.1)(bad)


def as_tensor(picture):
    return proa.to_tensor(picture.transpose(2, 0, 1))


def as_array(x):
    return x.numpy().transpose(1, 2, 0) if isinstance(x, proa.Tensor) else x


KINDS = pytest.mark.parametrize("kind", [np.copy, as_tensor])
SQUARE = PICTURE[:7]
CORNERS = [[0, 0], [6, 0], [6, 8], [0, 8]]


def moved(x, right, down, fill=0):
    out = np.full_like(x, fill)
    out[down:, right:] = x[: len(x) - down, : x.shape[1] - right]
    return out


def framed(x, colour):
    out = np.broadcast_to(np.uint8(colour), (len(x) + 6, x.shape[1] + 4, 3)).copy()
    out[2:-4, 1:-3] = x
    return out


@KINDS
@pytest.mark.parametrize(
    ("change", "wanted"),
    [
        (T.hflip, PICTURE[:, ::-1]),
        (T.RandomVerticalFlip(1), PICTURE[::-1]),
        (T.RandomHorizontalFlip(0), PICTURE),
        (lambda x: T.crop(x, 1, 2, 3, 4), PICTURE[1:4, 2:6]),
        (T.CenterCrop((5, 3)), PICTURE[2:7, 2:5]),
        (T.CenterCrop((11, 3)), np.pad(PICTURE[:, 2:5], [(1, 1), (0, 0), (0, 0)])),
        (T.Pad([1, 2, 3, 4], 9), framed(PICTURE, 9)),
        (T.Pad([1, 2, 3, 4], (5, 6, 7)), framed(PICTURE, (5, 6, 7))),
        *(
            (T.Pad([1, 2], padding_mode=mode), np.pad(PICTURE, [(2, 2), (1, 1), (0, 0)], mode))
            for mode in ("edge", "reflect", "symmetric")
        ),
        (T.Resize(14, "nearest"), PICTURE.repeat(2, 0).repeat(2, 1)),
        (lambda x: T.affine(x, 0, [2, 1], 1, 0, fill=7), moved(PICTURE, 2, 1, 7)),
        (lambda x: T.affine(x, 180, [0, 0], 1, 0, "bilinear"), PICTURE[::-1, ::-1]),
        (lambda x: T.affine(T.crop(x, 0, 0, 7, 7), 90, [0, 0], 1, 0), np.rot90(SQUARE, -1)),
        (lambda x: T.perspective(x, CORNERS, np.add(CORNERS, [1, 3])), moved(PICTURE, 1, 3)),
    ],
)
def test_pixels_go_where_they_should(kind, change, wanted):
    np.testing.assert_array_equal(as_array(change(kind(PICTURE))), wanted, strict=True)


def test_a_turn_is_counterclockwise_and_can_expand():
    even = PICTURE[:8, :6]
    np.testing.assert_array_equal(
        as_array(T.rotate(as_tensor(even), 90, expand=True)), np.rot90(even)
    )
    # An array's whole coordinates are the centres of its pixels.
    np.testing.assert_array_equal(T.rotate(SQUARE, 90, center=(3, 3)), np.rot90(SQUARE))


@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
def test_an_array_is_resized_as_a_tensor_is(interpolation):
    x = PICTURE.astype(np.float32)
    wanted = as_array(T.resize(as_tensor(x), (13, 5), interpolation))
    np.testing.assert_allclose(T.resize(x, (13, 5), interpolation), wanted, atol=2e-3)
    assert T.resize(x[..., 0], (13, 5), interpolation).shape == (13, 5)


@pytest.mark.parametrize("name", ["brightness", "contrast", "saturation", "hue"])
def test_a_tensors_colours_change_as_an_arrays_do(name):
    found = getattr(T, f"adjust_{name}")(T.to_tensor(PICTURE[..., ::-1]), 0.3)
    wanted = ColorJitter(**{name: (0.3, 0.3)})(PICTURE)
    np.testing.assert_allclose(as_array(found)[..., ::-1] * 255, wanted, atol=0.52)


def test_normalize_goes_by_channel():
    mean, std = [1, 2, 3], [2, 4, 8]
    found = T.Normalize(mean, std)(T.ToTensor()(PICTURE))
    np.testing.assert_allclose(as_array(found), (PICTURE / 255 - mean) / std, atol=1e-6)
    found = T.normalize(T.Transpose()(PICTURE), mean, std, to_rgb=True)
    np.testing.assert_allclose(found.transpose(1, 2, 0), (PICTURE[..., ::-1] - mean) / std)


def test_a_batch_changes_as_each_of_its_pictures():
    batch = proa.rand([2, 3, 8, 6])
    for change in (
        T.Resize(4),
        T.CenterCrop(3),
        T.Pad(1),
        T.RandomRotation((20, 20), fill=1),
        T.Grayscale(3),
    ):
        np.testing.assert_allclose(change(batch)[1].numpy(), change(batch[1]).numpy(), atol=1e-6)


def test_the_parts_of_a_tuple_share_a_choice():
    class Shift(T.BaseTransform):
        def _get_params(self, inputs):
            return random.random()

        def _apply_image(self, img):
            return img + self.params

        _apply_boxes = _apply_image

    image, boxes, label = Shift(("image", "boxes"))((0, 0, "cat"))
    assert image == boxes > 0 and label == "cat"


@pytest.mark.parametrize(
    "change",
    [
        T.RandomCrop(3),
        T.RandomErasing(0.9, value=-1),
        T.RandomHorizontalFlip(),
        T.RandomResizedCrop(4),
        T.RandomRotation(90, expand=True),
    ],
)
def test_a_program_draws_anew_on_each_run(change):
    proa.seed(0)
    program, feed = proa.static.Program(), {"x": T.to_tensor(PICTURE).numpy()}
    proa.enable_static()
    try:
        with proa.static.program_guard(program):
            y = change(proa.static.data("x", [3, 9, 7]))
    finally:
        proa.disable_static()
    runs = [proa.static.Executor().run(program, feed, [y])[0] for _ in range(12)]
    assert len({each.tobytes() for each in runs}) > 1


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (TypeError, lambda: T.hflip("cat.png")),
        (TypeError, lambda: ColorJitter(0.1)("cat.png")),
        (RuntimeError, lambda: T.hflip(proa.ones([2, 2]))),
        (ValueError, lambda: T.resize(PICTURE, -1)),
        (ValueError, lambda: T.resize(PICTURE, 3, "best")),
        (ValueError, lambda: T.Pad([1, 2, 3])),
        (ValueError, lambda: T.RandomCrop(8)(PICTURE)),
        (AssertionError, lambda: T.RandomErasing(scale=(0.5, 0.1))),
        (NotImplementedError, lambda: T.Pad(1, keys=["sound"])),
    ],
)
def test_bad_input_is_refused(error, call):
    with pytest.raises(error):
        call()


def test_rotating_a_picture_of_unknown_size_is_left_to_eager_mode():
    def turned(img):
        return proa.vision.transforms.rotate(img, 30)

    img = proa.rand([3, 4, 6])
    static = proa.jit.to_static(turned, input_spec=[proa.static.InputSpec([None, None, None])])
    with pytest.warns(UserWarning, match="known height and width"):
        assert static(img).tolist() == turned(img).tolist()
