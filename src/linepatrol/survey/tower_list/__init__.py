"""Read a utility's list of towers: CSV, XLSX, GeoJSON, KML or KMZ, under whatever column names."""

import csv
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from datetime import date
from pathlib import Path

from defusedxml import DefusedXmlException

from linepatrol.errors import UsageError
from linepatrol.survey.earth import distance_m
from linepatrol.survey.places import Place
from linepatrol.survey.tower_list.angles import position_of, why_no_position
from linepatrol.survey.tower_list.columns import COLUMNS, cell_text, column_for, no_column
from linepatrol.survey.tower_list.points import geojson_rows, kml_rows
from linepatrol.survey.tower_list.tables import csv_rows, xlsx_rows

MAX_BYTES = 200 * 1024**2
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


def read_towers(file: str | os.PathLike[str], columns: Mapping[str, str] | None = None) -> list[Place]:
    """`columns` names the file's own column for any of name, line, latitude and longitude."""
    file, columns = Path(file), dict(columns or {})
    if unknown := columns.keys() - COLUMNS.keys():
        raise UsageError(f"a tower has no {min(unknown)!r}; choose from {', '.join(COLUMNS)}")
    readers = {
        ".csv": csv_rows,
        ".tsv": csv_rows,
        ".txt": csv_rows,
        ".xlsx": xlsx_rows,
        ".geojson": geojson_rows,
        ".json": geojson_rows,
    }
    if not (reader := (readers | {".kml": kml_rows, ".kmz": kml_rows}).get(file.suffix.lower())):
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


def _tower(where: str, cells: dict[str, object], chosen: Mapping[str, str]) -> Place:
    def text(field: str) -> str:
        if (column := column_for(field, tuple(cells), chosen)) is None and (field != "line" or field in chosen):
            raise ValueError(no_column(field, list(cells)))
        if isinstance(value := cells[column] if column is not None else None, date):
            raise ValueError(f"{where} has a date for its {field}; format the column as text, and enter it again")
        return cell_text(value)

    if not (name := text("name")):
        raise ValueError(f"{where} has no tower name")
    latitude, longitude = text("latitude"), text("longitude")
    if not (position := position_of(latitude, longitude)):
        found = f"latitude {latitude[:40]!r} and longitude {longitude[:40]!r}"
        raise ValueError(f"{where}, tower {name}, has {found}; {why_no_position(latitude, longitude)}")
    return Place(name=name, line=text("line"), position=position, source="list")
