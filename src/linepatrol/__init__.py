"""Find defects on overhead power lines in drone photos."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from linepatrol.errors import LinepatrolError, UnreadablePhotoError
    from linepatrol.inspector import Inspector
    from linepatrol.reports import compare, write_reports
    from linepatrol.results import Finding, PhotoResult, StringResult
    from linepatrol.runs import inspect_into
    from linepatrol.runs.live import watch_into
    from linepatrol.survey import Survey, assess, read_towers

_MODULES = {
    "errors": ("LinepatrolError", "UnreadablePhotoError"),
    "inspector": ("Inspector",),
    "reports": ("compare", "write_reports"),
    "results": ("Finding", "PhotoResult", "StringResult"),
    "runs": ("inspect_into",),
    "runs.live": ("watch_into",),
    "survey": ("Survey", "assess", "read_towers"),
}
__all__ = [
    "Finding",
    "Inspector",
    "LinepatrolError",
    "PhotoResult",
    "StringResult",
    "Survey",
    "UnreadablePhotoError",
    "assess",
    "compare",
    "inspect_into",
    "read_towers",
    "watch_into",
    "write_reports",
]


def __getattr__(name: str) -> object:
    """Import on first use, so that `linepatrol --help` does not wait for NumPy and OpenCV."""
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"linepatrol.{module}"), name)
    raise AttributeError(f"module 'linepatrol' has no attribute {name!r}")
