import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linepatrol.datasets import BoxLabel, LabelledPhoto
from linepatrol.evaluation.box_scores import box_scores, coco_ap, resamples
from linepatrol.evaluation.mask_scores import in_whole_photos
from linepatrol.evaluation.matching import match
from linepatrol.results import Finding, PhotoResult, StringResult

KINDS = ("string", "missing_disc", "flashover")


def scored(photos, results, kind):
    matches = [match(photo, result, kind) for photo, result in zip(photos, results, strict=True)]
    return box_scores(matches, matches, 0.5, resamples(photos)[:50], coco_ap(photos, results, kind))


def photo_and_result(name, labels, reports):
    """Reports are (kind, box, confidence, assessable)."""
    strings = [
        StringResult(box=box, confidence=p, assessable=sure) for kind, box, p, sure in reports if kind == "string"
    ]
    findings = [Finding(kind=kind, box=box, confidence=p) for kind, box, p, _ in reports if kind != "string"]
    return LabelledPhoto(image=name, boxes=labels), PhotoResult(path=name, strings=strings, findings=findings)


def test_scores_worked_by_hand():
    labels = [BoxLabel(kind="flashover", box=(x, 0, x + 10, 10)) for x in (0, 20, 40, 60)]
    reports = [((0, 0, 10, 10), 0.9), ((90, 0, 99, 9), 0.8), ((20, 0, 30, 6.2), 0.7), ((0, 0, 10, 10), 0.6)]
    photo, result = photo_and_result("a", labels, [("flashover", box, p, True) for box, p in reports])
    row = scored([photo], [result], "flashover")
    assert (row.hits, row.false_alarms, row.f1, row.false_alarms_per_100_photos) == (2, 2, 0.5, 200)
    assert row.mean_iou == pytest.approx(0.81)
    assert row.ap50 == pytest.approx((26 + 25 * 2 / 3) / 101)
    assert row.ap50_95 == pytest.approx(0.3 * row.ap50 + 0.7 * 26 / 101)  # The second hit holds up to an IoU of 0.6.
    assert [one.hits for one in row.sweep if one.threshold in (0.7, 0.75, 0.95)] == [2, 1, 0]


def test_a_kind_that_is_never_reported_scores_nothing():
    photo, result = photo_and_result("a", [BoxLabel(kind="string", box=(0, 0, 9, 9))], [])
    row = scored([photo], [result], "string")
    assert (row.recall, row.ap50, row.ap50_95, row.assessed) == (0, 0, 0, 0)


@settings(max_examples=12)
@given(seed=st.integers(0, 10_000))
def test_it_agrees_with_the_independent_scorer(shared, tmp_path_factory, seed):
    rng, pairs = np.random.default_rng(seed), []

    def box():
        corner = rng.integers(3, size=2) * 40 + rng.uniform(0, 8, size=2)
        return (*corner, *(corner + rng.uniform(15, 30, size=2)))

    for index in range(8):
        labels = [
            BoxLabel(kind=kind, box=box(), doubtful=index and rng.random() < 0.2, roomy=rng.random() < 0.3)
            for kind in KINDS
            for _ in range(rng.integers(not index, 5))
        ]
        reports = [(kind, box(), rng.random(), rng.random() < 0.4) for kind in KINDS for _ in range(rng.integers(12))]
        pairs.append(photo_and_result(f"{index}.jpg", labels, reports))
    photos, results = zip(*pairs, strict=True)
    folder = tmp_path_factory.mktemp("scored")
    (folder / "truth").write_text(json.dumps({photo.image.name: photo.model_dump()["boxes"] for photo in photos}))
    (folder / "results").write_text("\n".join(result.model_dump_json() for result in results))
    theirs = json.loads(
        subprocess.check_output([sys.executable, shared / "score.py", folder / "truth", folder / "results", "--json"])
    )
    for kind in KINDS:
        ours, expected = scored(photos, results, kind).model_dump(), theirs[kind]
        del expected["reported"]
        assert {name: ours[name] for name in expected} == pytest.approx(expected)


def test_intervals_narrow_with_more_scenes_but_not_with_copies():
    def width(count, scenes):
        box = (0, 0, 9, 9)
        pairs = [
            photo_and_result(f"{n}", [BoxLabel(kind="string", box=box)], [("string", box, 1, True)] * (n % 2))
            for n in range(count)
        ]
        for number, (photo, _) in enumerate(pairs):
            photo.group = str(number % scenes)
        low, high = scored(*zip(*pairs, strict=True), "string").intervals["recall"]
        assert low < 0.5 < high
        return high - low

    assert width(200, 200) < width(10, 10) / 2 and width(200, 10) == pytest.approx(width(10, 10))


def test_mask_scores_worked_by_hand():
    true, found = (BoxLabel(kind="surface_damage", box=box) for box in ((0, 0, 20, 10), (10, 0, 40, 10)))
    true.polygons = [true.corners.tolist()]
    photo = LabelledPhoto(image="a", size_wh=(100, 10), boxes=[true])
    finding = Finding(kind=found.kind, box=found.box, confidence=1, polygons=[found.corners.tolist()])
    row = in_whole_photos(
        [photo], [PhotoResult(width=100, height=10, findings=[finding])], found.kind, resamples([photo])
    )
    assert (row.thing.dice, row.thing.iou, row.thing.precision, row.thing.recall) == pytest.approx(
        (0.4, 0.25, 1 / 3, 0.5)
    )
    assert (row.pixel_accuracy, row.mpa, row.miou) == pytest.approx((0.7, (0.5 + 0.75) / 2, (0.25 + 6 / 9) / 2))
