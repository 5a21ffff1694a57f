"""Write a file or a folder so that a reader, or a kill, never meets half of it."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `file` if the block ends without an error."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{os.getpid()}-{threading.get_ident()}-{file.name}")
    try:
        yield draft
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"{folder}: is not empty; choose a new folder")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yields a folder to fill, which becomes `folder` if the block ends without an error."""
    require_empty(folder)
    (draft := folder.resolve().with_name(f".{os.getpid()}-{folder.resolve().name}")).mkdir(parents=True)
    try:
        yield draft
        if folder.is_dir():  # It may be somebody's working directory, so it stays.
            for entry in draft.iterdir():
                shutil.move(entry, folder)
        else:
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
