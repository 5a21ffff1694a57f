import numpy as np
import pytest

from linepatrol.finder import maps
from linepatrol.finder.tracing import trace_bands


def maps_of(*segments, radius=10):
    outputs = {name: np.zeros((100, 100)) for name in maps.PROBABILITIES + maps.VALUES}
    points = (np.mgrid[:100, :100][::-1].transpose(1, 2, 0) + 0.5) * maps.STRIDE
    for start, end in np.array(segments, dtype=float).reshape(-1, 2, 2):
        length = np.hypot(*(end - start))
        dx, dy = (end - start) / length
        along, across = (points - start) @ (dx, dy), (points - start) @ (-dy, dx)
        heat = np.exp(-0.5 * (across / (0.35 * radius)) ** 2) * (along > 0) * (along < length)
        own = heat > outputs["string_centre"]
        outputs["string_centre"][own] = heat[own]
        outputs["string_cos2"][own], outputs["string_sin2"][own] = dx * dx - dy * dy, 2 * dx * dy
        outputs["string_log_radius"][own] = np.log(radius / maps.UNIT_RADIUS_PX)
    return outputs


@pytest.mark.parametrize(
    ("segments", "lengths"),
    [
        pytest.param([], [], id="nothing"),
        pytest.param([((50, 50), (290, 230))], [300], id="slanted"),
        pytest.param([((50, 200), (180, 200)), ((205, 200), (350, 200))], [300], id="behind a tower member"),
        pytest.param([((20, 200), (160, 200)), ((240, 200), (380, 200))], [140, 140], id="in line"),
        pytest.param([((80, 40), (200, 200)), ((320, 40), (200, 200))], [200, 200], id="V"),
        pytest.param([((50, 200), (350, 200)), ((200, 100), (200, 300))], [200, 300], id="crossing"),
        pytest.param([((50, 170), (350, 170)), ((50, 215), (350, 215))], [300, 300], id="parallel"),
    ],
)
def test_each_string_becomes_one_band(segments, lengths):
    bands = [trace.band for trace in trace_bands(maps_of(*segments))]
    assert sorted(band.length_px for band in bands) == pytest.approx(lengths, abs=16)
    assert all(band.radius_px == pytest.approx(10) for band in bands)
