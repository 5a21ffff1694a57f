"""Write a run's files, photos and frames into a store."""

import os
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from linepatrol.results import STOPPED, PhotoResult

_DECIDED = "EXISTS (SELECT 1 FROM decisions WHERE instr(decision, frames.photo_id))"


class Entry(NamedTuple):
    """A file as it was given."""

    name: str
    size: int | None
    source: Path


class Recorder:
    """Each new file is noted as not reached, until its outcome is given. Each outcome is stored at once."""

    def __init__(self, store: sqlite3.Connection, setup_id: str, entries: Sequence[Entry]) -> None:
        self._store, self._setup_id = store, setup_id
        self._begun: Entry | None = None
        with store:
            _name_the_unnamed(store, entries)
            _announce(store, entries)

    def file(self, entry: Entry, outcome: PhotoResult | str) -> None:
        """A result, or the ID of a photo or a recording that this setup has done."""
        with self._store as store:
            if isinstance(outcome, str):
                store.execute("INSERT OR REPLACE INTO photos VALUES (?, ?)", (outcome, self._setup_id))
                _file(store, entry, outcome)
            elif outcome.status == "failed" or not outcome.photo_id:
                _file(store, entry, outcome.photo_id, outcome.status, outcome.reason)
            else:
                self._result(outcome)
                _file(store, entry, outcome.photo_id)

    def begin(self, entry: Entry, recording: str) -> set[float]:
        """Returns the times of its frames that a reviewer has decided on."""
        with self._store as store:
            store.execute("INSERT OR IGNORE INTO recordings VALUES (?, NULL)", (recording,))
            _file(store, entry, recording, "skipped", STOPPED)
            self._begun = entry
            rows = store.execute(f"SELECT time_s FROM frames WHERE recording = ? AND {_DECIDED}", (recording,))
            return {time_s for (time_s,) in rows}

    def frame(self, recording: str, result: PhotoResult) -> None:
        with self._store as store:
            if self._begun:
                _give_way(store, self._begun, recording)
                self._begun = None
            self._result(result)
            store.execute("INSERT OR REPLACE INTO frames VALUES (?, ?, ?)", (result.photo_id, recording, result.time_s))
            advance(store)

    def end(self, entry: Entry, recording: str, done_as: str, fault: str | None) -> None:
        """A whole recording is not inspected again while `done_as` stays the same."""
        with self._store as store:
            if not fault:
                store.execute("UPDATE recordings SET done_as = ? WHERE id = ?", (done_as, recording))
            _file(store, entry, recording, "failed" if fault else None, fault)
            # With nothing stored, it is a file that could not be read, and a later try takes its place.
            store.execute(
                "UPDATE files SET photo_id = NULL WHERE photo_id = :id AND status = 'failed' "
                "AND NOT EXISTS (SELECT 1 FROM frames WHERE recording = :id)",
                {"id": recording},
            )

    def _result(self, result: PhotoResult) -> None:
        row = result.photo_id, self._setup_id, result.preview, result.model_dump_json()
        self._store.execute("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?)", row)
        self._store.execute("INSERT OR REPLACE INTO photos VALUES (?, ?)", row[:2])


def _give_way(store: sqlite3.Connection, entry: Entry, recording: str) -> None:
    """To a run's first frame: an earlier run's frames, and those of a copy that had broken off at the same path.

    Frames that a reviewer has decided on stay.
    """
    store.execute("UPDATE recordings SET done_as = NULL WHERE id = ?", (recording,))
    broken = store.execute(
        "SELECT photo_id FROM files WHERE source = ? AND status = 'failed' AND size < ? "
        "AND photo_id IN (SELECT id FROM recordings)",
        (os.fsencode(entry.source), entry.size),
    ).fetchall()
    store.executemany(f"DELETE FROM frames WHERE recording = ? AND NOT {_DECIDED}", [(recording,), *broken])
    store.executemany(
        "DELETE FROM files WHERE photo_id = ? AND NOT EXISTS (SELECT 1 FROM frames WHERE recording = files.photo_id)",
        broken,
    )


def _name_the_unnamed(store: sqlite3.Connection, entries: Sequence[Entry]) -> None:
    """A killed run of version 0.1 left only a count of the files that it had not reached. The same card names them."""
    for (unnamed,) in store.execute("SELECT value FROM facts WHERE name = 'unnamed files'").fetchall():
        reached = {name for (name,) in store.execute("SELECT name FROM files WHERE source IS NULL")}
        if len(entries) == len(reached) + unnamed and reached <= {entry.name for entry in entries}:
            store.execute("DELETE FROM facts WHERE name = 'unnamed files'")


def _announce(store: sqlite3.Connection, entries: Iterable[Entry]) -> None:
    """A file is known by its name and size until it is read, since cards come and go at one path and at several."""
    unread = {
        source for (source,) in store.execute("SELECT source FROM files WHERE photo_id IS NULL AND status = 'failed'")
    }
    for name, size, source in entries:
        for mended in unread.intersection(map(os.fsencode, (source, *source.parents))) if unread else ():
            store.execute("DELETE FROM files WHERE photo_id IS NULL AND status = 'failed' AND source = ?", (mended,))
            unread.discard(mended)
        store.execute(
            "INSERT INTO files SELECT NULL, :name, :size, :source, NULL, 'skipped', :stopped WHERE NOT EXISTS "
            "(SELECT 1 FROM files WHERE name = :name AND (size = :size OR size IS NULL))",
            {"name": name, "size": size, "source": os.fsencode(source), "stopped": STOPPED},
        )
    advance(store)


def _file(
    store: sqlite3.Connection, entry: Entry, photo_id: str | None, status: str | None = None, reason: str | None = None
) -> None:
    file = {"name": entry.name, "size": entry.size, "source": os.fsencode(entry.source), "photo_id": photo_id}
    # Its own row, under this name or another, and the one that stood in for it before it was read.
    own = "(name = :name AND (size = :size OR size IS NULL) AND (photo_id IS NULL OR photo_id = :photo_id))"
    rows = store.execute(f"SELECT id FROM files WHERE {own} OR (photo_id = :photo_id AND source = :source)", file)
    ids = sorted(id for (id,) in rows)
    store.executemany("DELETE FROM files WHERE id = ?", [(id,) for id in ids])
    store.execute(
        "INSERT INTO files VALUES (:id, :name, :size, :source, :photo_id, :status, :reason)",
        file | {"id": ids[0] if ids else None, "status": status, "reason": reason},
    )
    advance(store)


def advance(store: sqlite3.Connection) -> None:
    store.execute("UPDATE facts SET value = value + 1 WHERE name = 'generation'")
