"""Read a utility's list of towers: CSV, XLSX, GeoJSON, KML or KMZ, under whatever column names."""

import csv
import io
import json
import math
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from linepatrol.errors import UsageError
from linepatrol.files import read_text, text_of
from linepatrol.results import Position
from linepatrol.survey.earth import distance_m
from linepatrol.survey.places import Place

MAX_BYTES = 200 * 1024**2
_MOST_COLUMNS, _EXCEL_ROWS = 500, 2**20
Table = Sequence[Sequence[object]]
Row = tuple[str, dict[str, object]]
"""Where in the file it is, and its cells by column."""

_TOWER = "(tower|structure|pylon|pole|mast|support|asset|torre|опор[аы]|杆塔|塔)"
# For each field, patterns for a column's name in lower case and without signs. The first that fits a column counts.
_COLUMNS = {
    "latitude": (
        r"(gps|wgs84|tower)?(lat|latitude?|breite|breitengrad|широта|纬度)(dd|dec|decimal|deg|degrees|n|wgs84)*",
        "(point)?y",
    ),
    "longitude": (
        r"(gps|wgs84|tower)?(lo?ng?|longt?itude?|länge|längengrad|долгота|经度)(dd|dec|decimal|deg|degrees|e|wgs84)*",
        "(point)?x",
    ),
    "name": (
        f"номер{_TOWER}|({_TOWER}|loc|location)(number|no|nr|num|号|编号)",
        f"{_TOWER}(name|名称)",
        f"{_TOWER}(id|code|ref)",
        "name|nom|nombre|номер|名称",
        _TOWER,
        "number|no|nr|num|label|ref|code|编号",
        "identifier|id",
    ),
    "line": (
        "(line|leitung|ligne|l[ií]nea|линия|线路)(name|名称)?",
        "(line|route|feeder|circuit)(name|id|no|number|code)?",
    ),
}
_ANGLE = re.compile(
    r"([NSEW]?)\s*([-+]?\d+(?:\.\d+)?)[°º:\s]*(\d+(?:\.\d+)?)?['′’:\s]*(\d+(?:\.\d+)?)?[\"″”'\s]*([NSEW]?)"
)


def read_towers(file: str | os.PathLike[str], columns: Mapping[str, str] | None = None) -> list[Place]:
    """`columns` names the file's own column for any of name, line, latitude and longitude."""
    file, columns = Path(file), dict(columns or {})
    if unknown := columns.keys() - _COLUMNS.keys():
        raise UsageError(f"a tower has no {min(unknown)!r}; choose from {', '.join(_COLUMNS)}")
    readers = {".csv": _csv, ".tsv": _csv, ".txt": _csv, ".xlsx": _xlsx, ".geojson": _geojson, ".json": _geojson}
    if not (reader := (readers | {".kml": _kml, ".kmz": _kml}).get(file.suffix.lower())):
        raise UsageError(f"{file}: a tower list is a CSV, XLSX, GeoJSON, KML or KMZ file")
    towers: dict[object, tuple[str, Place]] = {}
    try:
        _check_size(file)
        for where, cells in reader(file, columns):
            tower = _tower(where, cells, columns)
            first, known = towers.setdefault(tower.key, (where, tower))
            if known.position and tower.position and distance_m(known.position, tower.position) > 10:
                raise ValueError(f"{first} and {where} both have {tower.title}, in two places; give each line its name")
    except UnicodeDecodeError as error:
        raise UsageError(f"{file}: not text; save it as 'CSV UTF-8' or as XLSX") from error
    except DefusedXmlException as error:
        raise UsageError(f"{file}: declares XML entities, which are not read") from error
    except RecursionError as error:
        raise UsageError(f"{file}: is nested too deeply") from error
    except ValueError as error:
        raise UsageError(f"{file}: {error}") from error
    except (AttributeError, LookupError, SyntaxError, TypeError, csv.Error, zipfile.BadZipFile, zlib.error) as error:
        raise UsageError(f"{file}: not a {file.suffix[1:].upper()} list of towers ({error})") from error
    if not towers:
        raise UsageError(f"{file}: holds no tower. Each must be a row, or a point")
    return [tower for _, tower in towers.values()]


def _check_size(file: Path) -> None:
    size = file.stat().st_size
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > MAX_BYTES:
        raise ValueError(f"larger than the limit of {MAX_BYTES // 1024**2} MiB; export only the lines that were flown")


def _column(field: str, names: Sequence[str], chosen: Mapping[str, str]) -> str | None:
    return _best_column(field, tuple(names), chosen.get(field))


@lru_cache
def _best_column(field: str, names: tuple[str, ...], chosen: str | None) -> str | None:
    plain = {re.sub(r"[\W_]", "", name).casefold(): name for name in reversed(names)}
    if chosen is not None:
        return plain.get(re.sub(r"[\W_]", "", chosen).casefold())
    return next(
        (name for pattern in _COLUMNS[field] for key, name in plain.items() if re.fullmatch(pattern, key)), None
    )


def _tower(where: str, cells: dict[str, object], chosen: Mapping[str, str]) -> Place:
    def text(field: str) -> str:
        if (column := _column(field, tuple(cells), chosen)) is None and (field != "line" or field in chosen):
            raise ValueError(_no_column(field, list(cells)))
        value = cells[column] if column is not None else None
        value = np.format_float_positional(value, trim="-") if isinstance(value, float) else value
        return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", "" if value is None else str(value)).split())

    if not (name := text("name")):
        raise ValueError(f"{where} has no tower name")
    latitude, longitude = _degrees(text("latitude"), "NS"), _degrees(text("longitude"), "EW")
    if not (abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)):
        found = f"latitude {text('latitude')!r} and longitude {text('longitude')!r}"
        raise ValueError(f"{where}, tower {name}, has {found}; they must be WGS 84 degrees, in that order")
    return Place(name=name, line=text("line"), position=Position(latitude=latitude, longitude=longitude), source="list")


