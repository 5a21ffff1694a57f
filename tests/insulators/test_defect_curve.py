import numpy as np
import pytest

from linepatrol.insulators.defect_curve import defect_curve

PITCH = 24


def comb(missing, string=40, ground=200, discs=30):
    grey = np.full((48, discs * PITCH), ground, np.uint8)
    grey[18:30] = string
    for disc in set(range(discs)) - set(missing):
        grey[1:-1, disc * PITCH + 8 : disc * PITCH + 16] = string
    return grey


@pytest.mark.parametrize("shades", [(40, 200), (220, 60)], ids=["dark string", "bright string"])
@pytest.mark.parametrize(
    ("missing", "expected"),
    [([], []), ([4], [(4, 1)]), ([8], [(8, 1)]), ([10, 11], [(10.5, 2)]), ([4, 24], [(4, 1), (24, 1)])],
)
def test_gaps_are_placed_and_counted_once(missing, expected, shades):
    grey = comb(missing, *shades)
    curve = defect_curve(grey, np.ones_like(grey), 1.3)
    assert [anomaly.missing for anomaly in curve.anomalies] == [count for _, count in expected]
    middles = [(anomaly.start + anomaly.end) / 2 / PITCH - 0.5 for anomaly in curve.anomalies]
    assert middles == pytest.approx([middle for middle, _ in expected], abs=0.3)
    assert len(curve.peaks) == 30 - len(missing)


def test_a_higher_threshold_flags_fewer_gaps():
    grey = comb([4, 17, 18])
    assert [len(defect_curve(grey, np.ones_like(grey), t_a).anomalies) for t_a in (1.3, 2.5, 3.5)] == [2, 1, 0]


def test_the_mask_keeps_the_background_out():
    grey, mask = comb([10]), np.ones((48, 30 * PITCH), np.uint8)
    grey[:, 10 * PITCH + 8 : 10 * PITCH + 16] = 40  # A dark bar behind the gap.
    assert not defect_curve(grey, mask, 1.3).anomalies
    mask[:18, 10 * PITCH : 11 * PITCH] = mask[30:, 10 * PITCH : 11 * PITCH] = 0
    assert len(defect_curve(grey, mask, 1.3).anomalies) == 1


def test_a_picture_without_discs_is_not_judged():
    grey = np.full((48, 400), 90, np.uint8)
    assert not defect_curve(grey, np.ones_like(grey), 1.3).judged
