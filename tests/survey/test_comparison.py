from dataclasses import replace

import pytest

from linepatrol import assess, compare
from linepatrol.render.simulation import Errors, Gap
from linepatrol.survey.decisions import Changes, Decision

KEPT, GROWN, MENDED, FRESH, UNFLOWN, FALSE = (
    Gap(*gap) for gap in [(0, 2, 5), (0, 9, 4), (0, 3, 5), (1, 0, 9), (2, 4, 7), (1, 7, 3)]
)


@pytest.fixture
def flights(simulated, tmp_path):
    line, _ = simulated(shots=0)
    before = replace(line, gaps=dict.fromkeys((KEPT, GROWN, MENDED, UNFLOWN, FALSE), 1))
    after = replace(line, gaps={KEPT: 1, GROWN: 2, FRESH: 1, FALSE: 1})

    def store(change=lambda photo: photo, **options):
        old, new = simulated(range(3), before, 1, **options)[1], simulated(range(2), after, 2, 2027, **options)[1]
        new.photos = list(map(change, new.photos))
        truth = old.truth | new.truth
        return (
            old.store(tmp_path / "old", line),
            new.store(tmp_path / "new", line),
            lambda one: truth[one.best.photo_id, one.best.finding.box],
        )

    return store


def judge(survey, gap_of, gap, **changes):
    marks = [one.mark for defect in assess(survey).defects if gap_of(defect) == gap for one in defect.sightings]
    survey.decide(Decision(by="QA", action="set", marks=marks, changes=Changes(**changes)))


def test_two_flights_with_real_errors_show_all_five_outcomes(flights):
    old, new, gap_of = flights(errors=Errors(), shots=16, zoomed=0.3)
    sure = {(gap_of(one.defect), one.outcome) for one in compare(old.folder, new.folder).changes if one.sure}
    assert sure >= {
        (KEPT, "still there"),
        (GROWN, "worse"),
        (MENDED, "repaired"),
        (FRESH, "new"),
        (UNFLOWN, "not seen again"),
    }
    assert {gap for gap, outcome in sure if outcome == "repaired"} == {MENDED}


def test_ids_rejections_and_phases_carry_over_once(cli, flights):
    old, new, gap_of = flights()
    judge(old, gap_of, FALSE, verdict="rejected")
    judge(old, gap_of, GROWN, verdict="rejected")
    judge(old, gap_of, KEPT, verdict="confirmed", phase="L3", severity="critical")
    for _ in range(2):
        run = cli("compare", old.folder, new.folder)
        assert run.exit_code == 0 and "Still rejected: 1" in run.output and len(new.decisions()) == 2
    before, after = ({gap_of(one): one for one in assess(survey).defects} for survey in (old, new))
    assert [after[gap].id == before[gap].id for gap in (KEPT, GROWN, FALSE)] == [True] * 3
    assert [after[gap].verdict for gap in (KEPT, GROWN, FALSE)] == ["unreviewed", "unreviewed", "rejected"]
    assert after[KEPT].entered.phase == "L3" and before[KEPT].id in (
        new.folder / "work-orders-unreviewed.csv"
    ).read_text("utf-8")
    assert after[KEPT].ruling == before[KEPT].ruling
    assert "give the older first" in cli("compare", new.folder, old.folder).output


def test_only_a_usable_view_or_a_person_makes_a_repair(flights):
    def hidden(photo):
        return photo.model_copy(
            update={
                "strings": [one.model_copy(update={"assessable": False, "reason": "blurred"}) for one in photo.strings]
            }
        )

    old, new, gap_of = flights(hidden)
    judge(old, gap_of, UNFLOWN, verdict="repaired")
    outcomes = {gap_of(one.defect): one.outcome for one in compare(old.folder, new.folder).changes}
    assert (outcomes[MENDED], outcomes[UNFLOWN]) == ("not seen again", "repaired")
