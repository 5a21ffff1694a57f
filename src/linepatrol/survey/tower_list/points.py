"""The points of a GeoJSON, KML or KMZ file, as rows."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from linepatrol.files import read_text, text_of
from linepatrol.survey.tower_list.columns import Row, cell_text, column_for


def geojson_rows(file: Path, chosen: Mapping[str, str]) -> Iterator[Row]:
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


def kml_rows(file: Path, chosen: Mapping[str, str]) -> Iterator[Row]:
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
            raise ValueError(
                f"placemark {number} is at {cell_text(','.join(numbers))[:60]!r}, not at longitude,latitude"
            )
        cells: dict[str, object] = {one.get("name", ""): one.text for one in mark.iterfind(".//{*}SimpleData")}
        cells |= {one.get("name", ""): one.findtext("{*}value") for one in mark.iterfind(".//{*}Data")}
        cells |= {"name": name} if (name := mark.findtext("{*}name")) else {}
        if not column_for("line", list(cells), chosen):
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
        if not any(column_for(axis, [name], {}) for axis in ("latitude", "longitude"))
    }
    return {"latitude": latitude, "longitude": longitude} | others
