import numpy as np
import pytest

from linepatrol.conductors import BoxExaminer, Segmenter
from linepatrol.damage.boxes import CORNERS, BoxDetector
from linepatrol.geometry import bounding_box
from linepatrol.media import Frame
from linepatrol.runtime import Model, Stage


def test_strands_stay_boxes_and_surface_damage_needs_a_mask():
    """The networks' parts are played by a list of boxes and by a threshold on a black ground."""
    rgb, kinds = np.zeros((200, 400, 3), np.uint8), ("broken_strand", "surface_damage")
    rgb[50:70, 110:150] = 255
    rows = [(0, 0.5, 0.2, 0.9, 0.6, 0), (0.25, 0.2, 0.4, 0.4, 0, 0.3), (0.7, 0.7, 0.9, 0.9, 0, 0.9)]
    detector = BoxDetector(Model(lambda batch: np.array(rows).T[None], [*CORNERS, *kinds]), 64, kinds)
    stage = Stage(
        implementation="u-net", outputs=["damage"], input_px=128, thresholds={}, sha256="", settings={"looks": 1}
    )
    segmenter = Segmenter(model := Model(lambda batch: batch[None, ..., 0] / 255, stage.outputs), stage)
    conductors, (strand, patch) = BoxExaminer(detector, segmenter, dict.fromkeys(kinds, 0.25)).assess(
        Frame.from_pixels(rgb), []
    )
    assert conductors == [] and (strand.kind, strand.polygons) == ("broken_strand", [])
    assert bounding_box(np.concatenate(patch.polygons)) == pytest.approx((110, 50, 150, 70), abs=1)
    assert model.pixels_seen == 2 * 128**2
