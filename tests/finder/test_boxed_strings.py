import numpy as np
import pytest

from linepatrol.damage.boxes import CORNERS, BoxDetector
from linepatrol.finder.boxed_strings import HIDDEN, NO_OUTLINE, STUBBY, TOO_SMALL, BoxFinder, Filter, Outliner
from linepatrol.geometry import iou
from linepatrol.insulators import ClassicReader, assess_strings
from linepatrol.media import Frame
from linepatrol.runtime import Model


def detector(*rows, kinds=("string",)):
    return BoxDetector(Model(lambda batch: np.array(rows).T[None], [*CORNERS, *kinds]), 64, kinds)


@pytest.mark.parametrize(
    ("box", "others", "reason"),
    [
        ((0, 0, 400, 100), [], None),
        ((0, 0, 100, 400), [(95, 0, 195, 400)], None),
        ((0, 0, 140, 30), [], None),
        ((0, 0, 120, 30), [], TOO_SMALL),
        ((0, 0, 390, 100), [], STUBBY),
        ((0, 0, 400, 100), [(100, 0, 200, 400)], HIDDEN),
    ],
)
def test_the_filter_defers_small_stubby_and_hidden_strings(box, others, reason):
    assert Filter(t_crop=16, min_aspect=4).why_deferred(box, others, (1000, 1000)) == reason


def test_boxes_are_suppressed_within_their_kind_and_stretched_back():
    rows = [(0.1, 0.2, 0.5, 0.4, 0.9, 0), (0.12, 0.2, 0.5, 0.4, 0.8, 0.7), (0.8, -0.1, 1.2, 0.5, 0.3, 0.1)]
    found = detector(*rows, kinds=("a", "b")).detect(
        Frame.from_pixels(np.zeros((100, 200, 3), np.uint8)), {"a": 0.2, "b": 0.2}
    )
    assert [(kind, np.round(box).tolist(), confidence) for kind, box, confidence in found] == [
        ("a", [20, 20, 100, 40], 0.9),
        ("a", [160, 0, 200, 50], 0.3),
        ("b", [24, 20, 100, 40], 0.7),
    ]


def test_a_scrap_in_the_corner_of_a_box_is_no_part_of_the_outline():
    rgb = np.zeros((100, 400, 3), np.uint8)
    rgb[60:80, 30:180] = rgb[60:80, 200:370] = rgb[22:28, 30:50] = 255
    outliner = Outliner(Model(lambda batch: batch[None, ..., 0] / 255, ["string"]), 128)
    pieces = outliner.outline(Frame.from_pixels(rgb), (20, 20, 380, 90))
    assert [round(piece[:, 1].min()) for piece in pieces] == [60, 60]


def test_a_boxed_string_is_outlined_and_read_and_the_rest_are_listed_as_deferred(string_photo):
    """The networks' parts are played by the true box and by a threshold on a black ground."""
    scene = string_photo(missing=[(0, 11)], discs=30, radius=16, angle_deg=3, tilt_deg=0, ground=0)
    (string,), (gap,) = (
        [label.box for label in scene.boxes if label.kind == kind] for kind in ("string", "missing_disc")
    )
    boxes = detector((*np.divide(string, (1200, 900) * 2), 0.9), (0, 0, 0.2, 0.2, 0.8), (0.3, 0.9, 0.9, 1, 0.7))
    outliner = Outliner(Model(lambda batch: (batch.max(axis=3) > 60)[None].astype(np.float32), ["string"]), 256)
    found = BoxFinder(boxes, Filter(16, 4), outliner, 0.5, 0.5).find(frame := Frame.from_pixels(scene.rgb)).strings
    strings, findings = assess_strings(frame, found, ClassicReader(1.3), None, {"string": 0.5, "missing_disc": 0.5})
    assert [(one.assessable, one.reason) for one in strings] == [(True, None), (False, STUBBY), (False, NO_OUTLINE)]
    assert [iou(finding.box, gap) > 0.2 for finding in findings] == [True]
