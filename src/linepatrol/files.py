"""Read text as people save it. Write a file or a folder so that a reader, or a kill, never meets half of it."""

import errno
import os
import re
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil


def read_text(file: Path) -> str:
    return text_of(file.read_bytes())


def text_of(data: bytes) -> str:
    """In UTF-8, UTF-16 or a code page. Raises `UnicodeDecodeError` for what is no text."""
    return data.decode(encoding_of(data))


def encoding_of(data: bytes) -> str:
    import chardet  # Most runs read no text, and its tables take a while to load.

    return chardet.detect(data, max_bytes=len(data) + 1)["encoding"] or "utf-8"


def remove_drafts(folder: Path, is_draft: Callable[[str], bool]) -> None:
    """Those that a killed process left."""
    for draft in folder.glob(".[0-9]*-[0-9]*-*"):
        if (
            (own := re.match(r"\.(\d{1,9})-\d+-", draft.name))
            and is_draft(draft.name)
            and not psutil.pid_exists(int(own[1]))
        ):
            draft.unlink(missing_ok=True)


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `file` if the block ends without an error."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{os.getpid()}-{threading.get_ident()}-{file.name}")
    try:
        yield draft
        draft.replace(file)
    except OSError as error:
        error.filename = (
            str(file) if error.errno in (errno.ENOSPC, errno.EFBIG) else error.filename
        )  # A write names none.
        raise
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
