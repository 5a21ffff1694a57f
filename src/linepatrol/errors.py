"""Errors that a user can mend. Each message names the file, the cause and, where there is one, the remedy."""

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


@contextmanager
def needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(
            f'this needs {error.name}; run pip install "linepatrol[{extra}]", or ".[{extra}]" in the source folder'
        ) from error
