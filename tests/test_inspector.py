"""The shipped models, on rendered strings whose truth is exact."""

from itertools import islice

import numpy as np
import pytest
from PIL import ExifTags, Image

from linepatrol import Inspector, LinepatrolError
from linepatrol.geometry import iou
from linepatrol.render.clips import flown


def only(items):
    assert len(items) == 1, items
    return items[0]


def gaps_in(result):
    return [finding for finding in result.findings if finding.kind == "missing_disc"]


def true_boxes(scene, kind):
    return [label.box for label in scene.boxes if label.kind == kind]


def holds(box, disc):
    return box[0] < disc.x < box[2] and box[1] < disc.y < box[3]


@pytest.mark.parametrize("material", ["glass", "porcelain"])
@pytest.mark.parametrize("angle_deg", [0, 35, 90, 140, 250])
def test_a_gap_is_placed_and_numbered_from_the_upper_end(inspector, string_photo, material, angle_deg):
    scene = string_photo([(0, 4)], material, angle_deg=angle_deg)
    result = inspector.inspect(scene.rgb)
    string, finding = only(result.strings), only(result.findings)
    assert iou(string.box, only(true_boxes(scene, "string"))) > 0.7
    assert (string.assessable, only(string.rows).discs) == (True, 14)
    assert string.numbered_from == ("left end" if angle_deg == 0 else "upper end")
    assert (finding.kind, finding.disc, finding.count) == ("missing_disc", 10 if angle_deg > 180 else 5, 1)
    assert holds(finding.box, scene.strings[0].rows[0][4])


@pytest.mark.parametrize(("first", "count"), [(0, 1), (13, 1), (5, 2), (5, 3), (4, 5)])
def test_end_discs_and_runs(inspector, string_photo, first, count):
    result = inspector.inspect(string_photo([(0, first + step) for step in range(count)]).rgb)
    finding = only(result.findings)
    assert (finding.disc, finding.count, only(result.strings).rows[0].discs) == (first + 1, count, 14)


@pytest.mark.parametrize(
    ("missing", "least_reported", "most_reported", "most_passed"),
    [(None, 0, 1, 24), (6, 24, 24, 0), (0, 12, 24, 3), (13, 15, 24, 2)],
    ids=["sound", "inner disc", "cap end", "pin end"],
)
def test_strings_of_many_makes(inspector, string_photo, missing, least_reported, most_reported, most_passed):
    """Fittings can look just like a bare cap, so end discs are held to less than inner ones."""
    gaps = [] if missing is None else [(0, missing)]
    scenes = [string_photo(gaps, ("glass", "porcelain")[seed % 2], seed=seed, size=(700, 600)) for seed in range(24)]
    results = [inspector.inspect(scene.rgb) for scene in scenes]
    passed = sum(not result.findings and all(one.assessable for one in result.strings) for result in results)
    assert all(result.strings for result in results)
    assert least_reported <= sum(bool(gaps_in(result)) for result in results) <= most_reported
    assert (17 if missing is None else 0) <= passed <= most_passed


@pytest.mark.parametrize("row", [0, 1])
def test_twins_are_one_string_and_each_row_is_read(inspector, string_photo, row):
    scene = string_photo([(row, 9)], "porcelain", discs=20, rows=2, radius=17)
    result = inspector.inspect(scene.rgb)
    finding = only(result.findings)
    assert [row.discs for row in only(result.strings).rows] == [20, 20]
    assert (finding.row, finding.disc) == (row, 10)
    assert holds(finding.box, scene.strings[0].rows[row][9])


@pytest.mark.parametrize(
    "view",
    [
        pytest.param({"sag": 0.03, "discs": 26, "radius": 16}, id="sagging"),
        pytest.param({"radius": 115, "discs": 7, "angle_deg": 5}, id="filling the frame"),
        pytest.param({"radius": 26, "size": (4000, 2250)}, id="small in a large photo"),
        pytest.param({"tilt_deg": -45}, id="tilted"),
    ],
)
def test_hard_views(inspector, string_photo, view):
    scene = string_photo([(0, 3)], **view)
    assert holds(only(inspector.inspect(scene.rgb).findings).box, scene.strings[0].rows[0][3])


@pytest.mark.parametrize("material", ["glass", "porcelain"])
def test_sound_strings_are_counted_and_raise_no_alarm(inspector, string_photo, material):
    result = inspector.inspect(string_photo(material=material, discs=18, radius=18).rgb)
    string = only(result.strings)
    assert (string.assessable, string.composite, only(string.rows).discs, result.findings) == (True, False, 18, [])


def test_composite_strings_are_found_and_show_no_gap(inspector, string_photo):
    results = [
        inspector.inspect(string_photo(material="composite", discs=18, radius=18, seed=seed).rgb) for seed in range(10)
    ]
    assert (
        not any(map(gaps_in, results))
        and sum(one.string is not None for result in results for one in result.findings) <= 2
    )
    assert sum(result.strings[0].composite for result in results) >= 6


@pytest.mark.parametrize(
    ("view", "reason"),
    [
        ({"radius": 3.5, "size": (640, 480), "blur": 0.4}, "too small"),
        ({"tilt_deg": 75, "discs": 20}, "seen end-on"),
        ({"blur": 6, "radius": 13, "size": (2400, 1800)}, "blurred"),
        ({"bar_px": 50}, "partly hidden"),
    ],
)
def test_what_cannot_be_read_never_passes_as_sound(inspector, string_photo, view, reason):
    string = only(inspector.inspect(string_photo(**view).rgb).strings)
    assert (string.assessable, string.reason) == (False, reason)


