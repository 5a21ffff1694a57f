import numpy as np
import pytest

from linepatrol.finder import maps
from linepatrol.finder.following import follow_conductors
from linepatrol.render.conductors import span

SHAPE = (150, 250)
CELLS = (np.mgrid[: SHAPE[0], : SHAPE[1]][::-1].reshape(2, -1).T + 0.5) * maps.STRIDE


def perfect_maps(bands):
    values = np.zeros((4, len(CELLS)), np.float32)
    for band in bands:
        along, across = band.locate(CELLS)
        _, tangents, radii = band.at(along)
        heat = np.exp(-0.5 * (across / np.maximum(0.35 * radii, 2.4)) ** 2) * (along > 0) * (along < band.length_px)
        doubled, own = (tangents @ (1, 1j)) ** 2, heat > values[0]
        values[:, own] = np.array([heat, np.log(radii / maps.UNIT_RADIUS_PX), doubled.real, doubled.imag])[:, own]
    return {
        f"conductor_{name}": value.reshape(SHAPE)
        for name, value in zip(("centre", *maps.BAND_VALUES), values, strict=True)
    }


def wire(y=300, angle=0.2, radius=1, sag=0.01, length=900):
    return span(np.array([500, y]), angle, length, radius, sag)


@pytest.mark.parametrize(
    "bands",
    [
        pytest.param([], id="none"),
        pytest.param([wire()], id="thin"),
        pytest.param([wire(angle=1.3, radius=30, length=560)], id="wide"),
        pytest.param([wire(400, 0, sag=0.18)], id="bent"),
        pytest.param([wire(), wire(314)], id="bundle"),
        pytest.param([wire(), wire(angle=-0.3)], id="crossing"),
    ],
)
def test_each_conductor_is_followed_once_from_end_to_end(bands):
    found = [trace.band for trace in follow_conductors(perfect_maps(bands), (0, 60))]
    assert len(found) == len(bands)
    for band in bands:
        (own,) = (one for one in found if np.abs(band.locate(one.axis_xy)[1]).max() < 2)
        assert (own.length_px, own.radius_px) == pytest.approx((band.length_px, band.radius_px), rel=0.06)


def test_a_conductor_goes_on_behind_steel():
    outputs = perfect_maps([wire()])
    outputs["conductor_centre"][:, 100:110] = 0
    (trace,) = follow_conductors(outputs, (0, 60))
    assert trace.band.length_px > 850
