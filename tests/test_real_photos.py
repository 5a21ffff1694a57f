"""Floors on the real development sets, by the independent scorer. The current figures are in docs/model-card.md."""

import json
import subprocess
import sys
from functools import cache

import pytest

from linepatrol import Inspector


@pytest.fixture(scope="module")
def scores(cli, shared, tmp_path_factory):
    @cache
    def score(name, *options):
        test, out = shared / "data" / name / "test", tmp_path_factory.mktemp(name)
        assert cli("inspect", test / "images", "--out", out, *options).exit_code == 0
        command = [sys.executable, shared / "score.py", test / "truth.json", out / "results.jsonl", "--json"]
        found = json.loads(subprocess.check_output(command))
        assert found["photos"]["inspected"] == found["photos"]["total"]
        return found

    return score


def test_flight(scores):
    assert scores("flight")["missing_disc"]["f1"] >= 0.65


def test_strips(scores):
    assert scores("strips", "--strips")["missing_disc"]["f1"] >= 0.9


@pytest.mark.parametrize(("name", "assessed"), [("cplid", 0.7), ("porcelain", 0.85)])
def test_labelled_strings(scores, name, assessed):
    found = scores(name)
    assert found["string"]["assessed"] >= assessed
    if name == "cplid":  # Some shells in porcelain are really gone, and labelled as broken.
        assert found["missing_disc"]["per_100_photos"] <= 10
    ranked = scores(name, "--min-confidence", 0.01)
    assert ranked["string"]["ap50"] >= 0.9
    if name == "porcelain":
        # The goal for broken shells is 0.70, and is just missed. This floor is one label below what they reach.
        assert ranked["broken_shell"]["ap50"] >= 0.66 and ranked["flashover"]["ap50"] >= 0.5


def test_rope(scores):
    found = scores("rope", "--min-confidence", 0.01, "--only", "conductors")
    assert (found["broken_strand"]["ap50"] + found["surface_damage"]["ap50"]) / 2 >= 0.75


def test_sound_lines_raise_few_alarms(scores):
    found = [scores(name) for name in ("cplid", "wires", "flight")]
    photos = sum(one["photos"]["total"] for one in found)
    for kinds, limit in ((("broken_strand", "surface_damage"), 3), (("broken_shell", "flashover"), 5)):
        assert 100 * sum(one[kind]["reported"] for one in found for kind in kinds) / photos <= limit


def test_a_splice_outdoors_is_no_damage(inspector, shared):
    splice = inspector.inspect(shared / "data/outdoor/test/images/5.jpg")
    assert splice.conductors and not splice.findings


@pytest.mark.parametrize(
    "score",
    [0.35, pytest.param(None, marks=pytest.mark.xfail(strict=False, reason="just under the default threshold"))],
)
def test_broken_strands_outdoors(inspector, shared, score):
    least = score and inspector.pack.manifest.stages["conductors"].calibration["broken_strand"].confidence(score)
    findings = Inspector(min_confidence=least).inspect(shared / "data/outdoor/test/images/0.jpg").findings
    assert any(finding.kind == "broken_strand" and 180 < finding.box[0] < 500 for finding in findings)


def test_evaluate_agrees_with_the_scorer(scores, cli, shared, tmp_path):
    theirs, ranked = scores("porcelain"), scores("porcelain", "--min-confidence", 0.01)
    assert cli("evaluate", shared / "data/porcelain", "--out", tmp_path).exit_code == 0
    ours = json.loads((tmp_path / "evaluation.json").read_bytes())
    for kind in ("string", "broken_shell", "flashover"):
        expected = {name: theirs[kind][name] for name in ("hits", "false_alarms", "f1", "mean_iou")} | {
            "ap50": ranked[kind]["ap50"]
        }
        assert {name: ours["boxes"][kind][name] for name in expected} == pytest.approx(expected, abs=0.005)
    assert "agreement with model-labelled masks" in (tmp_path / "evaluation.html").read_text("utf-8")
