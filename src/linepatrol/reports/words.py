"""How defects and coverage are put in words, the same in every output."""

import re
from collections import Counter
from collections.abc import Iterable

from linepatrol.results import MISSING_DISC, Settings
from linepatrol.survey import Assessment, Defect
from linepatrol.survey.coverage import Coverage
from linepatrol.survey.sightings import Sighting

SEVERITY_COLOURS = {"critical": "#b3123b", "high": "#c2500a", "medium": "#8a6a00", "low": "#3f6796"}
FROM_A_MODEL = "Unreviewed defects come from a model: confirm them before sending a crew."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def kind_in_words(kind: str) -> str:
    return kind.replace("_", " ")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def reasons(counter: Counter[str]) -> str:
    return ", ".join(f"{reason} ({number:,})" for reason, number in counter.most_common())


def what(defect: Defect) -> str:
    if defect.kind == MISSING_DISC:
        return counted(defect.count, "missing disc")
    number = counted(defect.entered.strands, "strand") if defect.entered.strands else ""
    number = number or (counted(defect.count, "disc") if defect.count > 1 else "")
    return kind_in_words(defect.kind).capitalize() + f" ({number})" * bool(number)


def which_disc(sighting: Sighting) -> str:
    """Empty where the models cannot tell."""
    finding, string = sighting.finding, sighting.string
    if not string or finding.disc is None:
        return ""
    discs = (
        f"discs {finding.disc} to {finding.disc + finding.count - 1}" if finding.count > 1 else f"disc {finding.disc}"
    )
    total = f" of {sighting.discs}" if sighting.discs and not string.cut_off else ""
    row = ", in the row of the twin that the close view marks" if len(string.rows) > 1 else ""
    doubt = "" if string.assessable else f"; the count may be off ({string.reason})"
    doubt += "; only the part in the photo is counted" * string.cut_off
    return f"{discs}{total} from the {string.numbered_from} in {sighting.placed.name}{row}{doubt}"


def assessed(coverage: Coverage) -> str:
    parts = []
    if coverage.strings:
        noun = "strings" if coverage.matched else "views of strings"
        lacking = f"; not assessed: {reasons(coverage.strings_not_assessed)}" * bool(coverage.strings_not_assessed)
        shells = f"{coverage.shells_assessed} checked for chips and burns"
        parts.append(f"{coverage.strings_assessed} of {coverage.strings} {noun} assessed, {shells}{lacking}")
    if coverage.conductors:
        lacking = f"; not assessed: {reasons(coverage.conductors_not_assessed)}" * bool(
            coverage.conductors_not_assessed
        )
        parts.append(f"{coverage.conductors_assessed} of {coverage.conductors} views of conductors assessed{lacking}")
    return ". ".join(parts) or "Nothing was assessed"


def pictures(coverage: Coverage) -> str:
    photos, frames = counted(coverage.photos - coverage.frames, "photo"), counted(coverage.frames, "video frame")
    return photos if not coverage.frames else frames if coverage.frames == coverage.photos else f"{photos}, {frames}"


def is_lacking(coverage: Coverage) -> bool:
    return state(coverage).startswith(("not", "partly"))


def state(coverage: Coverage) -> str:
    if not coverage.strings_assessed and not coverage.conductors_assessed:
        return "not assessed"
    covered = "strings assessed" if coverage.strings else "conductors assessed"
    return "partly assessed" if coverage.refly or coverage.strings_not_assessed else covered


def all_settings(assessment: Assessment) -> list[Settings]:
    setups = assessment.flight.setups
    return list(
        {setup.id: setup.settings for photo_id, setup in setups.items() if photo_id or len(setups) == 1}.values()
    )


def checked_for(assessment: Assessment) -> str:
    settings = all_settings(assessment)
    kinds = dict.fromkeys(kind for one in settings for kind in one.thresholds)
    partly = {kind for kind in kinds if any(kind not in one.thresholds for one in settings)}
    names = (kind_in_words(kind) + " (in some photos)" * (kind in partly) for kind in kinds)
    return f"Checked for: {', '.join(names)}."


def cautions(assessment: Assessment) -> list[str]:
    """What a reader must know before trusting the rest."""
    flight, notes = assessment.flight, []
    if flight.not_reached:
        files = flight.totals.files.total() + flight.unnamed_files
        notes.append(f"A run did not finish: {flight.not_reached:,} of {files:,} files were not reached. Run it again.")
    if flight.totals.failed:
        notes.append(
            f"{counted(len(flight.totals.failed), 'file')} could not be read, or only in part. "
            "What was not read was not assessed."
        )
    if lost := [one.path for one in flight.totals.recordings.values() if not one.located]:
        notes.append(
            f"No position is known for {', '.join(lost[:3])}{f' and {len(lost) - 3:,} more' * (len(lost) > 3)}. "
            "A video's comes from an .SRT of its name, and ROS's from a NavSatFix topic. A stream has none."
        )
    if flight.totals.damage_only:
        notes.append(
            f"In {counted(flight.totals.damage_only, 'photo')} the models looked for damage and not for conductors. "
            "They cannot tell what was too thin or blurred to judge, so no conductor there counts as assessed."
        )
    for settings in all_settings(assessment):
        if (settings.min_confidence or 0) > (least := min(settings.thresholds.values())):
            notes.append(
                f"Findings may have been left out: only those from confidence {settings.min_confidence} were reported, "
                f"and some count from {least} by default."
            )
        if settings.method == "classic":
            notes.append(
                f"Classic method, Ta = {settings.anomaly_threshold}. It is there for comparison: it cannot see a "
                "missing end disc, and raises many false alarms."
            )
    if flight.listed and not any(site.place.source == "list" for site in assessment.sites):
        notes.append("No photo is near a listed tower. Is it the right list? Are its coordinates swapped?")
    if any(file.rendered for file in flight.files):
        notes.append("This report includes rendered demo photos. They show no real line.")
    return list(dict.fromkeys(notes))


def lines(assessment: Assessment) -> str:
    return ", ".join(sorted({site.place.line for site in assessment.sites if site.coverage.photos} - {""}))


def flown(assessment: Assessment) -> str:
    days = [day.isoformat() for day in assessment.flight.days]
    return f"Flown {' to '.join(dict.fromkeys([days[0], days[-1]]))}" if days else "The files give no date"


def by_severity(defects: Iterable[Defect]) -> dict[str, int]:
    counts = Counter(defect.ruling.severity for defect in defects)
    return {severity: counts[severity] for severity in SEVERITY_COLOURS}  # type: ignore[index]


def printable(text: str) -> str:
    """A file's name may hold control characters, which XML cannot."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", "\ufffd", text)