def test_the_links_of_a_string_are_no_string(inspector, flight):
    """In some of these views the socket below a bare cap looks like five tiny discs with a gap."""
    rgb = np.asarray(Image.open(flight[0].image))
    for frame in islice(flown(rgb, [(900, 600, 0.6), (1500, 800, 0.7)], 2, (1280, 720)), 40, None):
        assert min(np.mean(string.radii_px) for string in inspector.inspect(frame).strings) > 12


def test_a_string_that_leaves_the_picture_says_so(inspector, string_photo):
    rgb = string_photo(angle_deg=0).rgb
    assert not only(inspector.inspect(rgb).strings).cut_off
    assert only(inspector.inspect(rgb[:, :660]).strings).cut_off


@pytest.mark.parametrize("shape", [(1, 2), (3, 2000), (2000, 3), (12, 20_000), (200, 640)])
@pytest.mark.parametrize("settings", [{}, {"strips": True}, {"strips": True, "method": "classic"}])
def test_blank_pictures_hold_nothing_sound(shape, settings):
    result = Inspector(**settings).inspect(np.full((*shape, 3), 128, np.uint8))
    assert (result.status, result.findings) == ("inspected", [])
    assert not any(string.assessable for string in result.strings)


def test_a_path_an_image_and_an_array_agree(inspector, string_photo, tmp_path):
    rgb = string_photo([(0, 4)]).rgb
    Image.fromarray(rgb).save(file := tmp_path / "a.png")
    untouched = rgb.copy()
    findings = [only(inspector.inspect(source).findings) for source in (file, str(file), Image.open(file), rgb)]
    assert all(finding == findings[0] for finding in findings)
    assert np.array_equal(rgb, untouched)


@pytest.mark.parametrize(
    ("name", "mode", "turn", "orientation"),
    [
        ("a.jpg", "RGB", Image.Transpose.ROTATE_90, 6),
        ("a.jpg", "RGB", Image.Transpose.TRANSVERSE, 7),
        ("a.jpg", "CMYK", Image.Transpose.ROTATE_180, 3),
        ("a.png", "RGBA", Image.Transpose.FLIP_LEFT_RIGHT, 2),
        ("a.tif", "RGB", Image.Transpose.ROTATE_270, 8),
        ("a.webp", "RGB", Image.Transpose.TRANSPOSE, 5),
    ],
)
def test_findings_are_upright_in_every_format(inspector, string_photo, tmp_path, name, mode, turn, orientation):
    rgb, exif = string_photo([(0, 4)]).rgb, Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(rgb).convert(mode).transpose(turn).save(tmp_path / name, quality=95, exif=exif)
    clean, saved = (only(inspector.inspect(source).findings) for source in (rgb, tmp_path / name))
    assert (saved.kind, saved.disc, saved.box) == (clean.kind, clean.disc, pytest.approx(clean.box, abs=3))


@pytest.mark.parametrize("method", ["learned", "classic"])
@pytest.mark.parametrize("standing", [False, True])
def test_strips(string_photo, method, standing):
    scene = string_photo([(0, 11)], "porcelain", discs=30, angle_deg=0, tilt_deg=0, radius=14, ground=235)
    x0, y0, x1, y1 = map(int, only(true_boxes(scene, "string")))
    strip = scene.rgb[y0 - 1 : y1 + 1, x0:x1]
    finding = only(Inspector(strips=True, method=method).inspect(strip.swapaxes(0, 1) if standing else strip).findings)
    assert finding.box[standing] < scene.strings[0].rows[0][11].x - x0 < finding.box[2 + standing]


def test_the_classic_method_runs_behind_the_finder(string_photo):
    scene = string_photo([(0, 11)], "porcelain", discs=30, tilt_deg=0, radius=22, ground=235)
    assert holds(only(Inspector(method="classic").inspect(scene.rgb).findings).box, scene.strings[0].rows[0][11])
    assert not gaps_in(Inspector(method="classic", anomaly_threshold=2.6).inspect(scene.rgb))


def test_min_confidence_replaces_the_thresholds(inspector, flight):
    counts = [len(Inspector(min_confidence=least).inspect(flight[0].image).findings) for least in (0.01, 1)]
    assert counts[0] >= len(inspector.inspect(flight[0].image).findings) > counts[1] == 0


@pytest.mark.parametrize(
    "settings",
    [{"method": "magic"}, {"min_confidence": 50}, {"anomaly_threshold": 1.3}, {"engine": "x"}, {"threads": 0}],
)
def test_wrong_settings_are_refused(settings):
    with pytest.raises(LinepatrolError):
        Inspector(**settings)


@pytest.mark.parametrize("source", [None, b"bytes", Image.new("RGB", (0, 0)), "nowhere.jpg"])
def test_what_is_no_photo_is_refused(inspector, source):
    with pytest.raises(LinepatrolError):
        inspector.inspect(source)


def test_an_ordinary_photo_is_not_taken_for_a_strip(flight):
    with pytest.raises(LinepatrolError, match="not a straightened string"):
        Inspector(strips=True).inspect(flight[0].image)
