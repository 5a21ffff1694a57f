import numpy as np
import pytest

from linepatrol.insulators.reading import HIDDEN, UNCLEAR, UNCOUNTED
from linepatrol.insulators.rows import read_row

PITCH = 12


def read(pattern):
    """o is a disc, x a gap, ? a doubtful gap, # a hidden place and _ a place where no curve rises."""
    xs = np.arange((len(pattern) + 4) * PITCH) + 0.5
    row = {name: np.zeros(len(xs)) for name in ("disc", "gap", "hidden", "offset")}
    for index, sign in enumerate(pattern):
        distance = np.abs(xs - (index + 2.5) * PITCH)
        row["disc"] += (sign == "o") * np.exp(-0.5 * (distance / 2) ** 2)
        row["gap"] += {"x": 0.95, "?": 0.45}.get(sign, 0) * (distance < PITCH / 2)
        row["hidden"] += (sign == "#") * (distance < PITCH / 2)
    return read_row(row, np.abs(xs - len(xs) / 2) < (len(pattern) / 2 + 0.3) * PITCH, 22, threshold=0.5)


@pytest.mark.parametrize(
    ("pattern", "gaps"),
    [
        ("oooooooo", []),
        ("oooxoooo", [(4, 1)]),
        ("xooooooo", [(1, 1)]),
        ("ooooooxx", [(7, 2)]),
        ("oooxxxxxoooo", [(4, 5)]),
        ("ooxoxooooxxxoo", [(3, 1), (5, 1), (10, 3)]),
    ],
)
def test_gaps_are_numbered_and_counted(pattern, gaps):
    reading = read(pattern)
    assert [(gap.disc, gap.count) for gap in reading.gaps] == gaps
    assert (reading.discs, reading.reason) == (len(pattern), None)


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("________", UNCOUNTED),
        ("ooo##ooo", HIDDEN),
        ("ooo_oooo", UNCLEAR),
        ("ooo?oooo", UNCLEAR),
        ("oooo______", UNCOUNTED),
    ],
)
def test_a_place_that_is_neither_disc_nor_gap_keeps_a_row_from_passing(pattern, reason):
    assert read(pattern).reason == reason


def test_hidden_discs_count_towards_the_number_of_a_gap_behind_them():
    assert [gap.disc for gap in read("ooo##oooxoo").gaps] == [9]
