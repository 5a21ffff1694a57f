"""The rows of a CSV file or a workbook."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice, takewhile, zip_longest
from pathlib import Path
from typing import Any

from linepatrol.files import read_text
from linepatrol.survey.tower_list.columns import COLUMNS, Row, cell_text, column_for, no_column, plain_name

Table = Sequence[Sequence[object]]
_MOST_COLUMNS, _EXCEL_ROWS, _TITLE_ROWS = 500, 2**20, 30
# The name of a column that goes on with the coordinate on its left.
_REST_OF_ANGLE = re.compile(
    r"(lat|lon)\w*(dir|direction|ref)|((lat|lon)\w*)?(min|minutes|sec|seconds|ns|ew|hemisphere)"
)


def _table(rows: Table, chosen: Mapping[str, str], sheet: str | None = None, commas: bool = False) -> Iterator[Row]:
    """A line's name may stand only in its first row, as merged cells have it. Otherwise it is the sheet's."""
    start, header = _header(rows, chosen) or (0, [])
    for column in (column_for(field, header, chosen) for field in COLUMNS):
        if column and header.count(column) > 1:
            raise ValueError(f"has two columns named {column}; rename one, and put each tower in a row of its own")
    angles = dict(_angle_columns(column_for(axis, header, chosen) or "", header) for axis in ("latitude", "longitude"))
    line_column, line = column_for("line", header, chosen) or "line", sheet
    for number, row in enumerate(rows[start + 1 :], start + 2):
        if any(map(cell_text, row)) and row != rows[start]:
            where = f"row {number}" + f" of sheet {sheet}" * bool(sheet)
            if any(row[len(header) :]):
                raise ValueError(f"{where} has more cells than the header; are there decimal commas?")
            if commas and _may_be_split(list(map(cell_text, row)), angles.values()):
                raise ValueError(f"{where} seems to have decimal commas; write 55,5 as 55.5, and 55 as 55.0")
            cells: dict[str, object] = dict(zip_longest(header, row[: len(header)]))
            cells |= {column: " ".join(map(cell_text, row[parts])) for column, parts in angles.items()}
            line = cell_text(cells.get(line_column)) or line
            yield where, cells | {line_column: line}


def _may_be_split(row: list[str], angles: Collection[slice]) -> bool:
    """A decimal comma makes two whole numbers of one, and pushes a number into the column after the coordinates."""
    ends = [angle.stop for angle in angles]
    if len(row) <= max(ends) or not re.fullmatch(r"-?\d[\d.]*", row[max(ends)]):
        return False
    return any(re.fullmatch(r"-?\d+,\d+", ",".join(row[angle.start : angle.stop + 1])) for angle in angles)


def _angle_columns(column: str, header: list[str]) -> tuple[str, slice]:
    """Minutes, seconds and the hemisphere may have columns of their own."""
    first = header.index(column)
    rest = list(takewhile(_REST_OF_ANGLE.fullmatch, map(plain_name, header[first + 1 :])))
    return column, slice(first, first + 1 + len(rest))


def _header(rows: Table, chosen: Mapping[str, str]) -> tuple[int, list[str]] | None:
    """The first row that names both coordinates. A title may stand above it."""
    for start, row in enumerate(rows[:_TITLE_ROWS]):
        header = ["" if cell is None else str(cell) for cell in row]
        if all(column_for(field, header, chosen) for field in ("latitude", "longitude")):
            return start, header
    return None


def _with_headers(tables: Mapping[str, Table], chosen: Mapping[str, str]) -> dict[str, Table]:
    if usable := {title: rows for title, rows in tables.items() if _header(rows, chosen)}:
        return usable
    tops = ([name for name in map(cell_text, row) if name] for rows in tables.values() for row in rows[:_TITLE_ROWS])
    if not (names := max(tops, key=len, default=[])):
        raise ValueError("is empty")
    raise ValueError(no_column("longitude" if column_for("latitude", names, chosen) else "latitude", names))


def csv_rows(file: Path, chosen: Mapping[str, str]) -> Iterator[Row]:
    text = read_text(file)
    tops = {
        mark: list(islice(csv.reader(io.StringIO(text, newline=None), delimiter=mark), _TITLE_ROWS)) for mark in ",;\t"
    }
    mark, rows = next(iter(_with_headers(tops, chosen))), list[list[str]]()
    try:
        # Unless it is strict, a quotation mark that is never closed swallows the towers below it.
        rows.extend(csv.reader(io.StringIO(text, newline=None), delimiter=mark, strict=True))
    except csv.Error as error:
        raise ValueError(f"row {len(rows) + 1} has a stray quotation mark ({error})") from error
    return _table(rows, chosen, commas=mark == ",")


def xlsx_rows(file: Path, chosen: Mapping[str, str]) -> Iterator[Row]:
    import openpyxl  # It takes as long to import as a small run takes in all.

    book = openpyxl.load_workbook(io.BytesIO(file.read_bytes()), read_only=True, data_only=True)
    sheets = _with_headers({sheet.title: _cells(sheet) for sheet in book.worksheets}, chosen)
    for title, rows in sheets.items():
        yield from _table(rows, chosen, title if len(sheets) > 1 else None)


def _cells(sheet: Any) -> Table:
    """As Excel shows them: 7 in the format 000 is tower 007."""
    sheet.reset_dimensions()  # A sheet may claim to be far larger than it is, and every row would be filled up to that.
    return [
        [
            f"{cell.value:0{len(cell.number_format)}}"
            if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format)
            else cell.value
            for cell in row[:_MOST_COLUMNS]
        ]
        for row in islice(sheet.iter_rows(), _EXCEL_ROWS)
    ]
