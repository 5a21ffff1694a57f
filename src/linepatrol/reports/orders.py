"""The rows of the work orders and of the re-fly list."""

from datetime import date

from linepatrol.reports import words
from linepatrol.results import Position
from linepatrol.survey import Assessment, Defect, Site
from linepatrol.survey.decisions import Verdict

Cell = str | int | float | date | None
Row = dict[str, Cell]
ORDER_COLUMNS = (
    "ID",
    "Severity",
    "Due",
    "Line",
    "Tower or span",
    "Circuit",
    "Phase",
    "Defect",
    "Disc",
    "Size",
    "Action",
    "Rule",
    "Status",
    "Reviewed by",
    "Note",
    "Confidence",
    "Sightings",
    "May be the same as",
    "Latitude",
    "Longitude",
    "Position of",
    "Placed by",
    "Best photo",
)
SITE_COLUMNS = (
    "Line",
    "Tower or span",
    "State",
    "Fly again because",
    "Photos",
    "Coverage",
    "Open defects",
    "Latitude",
    "Longitude",
    "Position of",
)


def with_verdict(assessment: Assessment, verdict: Verdict) -> list[Defect]:
    return [defect for defect in assessment.defects if defect.verdict == verdict]


def order_row(defect: Defect) -> Row:
    """What the models cannot tell, and nobody has entered, is blank."""
    position, position_of = defect.position or (None, "")
    judged = [one for one in defect.decisions if one.changes.verdict][-1:] if defect.verdict != "unreviewed" else []
    disc = words.which_disc(defect.best)
    cells: tuple[Cell, ...] = (
        defect.id,
        defect.ruling.severity,
        defect.ruling.due,
        defect.place.line,
        defect.place.name,
        defect.entered.circuit or "",
        defect.entered.phase or "",
        words.what(defect),
        disc + f"; the reviewer counts {defect.count}" * bool(disc and defect.count != defect.best.finding.count),
        defect.best.finding.size.in_words() if defect.best.finding.size else "",
        defect.ruling.action,
        defect.ruling.rule,
        defect.verdict,
        "".join(f"{one.by}, {one.at:%Y-%m-%d}" for one in judged),
        defect.entered.note or "",
        defect.confidence and round(defect.confidence, 2),
        len(defect.sightings),
        ", ".join(other.id for other in defect.suggested if other.is_open),
        *_degrees(position),
        position_of,
        defect.best.spot.how,
        defect.best.placed.name,
    )
    return dict(zip(ORDER_COLUMNS, cells, strict=True))


def site_row(site: Site) -> Row:
    place, coverage = site.place, site.coverage
    position_of = {"list": "tower", "rays": "tower, estimated from the photos", "drone": "drone", None: ""}[
        place.source
    ]
    cells: tuple[Cell, ...] = (
        place.line,
        place.name,
        words.state(coverage),
        "; ".join(coverage.refly),
        coverage.photos,
        words.assessed(coverage),
        len(site.open_defects),
        *_degrees(place.position),
        "span, from its towers" if place.kind == "span" and place.position else position_of,
    )
    return dict(zip(SITE_COLUMNS, cells, strict=True))


def _degrees(position: Position | None) -> tuple[float | None, float | None]:
    return (round(position.latitude, 6), round(position.longitude, 6)) if position else (None, None)
