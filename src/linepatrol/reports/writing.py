"""Write every output from the store. Each file is replaced whole, or not at all."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

from linepatrol.errors import UsageError
from linepatrol.files import remove_drafts, replacing
from linepatrol.reports.gis import write_geojson, write_kmz
from linepatrol.reports.html import page_templates, write_page
from linepatrol.reports.orders import ORDER_COLUMNS, SITE_COLUMNS, order_row, site_row, with_verdict
from linepatrol.reports.pictures import crop_of
from linepatrol.reports.sheets import write_csv, write_workbook
from linepatrol.survey import Assessment, Comparison, Survey, assess, compare_surveys, folder
from linepatrol.survey.comparison import OUTCOMES

PathLike = str | os.PathLike[str]


def _write_results(assessment: Assessment, file: Path) -> None:
    with file.open("w", encoding="utf-8", newline="\n") as lines:
        lines.writelines(f"{result.model_dump_json()}\n" for result in assessment.survey.results())


def _write_pdf(assessment: Assessment, file: Path) -> None:
    from linepatrol.reports.pdf import write_pdf  # Importing ReportLab must not hold up a run's first result.

    write_pdf(assessment, file)


_WRITERS: dict[str, Callable[[Assessment, Path], None]] = {
    folder.RESULTS: _write_results,
    folder.PAGE: write_page,
    folder.GEOJSON: write_geojson,
    folder.KMZ: write_kmz,
    folder.CONFIRMED_CSV: lambda found, file: write_csv(
        file, ORDER_COLUMNS, map(order_row, with_verdict(found, "confirmed"))
    ),
    folder.UNREVIEWED_CSV: lambda found, file: write_csv(
        file, ORDER_COLUMNS, map(order_row, with_verdict(found, "unreviewed"))
    ),
    folder.REFLY_CSV: lambda found, file: write_csv(file, SITE_COLUMNS, map(site_row, found.refly)),
    folder.WORKBOOK: write_workbook,
    folder.PDF: _write_pdf,
}


def write_outputs(assessment: Assessment, names: Collection[str] = folder.REPORTS) -> None:
    """A file that another program holds open does not keep the others from being written."""
    held = []
    remove_drafts(assessment.survey.folder, folder.is_own_file)
    remove_drafts(assessment.survey.folder / folder.EVIDENCE, lambda name: True)
    for name in (name for name in _WRITERS if name in names):
        try:
            with replacing(assessment.survey.folder / name) as draft:
                _WRITERS[name](assessment, draft)
        except PermissionError:
            held.append(name)
    if held:
        raise UsageError(
            f"{assessment.survey.folder}: cannot write {', '.join(held)}. Close any program that has them open, "
            "and run 'linepatrol report'"
        )


def write_reports(out: PathLike) -> Assessment:
    """Write the report, the work orders, the map files and `results.jsonl` of an output folder."""
    write_outputs(assessment := assess(Survey(out)))
    return assessment


def compare(old: PathLike, new: PathLike) -> Comparison:
    """Compare two output folders, carry IDs and rejections into the newer, and write its pages."""
    comparison = compare_surveys(Survey(old), Survey(new))
    out, rows = comparison.new.survey.folder, []
    for change in comparison.changes:
        rows.append({"Outcome": change.outcome, "Why": change.why} | order_row(change.defect))
    with replacing(out / folder.COMPARISON_CSV) as draft:
        write_csv(draft, ("Outcome", "Why", *ORDER_COLUMNS), rows)

    def old_crop(crop: str | None) -> str | None:
        """The page must not need the old folder."""
        if not crop:
            return None
        with replacing(out / (name := f"{folder.EVIDENCE}/before-{Path(crop).name}")) as copy:
            copy.write_bytes((comparison.old.survey.folder / crop).read_bytes())
        return name

    crops = [
        (
            change.old and old_crop(crop_of(comparison.old, change.old)),
            change.new and crop_of(comparison.new, change.new),
        )
        for change in comparison.changes
    ]
    with replacing(out / folder.COMPARISON_PAGE) as draft:
        page_templates().get_template("comparison.html").stream(
            comparison=comparison, outcomes=OUTCOMES, changes=list(zip(comparison.changes, crops, strict=True))
        ).dump(str(draft), encoding="utf-8")
    write_outputs(comparison.new)
    return comparison
