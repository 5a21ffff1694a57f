"""From the class names in label files to kinds."""

import re
from collections.abc import Mapping

from linepatrol.results import BROKEN_SHELL, BROKEN_STRAND, CONDUCTOR, FLASHOVER, MISSING_DISC, STRING, SURFACE_DAMAGE

KNOWN = (STRING, CONDUCTOR, MISSING_DISC, BROKEN_SHELL, FLASHOVER, BROKEN_STRAND, SURFACE_DAMAGE)
_PUBLIC_NAMES = {
    "insulator": STRING,
    "cachdientt": STRING,
    "cachdienslc": STRING,
    "defect": MISSING_DISC,
    "broken": BROKEN_SHELL,
    "pollution_flashover": FLASHOVER,
    "break": BROKEN_STRAND,
    "thunderbolt": SURFACE_DAMAGE,
}


def plain(class_name: str) -> str:
    """Letter case, spaces and hyphens make no other class."""
    return re.sub(r"[\s_-]+", "_", class_name.strip().casefold())


def kind_of(class_name: str, chosen: Mapping[str, str]) -> str:
    """The user's choice, else the kind that a public set means by the name, else the name. Empty to leave it out."""
    name = plain(class_name)
    own = {plain(key): plain(kind) for key, kind in chosen.items()}
    return own.get(name, _PUBLIC_NAMES.get(name, name))
