import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linepatrol.geometry import Band, Strip, find_peaks, iou


@st.composite
def bands(draw):
    angle, length = draw(st.floats(0, 6.28)), draw(st.floats(200, 500))
    sag, radius, taper = draw(st.floats(-0.04, 0.04)), draw(st.floats(8, 18)), draw(st.floats(-0.2, 0.2))
    steps = np.linspace(-1, 1, 13)
    frame = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    axis = 300 + np.stack([steps * length / 2, sag * length * (1 - steps**2)], axis=1) @ frame
    return Band(axis, radius * (1 + taper * steps))


@given(bands(), st.floats(0, 1), st.floats(0, 1))
def test_a_point_survives_the_trip_from_strip_to_photo_and_back(band, x, y):
    strip = Strip.along(band, 64, 24, width_step=4)
    point = np.array([[x * strip.width, y * strip.height]])
    assert strip.width % 4 == 0
    assert strip.from_photo(strip.to_photo(point)) == pytest.approx(point, abs=0.7)


@given(bands())
def test_a_sagging_tapering_band_comes_out_straight_and_even(band):
    photo = cv2.fillPoly(np.zeros((600, 600), np.uint8), [(band.polygon() - 0.5).round().astype(np.int32)], 255)
    pixels = Strip.along(band, 64, 24).sample(photo, (0, 0, 600, 600))[:, 8:-8]
    assert pixels[14:50].min() > 200
    assert pixels[:2].max() < 50 and pixels[-2:].max() < 50


@given(bands())
def test_the_band_around_a_mask_is_the_band_that_drew_it(band):
    mask = cv2.fillPoly(np.zeros((600, 600), np.uint8), [(band.polygon() - 0.5).round().astype(np.int32)], 1)
    fitted = Band.around(mask)
    assert fitted.length_px == pytest.approx(band.length_px, rel=0.04)
    assert fitted.radius_px == pytest.approx(band.radius_px, rel=0.25)
    assert np.abs(band.locate(fitted.axis_xy)[1]).max() < 0.35 * band.radius_px


@pytest.mark.parametrize(
    ("curve", "expected"),
    [([], []), ([0, 0, 0], []), ([0, 1, 1, 0], [1]), ([0, 0.8, 0, 1, 0], [3]), ([1, 0, 0, 0.6], [0, 3])],
)
def test_peaks(curve, expected):
    assert find_peaks(np.array(curve, dtype=float), 0.5, 3).tolist() == expected


@pytest.mark.parametrize(("other", "expected"), [((5, 5, 5, 5), 0), ((10, 0, 20, 10), 0), ((5, 0, 15, 10), 1 / 3)])
def test_iou(other, expected):
    assert iou((0, 0, 10, 10), other) == pytest.approx(expected)
