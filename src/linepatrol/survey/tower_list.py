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
from datetime import date
from functools import lru_cache
from itertools import islice, takewhile, zip_longest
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
_MOST_COLUMNS, _EXCEL_ROWS, _TITLE_ROWS = 500, 2**20, 30
_MALFORMED = (
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,  # An archive with a password, or an unknown compression.
    SyntaxError,
    TypeError,
    csv.Error,
    json.JSONDecodeError,
    zipfile.BadZipFile,
    zlib.error,
)
Table = Sequence[Sequence[object]]
Row = tuple[str, dict[str, object]]
"""Where in the file it is, and its cells by column."""

_TOWER = "(tower|structure|pyl[oô]ne?|pole|mast|support|asset|torre|apoyo|опор[аы]|杆塔|塔)"
# For each field, patterns for a column's name in lower case and without signs. The first that fits a column counts.
_COLUMNS = {
    "latitude": (
        r"(gps|wgs84|tower)?(lat|latitude?|breite|breitengrad|широта|纬度)(dd|dec|decimal|deg|degrees|n|wgs84)*",
        "(point)?y|northing",
    ),
    "longitude": (
        r"(gps|wgs84|tower)?(lo?ng?|longt?itude?|länge|längengrad|долгота|经度)(dd|dec|decimal|deg|degrees|e|wgs84)*",
        "(point)?x|easting",
    ),
    "name": (
        f"(номер|no?){_TOWER}|({_TOWER}|loc|location)(number|nummer|no|nr|num|号|编号)",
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
# The name of a column that goes on with the coordinate on its left.
_REST_OF_ANGLE = re.compile(
    r"(lat|lon)\w*(dir|direction|ref)|((lat|lon)\w*)?(min|minutes|sec|seconds|ns|ew|hemisphere)"
)
_SIGNS = str.maketrans(
    {",": ".", "\N{FULLWIDTH FULL STOP}": "."}
    | dict.fromkeys("−–\N{FULLWIDTH HYPHEN-MINUS}", "-")
    | dict.fromkeys("º˚度", "°")
    | dict.fromkeys("′’\N{ACUTE ACCENT}分", "'")
    | dict.fromkeys("″”秒", '"')
)
_DECIMAL = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:E[-+]\d+)?")
_PART = r"(\d{1,3}(?:\.\d+)?)"
_ANGLE = re.compile(rf"""([NSEW]?) ?([-+]?){_PART}(?:[-°: ]+{_PART}(?:[-': ]+{_PART} ?["']*| ?'?)| ?°?) ?([NSEW]?)""")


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
                rows = f"{where} has" if first == where else f"{first} and {where} have"
                raise ValueError(f"{rows} {tower.title} in two places; give each tower and each line its own name")
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{file}: not text; save it as 'CSV UTF-8' or as XLSX") from error
    except RecursionError as error:
        raise UsageError(f"{file}: is nested too deeply") from error
    except _MALFORMED as error:
        raise UsageError(f"{file}: not a {file.suffix[1:].upper()} list of towers ({error})") from error
    except ValueError as error:
        entities = isinstance(error.__cause__ or error, DefusedXmlException)  # openpyxl wraps it.
        raise UsageError(f"{file}: {'declares XML entities, which are not read' if entities else error}") from error
    if not towers:
        raise UsageError(f"{file}: holds no tower. Each must be a row, or a point")
    return [tower for _, tower in towers.values()]


def _check_size(file: Path) -> None:
    size = file.stat().st_size
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
            # The test reads in pieces, so it also stops a member that is far larger than it claims.
            if size <= MAX_BYTES and (damaged := archive.testzip()):
                raise ValueError(f"{damaged} in it is damaged; export it again")
    if size > MAX_BYTES:
        raise ValueError(f"larger than the limit of {MAX_BYTES // 1024**2} MiB; export only the lines that were flown")


def _column(field: str, names: Sequence[str], chosen: Mapping[str, str]) -> str | None:
    return _best_column(field, tuple(names), chosen.get(field))


@lru_cache
def _best_column(field: str, names: tuple[str, ...], chosen: str | None) -> str | None:
    plain = {_plain(name): name for name in reversed(names)}
    if chosen is not None:
        return chosen if chosen in names else plain.get(_plain(chosen))
    return next(
        (name for pattern in _COLUMNS[field] for key, name in plain.items() if re.fullmatch(pattern, key)), None
    )


def _plain(column: str) -> str:
    return re.sub(r"[\W_]", "", column).casefold()


def _text(cell: object) -> str:
    cell = np.format_float_positional(cell, trim="-") if isinstance(cell, float) else cell
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", "" if cell is None else str(cell)).split())


def _tower(where: str, cells: dict[str, object], chosen: Mapping[str, str]) -> Place:
    def text(field: str) -> str:
        if (column := _column(field, tuple(cells), chosen)) is None and (field != "line" or field in chosen):
            raise ValueError(_no_column(field, list(cells)))
        if isinstance(value := cells[column] if column is not None else None, date):
            raise ValueError(f"{where} has a date for its {field}; format the column as text, and enter it again")
        return _text(value)

    if not (name := text("name")):
        raise ValueError(f"{where} has no tower name")
    latitude, longitude = text("latitude"), text("longitude")
    if not (position := _position(latitude, longitude)):
        found = f"latitude {latitude[:40]!r} and longitude {longitude[:40]!r}"
        raise ValueError(f"{where}, tower {name}, has {found}; {_why_no_position(latitude, longitude)}")
    return Place(name=name, line=text("line"), position=position, source="list")


def _position(latitude: str, longitude: str) -> Position | None:
    north, east = _degrees(latitude, "NS"), _degrees(longitude, "EW")
    on_earth = abs(north) <= 90 and abs(east) <= 180
    return Position(latitude=north, longitude=east) if on_earth and (north or east) else None


def _why_no_position(latitude: str, longitude: str) -> str:
    if _position(longitude, latitude):
        return "they seem to be swapped"
    if abs(_degrees(latitude, "NS")) > 360 and abs(_degrees(longitude, "EW")) > 360:
        return "they seem to be projected; export the list in WGS 84 degrees (EPSG:4326)"
    return """they must be WGS 84 degrees, such as 55.5042 or 55°30'15"N"""


def _no_column(field: str, names: Sequence[str]) -> str:
    return f"no column for the {field} among {', '.join(names)}; name it with --tower-column {field}=COLUMN"


def _degrees(text: str, sides: str) -> float:
    """NaN for what is no angle. Only the last part may have decimals: 55.512.345 is a spreadsheet's mishap."""
    if _DECIMAL.fullmatch(text := text.upper().translate(_SIGNS)):
        return float(text)
    if not (match := _ANGLE.fullmatch(text)):
        return math.nan
    side, sign, parts = match[1] + match[6], match[2], [float(part) for part in match.group(3, 4, 5) if part]
    if side not in ("", *sides) or sign + side == f"-{sides[0]}":
        return math.nan
    if max(parts[1:], default=0) > 60 or not all(part.is_integer() for part in parts[:-1]):
        return math.nan
    return sum(part / 60**index for index, part in enumerate(parts)) * (-1 if sign == "-" or side == sides[1] else 1)


def _table(rows: Table, chosen: Mapping[str, str], sheet: str | None = None) -> Iterator[Row]:
    """A line's name may stand only in its first row, as merged cells have it. Otherwise it is the sheet's."""
    start, header = _header(rows, chosen) or (0, [])
    for column in (_column(field, header, chosen) for field in _COLUMNS):
        if column and header.count(column) > 1:
            raise ValueError(f"has two columns named {column}; rename one, and put each tower in a row of its own")
    angles = dict(_angle_columns(_column(axis, header, chosen) or "", header) for axis in ("latitude", "longitude"))
    line_column, line = _column("line", header, chosen) or "line", sheet
    for number, row in enumerate(rows[start + 1 :], start + 2):
        if any(map(_text, row)) and row != rows[start]:
            where = f"row {number}" + f" of sheet {sheet}" * bool(sheet)
            if any(row[len(header) :]):
                raise ValueError(f"{where} has more cells than the header; are there decimal commas?")
            cells: dict[str, object] = dict(zip_longest(header, row[: len(header)]))
            cells |= {column: " ".join(map(_text, row[parts])) for column, parts in angles.items()}
            line = _text(cells.get(line_column)) or line
            yield where, cells | {line_column: line}


def _angle_columns(column: str, header: list[str]) -> tuple[str, slice]:
    """Minutes, seconds and the hemisphere may have columns of their own."""
    first = header.index(column)
    rest = list(takewhile(_REST_OF_ANGLE.fullmatch, map(_plain, header[first + 1 :])))
    return column, slice(first, first + 1 + len(rest))


def _header(rows: Table, chosen: Mapping[str, str]) -> tuple[int, list[str]] | None:
    """The first row that names both coordinates. A title may stand above it."""
    for start, row in enumerate(rows[:_TITLE_ROWS]):
        header = ["" if cell is None else str(cell) for cell in row]
        if all(_column(field, header, chosen) for field in ("latitude", "longitude")):
            return start, header
    return None


def _with_headers(tables: Mapping[str, Table], chosen: Mapping[str, str]) -> dict[str, Table]:
    if usable := {title: rows for title, rows in tables.items() if _header(rows, chosen)}:
        return usable
    tops = ([name for name in map(_text, row) if name] for rows in tables.values() for row in rows[:_TITLE_ROWS])
    if not (names := max(tops, key=len, default=[])):
        raise ValueError("is empty")
    raise ValueError(_no_column("longitude" if _column("latitude", names, chosen) else "latitude", names))


def _csv(file: Path, chosen: Mapping[str, str]) -> Iterator[Row]:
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
    return _table(rows, chosen)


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
        cells = ({"id": feature["id"]} if "id" in feature else {}) | (feature.get("properties") or {})
        for point in _points(feature["geometry"] or {"type": "Point", "coordinates": [None, None]}):
            yield f"feature {number}", _at(point[0], point[1], cells)


def _points(geometry: dict[str, Any]) -> list[Any]:
    if geometry["type"] == "GeometryCollection":
        return [point for part in geometry["geometries"] for point in _points(part)]
    if geometry["type"] == "MultiPoint":
        return list(geometry["coordinates"])
    return [geometry["coordinates"]] if geometry["type"] == "Point" else []


def _kml(file: Path, chosen: Mapping[str, str]) -> Iterator[Row]:
    marks = [
        found
        for name, content in _kml_documents(file).items()
        for found in _placemarks(ElementTree.fromstring(text_of(content)), (name,))
    ]
    # Where the points lie in several folders, each is taken for a line, and named by what sets it apart.
    places = {folders for folders, mark in marks if mark.find(".//{*}Point") is not None}
    shared = set.intersection(*map(set, places)) if places else set()
    for number, (folders, mark) in enumerate(marks, 1):
        if (point := mark.find(".//{*}Point")) is None:
            continue
        if len(numbers := point.findtext("{*}coordinates", "").split(",")) not in (2, 3):
            raise ValueError(f"placemark {number} is at {_text(','.join(numbers))[:60]!r}, not at longitude,latitude")
        cells: dict[str, object] = {one.get("name", ""): one.text for one in mark.iterfind(".//{*}SimpleData")}
        cells |= {one.get("name", ""): one.findtext("{*}value") for one in mark.iterfind(".//{*}Data")}
        cells |= {"name": name} if (name := mark.findtext("{*}name")) else {}
        if not _column("line", list(cells), chosen):
            own = [folder for folder in folders if folder not in shared] or folders[1:][-1:]
            cells["line"] = " / ".join(own) if len(places) > 1 else None
        yield f"placemark {number}", _at(numbers[0], numbers[1], cells)


def _kml_documents(file: Path) -> dict[str, bytes]:
    """A KMZ's main document may only link to others beside it."""
    if not zipfile.is_zipfile(file):
        return {"": file.read_bytes()}
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if name.lower().endswith(".kml") and "__MACOSX" not in name]
        return {name[:-4]: archive.read(name) for name in names}


def _placemarks(parent: Element, folders: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Element]]:
    """Each with the names of the folders that it lies in."""
    for child in parent:
        match child.tag.rpartition("}")[2]:
            case "Placemark":
                yield folders, child
            case "Folder":
                yield from _placemarks(child, (*folders, child.findtext("{*}name", "")))
            case "Document":
                yield from _placemarks(child, folders)


def _at(longitude: object, latitude: object, cells: dict[str, object]) -> dict[str, object]:
    """A point's own coordinates count, whatever its attributes say."""
    others = {
        name: value
        for name, value in cells.items()
        if not any(_column(axis, [name], {}) for axis in ("latitude", "longitude"))
    }
    return {"latitude": latitude, "longitude": longitude} | others
