"""The store's format. Its version is SQLite's `user_version`, and step n takes it from n to n + 1."""

import json
import sqlite3
from collections.abc import Callable
from pathlib import Path

from linepatrol.errors import UsageError
from linepatrol.survey.folder import PREVIOUS, RESULTS, RUN_OF_0_1, WRITTEN

_TABLES = """
CREATE TABLE setups (id TEXT PRIMARY KEY, settings TEXT NOT NULL, started TEXT NOT NULL);
CREATE TABLE results (
    photo_id TEXT NOT NULL, setup TEXT NOT NULL REFERENCES setups, preview TEXT, result TEXT NOT NULL,
    PRIMARY KEY (photo_id, setup));
CREATE TABLE photos (photo_id TEXT PRIMARY KEY, setup TEXT NOT NULL REFERENCES setups);
CREATE TABLE files (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, size INTEGER, source BLOB, photo_id TEXT, status TEXT, reason TEXT);
CREATE INDEX files_by_name ON files (name);
CREATE INDEX files_by_photo ON files (photo_id);
CREATE TABLE decisions (id INTEGER PRIMARY KEY AUTOINCREMENT, decision TEXT NOT NULL);
CREATE TABLE defect_ids (number INTEGER PRIMARY KEY, id TEXT NOT NULL, photo_id TEXT NOT NULL, box TEXT NOT NULL);
CREATE TABLE layouts (key TEXT PRIMARY KEY, matches TEXT NOT NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, value NOT NULL);
INSERT INTO facts VALUES ('generation', 0)
"""


def _create(store: sqlite3.Connection, folder: Path) -> None:
    """A folder of version 0.1 had no store. Its results are taken in; any other file in the way is set aside."""
    for statement in _TABLES.split(";"):
        store.execute(statement)
    if (folder / RUN_OF_0_1).exists():
        try:
            _take_in_0_1(store, folder)
        except (KeyError, TypeError, ValueError) as error:
            raise UsageError(f"{folder}: its {RUN_OF_0_1} or {RESULTS} is damaged ({error})") from error
        return
    for name in (name for name in WRITTEN if (folder / name).exists()):
        (folder / PREVIOUS).mkdir(exist_ok=True)
        (folder / name).replace(folder / PREVIOUS / name)


def _take_in_0_1(store: sqlite3.Connection, folder: Path) -> None:
    run = json.loads((folder / RUN_OF_0_1).read_bytes())
    settings = run["settings"] | {"thresholds": {"missing_disc": run["settings"]["threshold"]}}
    store.execute("INSERT INTO setups VALUES ('0.1', ?, ?)", (json.dumps(settings), run["started"]))
    # A last line that a kill left unfinished has no line end.
    for line in filter(bytes.strip, (folder / RESULTS).read_bytes().splitlines(keepends=True)):
        try:
            result = json.loads(line)
        except ValueError:
            if line.endswith(b"\n"):
                raise
            continue
        if photo_id := result["photo_id"]:
            row = photo_id, result["preview"], line.decode()
            store.execute("INSERT OR IGNORE INTO results VALUES (?, '0.1', ?, ?)", row)
            store.execute("INSERT OR IGNORE INTO photos VALUES (?, '0.1')", (photo_id,))
        outcome = (None, None) if photo_id else (result["status"], result["reason"])
        store.execute("INSERT INTO files VALUES (NULL, ?, NULL, NULL, ?, ?, ?)", (result["path"], photo_id, *outcome))
    (taken,) = store.execute("SELECT count(*) FROM files").fetchone()
    if unnamed := run["files"] - taken:  # That version did not note the names of the files that it had yet to reach.
        store.execute("INSERT INTO facts VALUES ('unnamed files', ?)", (unnamed,))


def _add_recordings(store: sqlite3.Connection, folder: Path) -> None:
    """A recording's row in `files` has its ID as `photo_id`. Its frames are photos."""
    store.execute("CREATE TABLE recordings (id TEXT PRIMARY KEY, done_as TEXT)")
    store.execute("CREATE TABLE frames (photo_id TEXT PRIMARY KEY, recording TEXT NOT NULL, time_s REAL NOT NULL)")
    store.execute("CREATE INDEX frames_by_recording ON frames (recording, time_s)")


STEPS: tuple[Callable[[sqlite3.Connection, Path], None], ...] = (_create, _add_recordings)


def migrate(store: sqlite3.Connection, folder: Path) -> None:
    """All the steps or none, so that a kill leaves the old version whole."""
    if _version(store) < len(STEPS):
        store.execute("PRAGMA journal_mode = WAL")
        with store:
            store.execute("BEGIN IMMEDIATE")
            for number, step in list(enumerate(STEPS, 1))[_version(store) :]:
                step(store, folder)
                store.execute(f"PRAGMA user_version = {number}")
    if _version(store) > len(STEPS):
        raise UsageError(f"{folder}: the survey has format {_version(store)}, which needs a newer linepatrol")


def _version(store: sqlite3.Connection) -> int:
    return int(store.execute("PRAGMA user_version").fetchone()[0])
