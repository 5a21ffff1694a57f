"""Errors that a user can mend. Each message names the file, the cause and, where there is one, the remedy."""

import re
from collections.abc import Iterator
from contextlib import contextmanager


class LinepatrolError(Exception):
    """Base of every error that is shown without a traceback."""


class UnreadablePhotoError(LinepatrolError):
    """A photo is missing, damaged or past a limit."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name, self.cause = name, cause

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


class PackError(LinepatrolError):
    """A model pack is missing or damaged, or no engine can run it."""


class DatasetError(LinepatrolError):
    """A labelled folder cannot be used."""


class UsageError(LinepatrolError):
    """The request cannot be carried out as it was given."""


def install_command(extra: str) -> str:
    """Names the extra's own packages: the source folder may be gone, and pip must not look our name up in an index."""
    from importlib.metadata import PackageNotFoundError, requires  # Slow to import, and seldom needed.

    try:
        requirements = requires("linepatrol") or []
    except PackageNotFoundError:
        requirements = []
    pattern = rf"(.+?)(?:;| and) extra == '{extra}'"
    own = [match[1] for line in requirements if (match := re.fullmatch(pattern, line))]
    return "pip install " + " ".join(f'"{one}"' for one in own or [f".[{extra}]"])


@contextmanager
def needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(f"this needs {error.name}, of the {extra} extra; run {install_command(extra)}") from error
