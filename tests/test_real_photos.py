"""Floors on the real development sets, by the independent scorer. The current figures are in docs/model-card.md."""

import json
import subprocess
import sys

import pytest


@pytest.fixture
def scores(cli, shared, tmp_path):
    def score(name, *options):
        test = shared / "data" / name / "test"
        assert cli("inspect", test / "images", "--out", tmp_path, *options).exit_code == 0
        command = [sys.executable, shared / "score.py", test / "truth.json", tmp_path / "results.jsonl", "--json"]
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
    assert scores(name, "--min-confidence", 0.01)["string"]["ap50"] >= 0.9
