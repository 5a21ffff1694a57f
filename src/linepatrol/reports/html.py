"""`report.html`: one page with no script, which needs only the evidence folder beside it."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from linepatrol.files import replacing
from linepatrol.results import STOPPED, PhotoResult
from linepatrol.survey import Survey, Totals


def write_report(survey: Survey) -> Path:
    run, totals, flagged, rendered = survey.run(), Totals(), [], False
    for photo in survey.results():
        totals.add(photo)
        rendered |= photo.rendered
        if photo.findings:
            flagged.append(_without_outlines(photo))
    flagged.sort(key=lambda photo: -max(finding.confidence for finding in photo.findings))
    environment = page_templates()
    environment.filters["polyline"] = _polyline
    page = environment.get_template("report.html").stream(
        run=run,
        not_reached=run.files - totals.files.total() + totals.skipped[STOPPED],
        totals=totals,
        flagged=flagged,
        rendered=rendered,
        photos=survey.results(),
    )
    with replacing(survey.report_file) as draft:
        page.dump(str(draft), encoding="utf-8")
    return survey.report_file


def page_templates(*packages: str) -> Environment:
    """Those of the report, whose style every page shares, and those of some other packages."""
    loader = ChoiceLoader([PackageLoader(package) for package in ("linepatrol.reports", *packages)])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["counted"] = counted
    return environment


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _without_outlines(photo: PhotoResult) -> PhotoResult:
    """They are most of a result's size, and the page does not draw them."""
    strings = [string.model_copy(update={"polygons": [], "axis": [], "radii_px": []}) for string in photo.strings]
    conductors = [conductor.model_copy(update={"axis": []}) for conductor in photo.conductors]
    findings = [finding.model_copy(update={"polygons": []}) for finding in photo.findings]
    return photo.model_copy(update={"strings": strings, "conductors": conductors, "findings": findings})


def _polyline(curve: Sequence[float]) -> str:
    """SVG points in a view box of 1000 by 100."""
    return " ".join(
        f"{(index + 0.5) * 1000 / len(curve):.0f},{96 - 92 * value:.0f}" for index, value in enumerate(curve)
    )
