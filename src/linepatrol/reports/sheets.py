"""Work orders for spreadsheets: one XLSX with pictures, and CSV files."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

from PIL import Image
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from linepatrol.reports import words
from linepatrol.reports.orders import ORDER_COLUMNS, SITE_COLUMNS, Cell, Row, order_row, site_row, with_verdict
from linepatrol.reports.pictures import crop_of, marked_overview
from linepatrol.survey import Assessment, Defect
from linepatrol.survey.coverage import NOT_CHECKED

_ROW_PX = 190
_WIDE = {
    "Circuit": 8,
    "Phase": 8,
    "Severity": 9,
    "Disc": 30,
    "Action": 24,
    "Rule": 24,
    "Note": 28,
    "Fly again because": 44,
    "Coverage": 60,
    "Best photo": 26,
    "Defect": 16,
    "Tower or span": 18,
}


def write_csv(file: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """With the byte order mark that Excel needs to read UTF-8."""
    with file.open("w", encoding="utf-8-sig", newline="") as lines:
        csv.writer(lines).writerows([columns, *([_as_text(row[column]) for column in columns] for row in rows)])


def _as_text(cell: Cell) -> Cell:
    """A spreadsheet would run text that starts as a formula does."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_workbook(assessment: Assessment, file: Path) -> None:
    content = io.BytesIO()  # XlsxWriter would hide a full disk behind an error of its own.
    with Workbook(content, {"in_memory": True}) as book:
        writer = _Writer(book, assessment)
        confirmed, unreviewed = with_verdict(assessment, "confirmed"), with_verdict(assessment, "unreviewed")
        writer.orders("Confirmed", "Work orders that a reviewer has confirmed.", confirmed)
        waiting = writer.orders("Unreviewed", words.FROM_A_MODEL, unreviewed)
        writer.table("Re-fly", "These are not known to be sound.", SITE_COLUMNS, list(map(site_row, assessment.refly)))
        sites = sorted(assessment.sites, key=lambda site: site.place.order)
        writer.table(
            "Coverage", "Strings are counted as the photos show them.", SITE_COLUMNS, list(map(site_row, sites))
        )
        if not confirmed:
            waiting.activate()
    file.write_bytes(content.getvalue())


class _Writer:
    def __init__(self, book: Workbook, assessment: Assessment) -> None:
        self._book, self._assessment = book, assessment
        plain = {"valign": "top", "align": "left", "text_wrap": True, "bottom": 1, "bottom_color": "#dde2e8"}
        self._plain, self._date = book.add_format(plain), book.add_format(plain | {"num_format": "yyyy-mm-dd"})
        self._header = book.add_format(plain | {"bold": True, "bg_color": "#17212b", "font_color": "white"})
        self._severities = {
            name: book.add_format(plain | {"bold": True, "font_color": colour})
            for name, colour in words.SEVERITY_COLOURS.items()
        }

    def table(self, name: str, purpose: str, columns: Sequence[str], rows: Sequence[Row]) -> Worksheet:
        sheet = self._book.add_worksheet(name)
        sheet.write_string(
            0, 0, " ".join([purpose, *words.cautions(self._assessment)]), self._book.add_format({"bold": True})
        )
        sheet.write_string(1, 0, f"{words.checked_for(self._assessment)} {NOT_CHECKED}")
        for column, title in enumerate(columns):
            sheet.set_column(column, column, _WIDE.get(title, 11))
            sheet.write_string(2, column, title, self._header)
            for number, row in enumerate(rows, 3):
                cell = row.get(title)
                if isinstance(cell, date):
                    sheet.write_datetime(number, column, cell, self._date)
                elif isinstance(cell, int | float):
                    sheet.write_number(number, column, cell, self._plain)
                elif cell:
                    sheet.write_string(
                        number, column, cell, self._severities[cell] if title == "Severity" else self._plain
                    )
                else:
                    sheet.write_blank(number, column, None, self._plain)
        sheet.freeze_panes(3, 1)
        sheet.autofilter(2, 0, 2 + len(rows), len(columns) - 1)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.repeat_rows(2)
        return sheet

    def orders(self, name: str, purpose: str, defects: Sequence[Defect]) -> Worksheet:
        at = ORDER_COLUMNS.index("Disc")
        columns = (*ORDER_COLUMNS[:at], "Close view", "Where on the tower", *ORDER_COLUMNS[at:])
        sheet = self.table(name, purpose, columns, list(map(order_row, defects)))
        sheet.print_area(2, 0, 2 + len(defects), columns.index("Action"))  # More would print too small to read.
        sheet.set_margins(0.3, 0.3, 0.4, 0.4)
        sheet.set_column_pixels(at, at, _ROW_PX)
        sheet.set_column_pixels(at + 1, at + 1, 16 * _ROW_PX // 9)
        for number, defect in enumerate(defects, 3):
            sheet.set_row_pixels(number, _ROW_PX)
            where = marked_overview(self._assessment, defect)
            for column, picture in ((at, crop_of(self._assessment, defect)), (at + 1, where and where.picture)):
                if picture:
                    with Image.open(file := self._assessment.survey.folder / picture) as image:
                        room = _ROW_PX if column == at else 16 * _ROW_PX // 9
                        scale = min((room - 8) / image.width, (_ROW_PX - 8) / image.height)
                    placing = {"x_scale": scale, "y_scale": scale, "x_offset": 3, "y_offset": 3, "object_position": 1}
                    sheet.insert_image(number, column, str(file), placing | {"description": defect.id})
        return sheet
