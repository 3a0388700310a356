"""Changes of colour, against their definitions."""

import colorsys
import random

import numpy as np
import pytest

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


@pytest.mark.parametrize("bad", [PICTURE / 255, PICTURE[..., :2], PICTURE[None], "cat.png"])
def test_other_pictures_are_refused(bad):
    with pytest.raises(NotImplementedError, match="uint8 array"):
        ColorJitter(0.1)(bad)