def _no_column(field: str, names: Sequence[str]) -> str:
    return f"no column for the {field} among {', '.join(names)}; name it with --tower-column {field}=COLUMN"


def _degrees(text: str, sides: str) -> float:
    if not (match := _ANGLE.fullmatch(text.upper().replace(",", ".").replace("−", "-"))):
        return math.nan
    side, (degrees, minutes, seconds) = match[1] + match[5], (abs(float(part or 0)) for part in match.group(2, 3, 4))
    if side not in ("", *sides) or max(minutes, seconds) > 60:
        return math.nan
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if match[2][0] == "-" or side == sides[1] else 1)


def _table(rows: Table, chosen: Mapping[str, str], sheet: str | None = None) -> Iterator[Row]:
    """A line's name may stand only in its first row, as merged cells have it. Otherwise it is the sheet's."""
    start, header = _header(rows, chosen) or (0, [])
    line_column, line = _column("line", header, chosen) or "line", sheet
    for number, row in enumerate(rows[start + 1 :], start + 2):
        if any(str(cell).strip() for cell in row if cell is not None):
            where = f"row {number}" + f" of sheet {sheet}" * bool(sheet)
            if any(row[len(header) :]):
                raise ValueError(f"{where} has more cells than the header; are there decimal commas?")
            cells: dict[str, object] = dict(zip_longest(header, row[: len(header)]))
            line = str(cells[line_column]).strip() or line if cells.get(line_column) is not None else line
            yield where, cells | {line_column: line}


def _header(rows: Table, chosen: Mapping[str, str]) -> tuple[int, list[str]] | None:
    """The first row that names both coordinates. A title may stand above it."""
    for start, row in enumerate(rows[:30]):
        header = ["" if cell is None else str(cell) for cell in row]
        if all(_column(field, header, chosen) for field in ("latitude", "longitude")):
            return start, header
    return None


def _with_headers(tables: Mapping[str, Table], chosen: Mapping[str, str]) -> dict[str, Table]:
    if usable := {title: rows for title, rows in tables.items() if _header(rows, chosen)}:
        return usable
    first = max((row for rows in tables.values() for row in rows[:1]), key=len, default=[])
    names = [str(cell) for cell in first if cell is not None]
    raise ValueError(_no_column("longitude" if _column("latitude", names, chosen) else "latitude", names))


def _csv(file: Path, chosen: Mapping[str, str]) -> Iterator[Row]:
    text = read_text(file)
    readings = {mark: list(csv.reader(io.StringIO(text, newline=None), delimiter=mark)) for mark in ",;\t"}
    return _table(next(iter(_with_headers(readings, chosen).values())), chosen)


def _xlsx(file: Path, chosen: Mapping[str, str]) -> Iterator[Row]:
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


def _geojson(file: Path, chosen: Mapping[str, str]) -> Iterator[Row]:
    content = json.loads(read_text(file))
    for number, feature in enumerate(content.get("features", [content]), 1):
        geometry = feature["geometry"] or {"type": "Point", "coordinates": [None, None]}
        if geometry["type"] == "Point" or (geometry["type"] == "MultiPoint" and len(geometry["coordinates"]) == 1):
            point = geometry["coordinates"] if geometry["type"] == "Point" else geometry["coordinates"][0]
            own_id = {"id": feature["id"]} if "id" in feature else {}
            yield f"feature {number}", _at(point[0], point[1], own_id | (feature.get("properties") or {}))


def _kml(file: Path, chosen: Mapping[str, str]) -> Iterator[Row]:
    content = file.read_bytes()
    if file.suffix.lower() == ".kmz":
        with zipfile.ZipFile(file) as archive:
            content = archive.read([name for name in archive.namelist() if name.lower().endswith(".kml")][0])  # noqa: RUF015
    root: Element = ElementTree.fromstring(text_of(content))
    folders = [folder for folder in root.iterfind(".//{*}Folder") if folder.find("{*}Placemark//{*}Point") is not None]
    # Where the points lie in several folders, each is taken for a line.
    lines = {mark: folder.findtext("{*}name") for folder in folders for mark in folder if len(folders) > 1}
    for number, mark in enumerate(root.iterfind(".//{*}Placemark"), 1):
        if point := mark.findtext(".//{*}Point/{*}coordinates"):
            cells: dict[str, object] = {one.get("name", ""): one.text for one in mark.iterfind(".//{*}SimpleData")}
            cells |= {one.get("name", ""): one.findtext("{*}value") for one in mark.iterfind(".//{*}Data")}
            cells |= {"name": name} if (name := mark.findtext("{*}name")) else {}
            cells |= {} if _column("line", list(cells), chosen) else {"line": lines.get(mark)}
            yield f"placemark {number}", _at(point.split(",")[0], point.split(",")[1], cells)


def _at(longitude: object, latitude: object, cells: dict[str, object]) -> dict[str, object]:
    """A point's own coordinates count, whatever its attributes say."""
    others = {
        name: value
        for name, value in cells.items()
        if not any(_column(axis, [name], {}) for axis in ("latitude", "longitude"))
    }
    return {"latitude": latitude, "longitude": longitude} | others
