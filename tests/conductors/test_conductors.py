"""The shipped models, on rendered conductors whose truth is exact."""

import numpy as np
import pytest
import simplejpeg

from linepatrol import Inspector
from linepatrol.geometry import filled, iou, shared_share
from linepatrol.render.line_hardware import HARDWARE

SEEDS = range(12)


def broken(length):
    return lambda conductor, rng, at: conductor.break_strands(rng, at, length)


def burnt(conductor, rng, at):
    conductor.damage_surface(rng, at, "burn")


def finds(result, label):
    return any(one.kind == label.kind and shared_share(one.box, label.box) > 0.6 for one in result.findings)


@pytest.mark.parametrize(("width", "angle_deg"), [(16, 0), (24, 40), (60, 90), (160, 170)])
def test_a_sound_conductor_is_found_measured_and_assessed(inspector, conductor_photo, width, angle_deg):
    scene = conductor_photo(width=width, angle_deg=angle_deg)
    result = inspector.inspect(scene.rgb)
    (conductor,) = result.conductors
    assert (conductor.assessable, result.findings, result.strings) == (True, [], [])
    assert conductor.width_px == pytest.approx(width, rel=0.2)
    assert np.abs(scene.conductors[0].band.locate(np.array(conductor.axis))[1]).max() < width / 2


@pytest.mark.parametrize(
    ("view", "reason"),
    [
        ({"width": 2}, "too thin"),
        ({"width": 7}, "too thin"),
        ({"width": 7, "size": (4000, 2250)}, "too thin"),
        ({"width": 20, "blur": 4.5}, "blurred"),
    ],
)
def test_what_cannot_show_a_strand_never_passes_as_sound(inspector, conductor_photo, view, reason):
    (conductor,) = inspector.inspect(conductor_photo(**view).rgb).conductors
    assert (conductor.assessable, conductor.reason.removeprefix("partly ")) == (False, reason)


@pytest.mark.parametrize(
    "dress",
    [
        pytest.param(broken(4), id="short break"),
        pytest.param(broken(14), id="long break"),
        pytest.param(lambda conductor, rng, at: conductor.lift_strands(rng, at, 10), id="lifted"),
        pytest.param(burnt, id="burn"),
        pytest.param(lambda conductor, rng, at: conductor.damage_surface(rng, at, "corrosion"), id="corrosion"),
    ],
)
def test_damage_is_found(inspector, conductor_photo, dress):
    scenes = [conductor_photo(dress, angle_deg=15 * seed, seed=seed) for seed in SEEDS]
    assert np.mean([finds(inspector.inspect(scene.rgb), label) for scene in scenes for label in scene.boxes]) >= 0.8


def test_hardware_is_not_damage(inspector, conductor_photo):
    results = [
        inspector.inspect(conductor_photo(draw, width=18, seed=seed).rgb) for draw in HARDWARE for seed in range(4)
    ]
    assert sum(bool(result.findings) for result in results) <= 1
    assert np.mean([any(one.assessable for one in result.conductors) for result in results]) >= 0.9


def test_a_small_break_in_a_large_photo_is_not_lost(inspector, conductor_photo, tmp_path):
    scene = conductor_photo(broken(30 / 8), width=16, size=(5472, 3648))
    (file := tmp_path / "zoom.jpg").write_bytes(simplejpeg.encode_jpeg(scene.rgb, 90))
    (finding,) = inspector.inspect(file).findings
    assert (finding.kind, finding.conductor) == ("broken_strand", 0) and iou(finding.box, scene.boxes[0].box) > 0.4


def test_damage_is_outlined_and_measured(inspector, conductor_photo):
    overlaps, ratios = [], []
    for scene in (conductor_photo(burnt, width=50, angle_deg=35, seed=seed) for seed in range(8)):
        true = scene.mask > 0
        along, across = scene.conductors[0].band.locate(np.argwhere(true)[:, ::-1] + 0.5)
        for finding in (finding for finding in inspector.inspect(scene.rgb).findings if finding.size):
            found, size = filled(finding.polygons, (900, 600)), finding.size
            overlaps.append((true & found).sum() / (true | found).sum())
            ratios.append(
                (size.area_px / true.sum(), size.length_px / np.ptp(along), size.width_share * 50 / np.ptp(across))
            )
    assert len(overlaps) >= 7 and np.median(overlaps) > 0.7
    assert np.median(ratios, axis=0) == pytest.approx((1, 1, 1), rel=0.2)


def test_millimetres_come_only_with_a_diameter(inspector, conductor_photo):
    scene = conductor_photo(burnt, width=50, angle_deg=35)
    (plain,), (sized,) = (one.inspect(scene.rgb).findings for one in (inspector, Inspector(conductor_diameter_mm=25)))
    assert (plain.size.area_mm2, plain.size.length_mm) == (None, None)
    assert (sized.size.area_mm2, sized.size.length_mm) == pytest.approx(
        (plain.size.area_px / 4, plain.size.length_px / 2), rel=0.2
    )


@pytest.mark.parametrize("width", [10, 14])
def test_a_light_jpeg_is_read_as_its_pixels_are(inspector, conductor_photo, tmp_path, width):
    content = simplejpeg.encode_jpeg(conductor_photo(width=width, size=(4000, 2250)).rgb, 80)
    (file := tmp_path / "a.jpg").write_bytes(content)
    light, whole = (inspector.inspect(source).conductors[0] for source in (file, simplejpeg.decode_jpeg(content)))
    assert light == whole
