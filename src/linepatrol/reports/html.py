"""`report.html` and `comparison.html`: pages that need only the evidence folder beside them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from linepatrol.reports import words
from linepatrol.reports.orders import order_row
from linepatrol.reports.pictures import crop_of, marked_overview
from linepatrol.reports.tower_map import pins
from linepatrol.survey import Assessment, folder
from linepatrol.survey.coverage import NOT_CHECKED


def write_page(assessment: Assessment, file: Path) -> None:
    page_templates().get_template("report.html").stream(
        assessment=assessment,
        flight=assessment.flight,
        pins=[pin._asdict() for pin in pins(assessment.sites)],
        order_row=order_row,
        crop_of=partial(crop_of, assessment),
        marked_overview=partial(marked_overview, assessment),
        compared=(assessment.survey.folder / folder.COMPARISON_PAGE).exists(),
    ).dump(str(file), encoding="utf-8")


def page_templates(*packages: str) -> Environment:
    """Those of the report, whose style every page shares, and those of some other packages."""
    loader = ChoiceLoader([PackageLoader(package) for package in ("linepatrol.reports", *packages)])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"counted": words.counted, "polyline": polyline}
    environment.globals |= {"words": words, "names": folder, "not_checked": NOT_CHECKED}
    return environment


def polyline(curve: Sequence[float]) -> str:
    """SVG points in a view box of 1000 by 100."""
    return " ".join(
        f"{(index + 0.5) * 1000 / len(curve):.0f},{96 - 92 * value:.0f}" for index, value in enumerate(curve)
    )
