"""A survey's store: every file that was given, every result, the tower list, and what people decided."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from linepatrol.errors import UsageError
from linepatrol.geometry import Box
from linepatrol.results import PhotoResult, Record, Settings
from linepatrol.survey.decisions import Decision
from linepatrol.survey.folder import EVIDENCE, PREVIOUS, RUN_OF_0_1, STORE, is_own_file
from linepatrol.survey.migrations import migrate
from linepatrol.survey.places import Place
from linepatrol.survey.recorder import Entry, Recorder, advance

COPY = "a byte-identical copy"
_PLACES = TypeAdapter(list[Place])
_WAIT_S = 60
_FRAMES = (
    "SELECT result FROM frames JOIN photos USING (photo_id) JOIN results USING (photo_id, setup) "
    "WHERE recording = ? ORDER BY time_s"
)


class Setup(Record):
    """The models and settings of a run."""

    id: str
    settings: Settings
    started: datetime


class IdAnchor(NamedTuple):
    """A defect's ID is pinned to places in photos, so that it outlives the findings that it was given for."""

    id: str
    photo_id: str
    box: Box


class Survey:
    """An output folder. It holds no connection, so threads and processes may share one."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)

    @property
    def exists(self) -> bool:
        return (self.folder / STORE).is_file() or (self.folder / RUN_OF_0_1).is_file()

    def require(self) -> None:
        if not self.exists:
            raise UsageError(f"{self.folder}: not the --out folder of an inspection (no {STORE})")

    def owns(self, path: Path) -> bool:
        """Whether a path is output: a file of this survey, or any survey's pictures."""
        if path.name in (EVIDENCE, PREVIOUS):
            return True
        return is_own_file(path.name) and path.parent.resolve() == self.folder.resolve()

    @contextmanager
    def _open(self, create: bool = False) -> Iterator[sqlite3.Connection]:
        if create:
            self.folder.mkdir(parents=True, exist_ok=True)
        else:
            self.require()
        try:
            with closing(sqlite3.connect(self.folder / STORE, timeout=_WAIT_S, isolation_level="IMMEDIATE")) as store:
                migrate(store, self.folder)
                with store:
                    yield store
        except ValidationError as error:
            raise UsageError(f"{self.folder / STORE}: is damaged ({error.errors()[0]['msg']})") from error
        except sqlite3.DatabaseError as error:
            raise UsageError(f"{self.folder / STORE}: cannot be used ({error})") from error

    @contextmanager
    def recording(self, setup: Setup, entries: Sequence[Entry]) -> Iterator[Recorder]:
        with self._open(create=True) as store:
            store.execute("PRAGMA synchronous = NORMAL")  # A power cut may cost the last results, which are redone.
            row = setup.id, setup.settings.model_dump_json(), setup.started.isoformat()
            store.execute("INSERT OR IGNORE INTO setups VALUES (?, ?, ?)", row)
            yield Recorder(store, setup.id, entries)

    def done_as(self, recording: str) -> str | None:
        """How a recording was inspected to its end, if it was."""
        with self._open() as store:
            row = store.execute("SELECT done_as FROM recordings WHERE id = ?", (recording,)).fetchone()
        return row[0] if row else None

    def done(self, setup_id: str) -> set[str]:
        """The photos whose results, and pictures, a setup has made already."""
        with self._open(create=True) as store:
            rows = store.execute("SELECT photo_id, preview FROM results WHERE setup = ?", (setup_id,))
            return {photo_id for photo_id, preview in rows if not preview or (self.folder / preview).exists()}

    def results(self) -> Iterator[PhotoResult]:
        """One for each file, or for each inspected frame of it, in the order given. Each is of the last run to meet it.

        A recording that is not whole has one more after its frames, which says why.
        """
        with self._open() as store:
            first_names: dict[str, str] = {}
            for name, photo_id, status, reason, result, recording in store.execute(
                "SELECT name, photo_id, status, reason, result, recordings.id FROM files "
                "LEFT JOIN photos USING (photo_id) LEFT JOIN results USING (photo_id, setup) "
                "LEFT JOIN recordings ON recordings.id = photo_id ORDER BY files.id"
            ):
                if original := first_names.get(photo_id):
                    yield PhotoResult(path=name, photo_id=photo_id, status="skipped", reason=COPY, copy_of=original)
                    continue
                own = store.execute(_FRAMES, (recording,)) if recording else [(result,)] * bool(result)
                for (text,) in own:
                    first_names[photo_id] = name
                    yield PhotoResult.model_validate_json(text).model_copy(update={"path": name})
                if status and not result:
                    yield PhotoResult(path=name, photo_id=photo_id, status=status, reason=reason)

    def result(self, photo_id: str) -> PhotoResult:
        with self._open() as store:
            query = "SELECT result FROM photos JOIN results USING (photo_id, setup) WHERE photo_id = ?"
            return PhotoResult.model_validate_json(store.execute(query, (photo_id,)).fetchone()[0])

    def setups(self) -> dict[str, Setup]:
        """By photo: what its result came from. Under "" stands the last that was started."""
        with self._open() as store:
            known = {
                id: Setup(id=id, settings=Settings.model_validate_json(settings), started=started)
                for id, settings, started in store.execute("SELECT * FROM setups ORDER BY rowid")
            }
            by_photo = {photo_id: known[id] for photo_id, id in store.execute("SELECT * FROM photos")}
        return by_photo | ({"": known[next(reversed(known))]} if known else {})

    def sources(self, photo_id: str) -> list[tuple[str, Path | None]]:
        """The names that a photo was given under, and where each file then was."""
        with self._open() as store:
            rows = store.execute("SELECT name, source FROM files WHERE photo_id = ? ORDER BY id", (photo_id,))
            return [(name, Path(os.fsdecode(source)) if source else None) for name, source in rows]

    def fact(self, name: str) -> str | None:
        with self._open() as store:
            row = store.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else None

    def set_fact(self, name: str, value: str) -> None:
        with self._open(create=True) as store:
            store.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, value))

    def generation(self) -> int:
        """It rises whenever a file, a result or the tower list changes."""
        return int(self.fact("generation") or 0)

    def towers(self) -> list[Place]:
        return _PLACES.validate_json(self.fact("towers") or "[]")

    def set_towers(self, towers: list[Place]) -> None:
        with self._open(create=True) as store:
            store.execute("INSERT OR REPLACE INTO facts VALUES ('towers', ?)", (_PLACES.dump_json(towers).decode(),))
            advance(store)

    def decisions(self, after: int = 0) -> list[Decision]:
        with self._open() as store:
            rows = store.execute("SELECT id, decision FROM decisions WHERE id > ? ORDER BY id", (after,))
            return [Decision.model_validate_json(text).model_copy(update={"id": id}) for id, text in rows]

    def decide(self, decision: Decision, after: int | None = None) -> int | None:
        """Add to the log, which is never changed. None, and nothing is added, if `after` is no longer its last."""
        with self._open() as store:
            added = store.execute(
                "INSERT INTO decisions SELECT NULL, ? "
                "WHERE ? IS NULL OR ? = (SELECT ifnull(max(id), 0) FROM decisions)",
                (decision.model_dump_json(exclude={"id"}, exclude_defaults=True), after, after),
            )
            return added.lastrowid if added.rowcount else None

    def layouts(self) -> dict[str, str]:
        """A cache, of the slowest thing that is worked out from the results."""
        with self._open() as store:
            return dict(store.execute("SELECT key, matches FROM layouts"))

    def keep_layouts(self, layouts: dict[str, str]) -> None:
        with self._open() as store:
            store.execute("DELETE FROM layouts")
            store.executemany("INSERT INTO layouts VALUES (?, ?)", layouts.items())

    def id_anchors(self) -> list[IdAnchor]:
        """Those with the better claim come first."""
        with self._open() as store:
            rows = store.execute("SELECT id, photo_id, box FROM defect_ids ORDER BY number")
            return [IdAnchor(id, photo_id, tuple(json.loads(box))) for id, photo_id, box in rows]

    def pin_ids(self, anchors: Collection[IdAnchor], overruling: bool = False) -> None:
        number = "(SELECT ifnull(min(number), 0) - 1 FROM defect_ids)" if overruling else "NULL"
        if anchors:
            with self._open() as store:
                rows = [(anchor.id, anchor.photo_id, json.dumps(anchor.box)) for anchor in anchors]
                store.executemany(f"INSERT INTO defect_ids VALUES ({number}, ?, ?, ?)", rows)
