"""Tell which column holds what, by its name."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

Row = tuple[str, dict[str, object]]
"""Where in the file it is, and its cells by column."""

_TOWER = "(tower|structure|pyl[oô]ne?|pole|mast|support|asset|torre|apoyo|опор[аы]|杆塔|塔)"
# For each field, patterns for a column's name in lower case and without signs. The first that fits a column counts.
COLUMNS = {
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


def column_for(field: str, names: Sequence[str], chosen: Mapping[str, str]) -> str | None:
    return _best_column(field, tuple(names), chosen.get(field))


@lru_cache
def _best_column(field: str, names: tuple[str, ...], chosen: str | None) -> str | None:
    plain = {plain_name(name): name for name in reversed(names)}
    if chosen is not None:
        return chosen if chosen in names else plain.get(plain_name(chosen))
    return next((name for pattern in COLUMNS[field] for key, name in plain.items() if re.fullmatch(pattern, key)), None)


def plain_name(column: str) -> str:
    return re.sub(r"[\W_]", "", column).casefold()


def cell_text(cell: object) -> str:
    cell = np.format_float_positional(cell, trim="-") if isinstance(cell, float) else cell
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", "" if cell is None else str(cell)).split())


def no_column(field: str, names: Sequence[str]) -> str:
    return f"no column for the {field} among {', '.join(names)}; name it with --tower-column {field}=COLUMN"
