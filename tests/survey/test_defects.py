from datetime import date

import pytest

from linepatrol import Finding, LinepatrolError, Survey, assess
from linepatrol.render.simulation import Errors, Gap, SimulatedFlight
from linepatrol.survey.decisions import Changes, Decision, Mark


def gaps(defect, flight):
    return {flight.truth[one.photo_id, one.finding.box] for one in defect.sightings}


def decide(survey, defect, **changes):
    return survey.decide(
        Decision(by="QA", action="set", marks=[one.mark for one in defect.sightings], changes=Changes(**changes))
    )


def test_with_a_good_position_each_gap_is_one_defect_and_strays_are_suggested(simulated, tmp_path):
    line, flight = simulated()
    flown = [one for one in assess(flight.store(tmp_path, line)).defects if one.place.line == "A"]
    merged = [one for one in flown if len(one.sightings) > 1]
    assert sorted(gap for one in merged for gap in gaps(one, flight)) == sorted(
        gap for gap in line.gaps if gap.tower < 3
    )
    assert all(one.suggested for one in flown if one not in merged)
    assert all(one.best.clarity == max(other.clarity for other in one.sightings) for one in flown)


def test_with_a_poor_position_nothing_is_hidden_and_the_rest_is_suggested(simulated, tmp_path):
    line, flight = simulated(range(10), errors=Errors(), zoomed=0.4, shots=14, seed=1)
    defects = assess(flight.store(tmp_path, line)).defects
    assert {flight.truth[one.best.photo_id, one.best.finding.box] for one in defects} == set(flight.truth.values())
    repeats = len(flight.truth) - len(set(flight.truth.values()))
    assert len(flight.truth) - len(defects) > 0.5 * repeats
    split = [one for one in defects if sum(gaps(one, flight) == gaps(other, flight) for other in defects) > 1]
    lone = [one for one in split if not any(gaps(one, flight) == gaps(other, flight) for other in one.suggested)]
    assert len(lone) < 0.1 * repeats


def test_gaps_on_one_string_stay_two_and_add_up(simulated, tmp_path):
    line, _ = simulated(range(1), shots=0)
    line.gaps = {Gap(0, 3, 6): 1, Gap(0, 3, 8): 1, Gap(0, 8, 6): 1}
    _, flight = simulated(range(1), line)
    defects = assess(flight.store(tmp_path, line)).defects
    assert all(len({one.photo_id for one in defect.sightings}) == len(defect.sightings) for defect in defects)
    assert {(min(gaps(one, flight)).string, one.ruling.severity, one.ruling.due) for one in defects} == {
        (3, "high", date(2026, 5, 31)),
        (8, "medium", date(2026, 7, 30)),
    }


def test_ids_and_decisions_outlast_a_second_card_and_other_models(simulated, tmp_path):
    line, flight = simulated()
    survey = SimulatedFlight(flight.photos[::2]).store(tmp_path, line)
    first = [one for one in assess(survey).defects if one.place.line == "A"]
    decide(survey, first[0], verdict="confirmed", phase="L1")
    decide(survey, first[1], verdict="rejected")
    lost = gaps(first[0], flight)

    def by_other_models(photo):
        kept = [one for one in photo.findings if flight.truth[photo.photo_id, one.box] not in lost]
        return photo.model_copy(
            update={"findings": [one.model_copy(update={"box": tuple(side + 2 for side in one.box)}) for one in kept]}
        )

    SimulatedFlight(list(map(by_other_models, flight.photos))).store(tmp_path, line)
    later = {one.id: one for one in assess(survey).defects}
    assert all(later[one.id].place == one.place for one in first)
    confirmed, rejected = later[first[0].id], later[first[1].id]
    assert (confirmed.verdict, confirmed.entered.phase, confirmed.confidence) == ("confirmed", "L1", None)
    # What nobody has seen does not vanish into a rejection.
    assert rejected.verdict == "rejected" and len(rejected.sightings) == len(first[1].sightings)
    assert any(one.verdict == "unreviewed" for one in rejected.suggested)


@pytest.mark.parametrize(("kind", "severities"), [("missing_disc", ["high", "high"]), ("broken_shell", ["medium"] * 2)])
def test_what_is_drawn_half_over_a_finding_is_another_defect(out, kind, severities):
    found = next(one for one in assess(Survey(out)).defects if one.ruling.rule == "One disc missing")
    (x0, y0, x1, y1), changes = found.best.finding.box, Changes(kind=kind, verdict="confirmed")
    mark = Mark(photo_id=found.best.photo_id, finding=Finding(kind=kind, box=(x0, y0, (x0 + x1) / 2, y1), confidence=1))
    Survey(out).decide(Decision(by="QA", action="draw", marks=[mark], changes=changes))
    old, drawn = (
        next(one for one in assess(Survey(out)).defects if pick(one))
        for pick in (lambda one: one.id == found.id, lambda one: one.decisions)
    )
    assert (old.verdict, old.kind, drawn.kind) == ("unreviewed", "missing_disc", kind)
    assert [old.ruling.severity, drawn.ruling.severity] == severities


def test_the_rule_table_can_be_edited_and_a_count_runs_it_again(out):
    survey, rules = Survey(out), out / "severity.toml"
    defect = next(one for one in assess(survey).defects if one.ruling.rule == "One disc missing")

    def ruling():
        return next(one.ruling for one in assess(survey).defects if one.id == defect.id)

    rules.write_text(rules.read_text().replace("medium = 90", "medium = 10"))
    assert ruling().due == date(2027, 1, 11)
    for changes, severity in [
        ({"count": 2}, "high"),
        ({"kind": "broken_strand", "strands": 7}, "critical"),
        ({"severity": "low"}, "low"),
        ({"severity": "", "kind": "nest"}, "high"),
    ]:
        decide(survey, defect, **changes)
        assert ruling().severity == severity
    assert ruling().rule == "No rule fits"
    rules.write_text((text := rules.read_text()).replace('["flashover"]', '["Flashovers"]'))
    with pytest.raises(LinepatrolError, match="is it 'flashover'"):
        ruling()
    rules.write_text(text.replace("{ on_string", "{ on_strng"))
    with pytest.raises(LinepatrolError, match="rule 3 at_least on_strng"):
        ruling()
