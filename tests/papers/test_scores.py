from pathlib import Path

import pytest

from linepatrol.damage.boxes import Boxed
from linepatrol.datasets import BoxLabel, LabelledPhoto
from linepatrol.papers.scores import Detection, above, best_threshold, read_scores
from linepatrol.papers.tables import tables

ROOT = Path(__file__).parents[2]
BOX, ELSEWHERE = (0, 0, 100, 20), (0, 50, 100, 70)
PHOTOS = [LabelledPhoto(image=f"{name}.jpg", boxes=[BoxLabel(kind="string", box=BOX)]) for name in "ab"]
FOUND = [
    [Boxed("string", (0, 0, 80, 20), 0.9), Boxed("string", ELSEWHERE, 0.22)],
    [Boxed("string", BOX, 0.32), Boxed("string", ELSEWHERE, 0.6)],
]


def test_the_threshold_is_the_best_nearest_the_default():
    assert best_threshold(PHOTOS, "string", FOUND, 0.5) == 0.3
    assert best_threshold(PHOTOS, "string", [[], []], 0.5) == 0.5


def test_a_detector_is_scored_at_its_threshold_and_ranked_below_it():
    found = Detection.of(PHOTOS, "string", above(FOUND, {"string": 0.5}), FOUND, 0.5)
    assert (found.hits, found.false_alarms, found.f1, found.mean_iou) == (1, 1, 0.5, 0.8)
    assert found.ap50 == pytest.approx((51 + 50 * 2 / 3) / 101)


@pytest.mark.parametrize("paper", ["a", "b"])
def test_the_page_shows_the_committed_scores(paper):
    scores = read_scores(ROOT / "benchmarks/papers" / paper)
    assert scores and tables(paper, scores) in (ROOT / "docs/papers.md").read_text(encoding="utf-8")
