"""Find defects on overhead power lines in drone photos."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from linepatrol.errors import LinepatrolError, UnreadablePhotoError
    from linepatrol.inspector import Inspector
    from linepatrol.results import Finding, PhotoResult, StringResult

__all__ = ["Finding", "Inspector", "LinepatrolError", "PhotoResult", "StringResult", "UnreadablePhotoError"]


def __getattr__(name: str) -> object:
    """Import on first use, so that `linepatrol --help` does not wait for NumPy and OpenCV."""
    if name not in __all__:
        raise AttributeError(f"module 'linepatrol' has no attribute {name!r}")
    module = "inspector" if name == "Inspector" else "errors" if name.endswith("Error") else "results"
    return getattr(importlib.import_module(f"linepatrol.{module}"), name)
