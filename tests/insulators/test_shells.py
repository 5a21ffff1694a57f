"""The shipped models, on rendered porcelain."""

import numpy as np
import pytest

from linepatrol.geometry import shared_share
from linepatrol.insulators import ShellExaminer
from linepatrol.results import Finding


@pytest.mark.parametrize(("kind", "least"), [("broken_shell", 0.8), ("flashover", 0.4)])
def test_a_damaged_disc_is_one_finding_with_its_number(inspector, string_photo, kind, least):
    right = []
    for seed in range(12):
        scene = string_photo(
            material="porcelain", discs=10, radius=40, tilt_deg=-30, damaged=((0, 4, kind),), seed=seed
        )
        result = inspector.inspect(scene.rgb)
        assert (
            sum(one.disc == 5 for one in result.findings) <= 1
            and sum(one.string is not None for one in result.findings) <= 2
            and result.strings[0].shells_assessed
        )
        for box in (label.box for label in scene.boxes if label.kind == kind):
            right.append(
                any((one.kind, one.disc) == (kind, 5) and shared_share(one.box, box) > 0.5 for one in result.findings)
            )
    assert len(right) >= 9 and np.mean(right) >= least


def test_small_shells_do_not_pass_as_checked(inspector, string_photo):
    (string,) = inspector.inspect(string_photo(material="porcelain", radius=9, size=(640, 480)).rgb).strings
    assert string.assessable and not string.shells_assessed


@pytest.mark.parametrize(
    ("gap", "shell", "kept"),
    [
        ({}, {}, ["broken_shell"]),
        ({}, {"confidence": 0.3}, ["missing_disc"]),
        ({"confidence": 0.995}, {}, ["missing_disc"]),
        ({"count": 3}, {}, ["missing_disc"]),
        ({}, {"kind": "flashover"}, ["missing_disc"]),
        ({"confidence": 0.1}, {"kind": "flashover"}, ["flashover"]),
        ({}, {"disc": 7, "box": (90, 0, 99, 9)}, ["missing_disc", "broken_shell"]),
    ],
)
def test_a_shell_and_a_gap_on_one_disc_become_one(gap, shell, kept):
    examiner = ShellExaminer(None, {"missing_disc": 0.9, "broken_shell": 0.5, "flashover": 0.5})
    place = {"box": (0, 0, 20, 20), "row": 0, "disc": 3}
    gaps = [Finding(**place | {"kind": "missing_disc", "confidence": 0.95} | gap)]
    damage = [Finding(**place | {"kind": "broken_shell", "confidence": 0.8} | shell)]
    assert [finding.kind for finding in examiner.one_for_each_disc(gaps, damage)] == kept
