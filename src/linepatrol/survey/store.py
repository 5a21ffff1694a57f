"""An output folder: `results.jsonl`, the run that made it, the pictures that it points to, and the report."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import ValidationError

from linepatrol.errors import UsageError
from linepatrol.files import replacing
from linepatrol.results import PhotoResult, Record, Settings

EVIDENCE = "linepatrol-evidence"
PREVIOUS = "linepatrol-previous"


class Run(Record):
    """Written before the first result, so that a run which was killed can be told from one which ended."""

    started: datetime
    files: int
    settings: Settings


@dataclass(frozen=True)
class Survey:
    folder: Path

    @property
    def results_file(self) -> Path:
        return self.folder / "results.jsonl"

    @property
    def report_file(self) -> Path:
        return self.folder / "report.html"

    @property
    def run_file(self) -> Path:
        return self.folder / "linepatrol-run.json"

    @property
    def _parts(self) -> tuple[Path, ...]:
        return self.report_file, self.results_file, self.run_file, self.folder / EVIDENCE

    def owns(self, path: Path) -> bool:
        """Whether a path is output: a file of this survey, or any survey's pictures."""
        if path.name in (EVIDENCE, PREVIOUS):
            return True
        return path.name in (part.name for part in self._parts) and path.parent.resolve() == self.folder.resolve()

    @contextmanager
    def recording(self, run: Run) -> Iterator[Callable[[PhotoResult], None]]:
        """Start the survey anew, and set the last one aside. Each result is on disk as soon as it is added."""
        if earlier := [part for part in self._parts if part.exists()]:
            shutil.rmtree(self.folder / PREVIOUS, ignore_errors=True)
            (self.folder / PREVIOUS).mkdir()
            for part in earlier:
                part.replace(self.folder / PREVIOUS / part.name)
        with replacing(self.run_file) as draft:
            draft.write_text(run.model_dump_json(indent=2), encoding="utf-8")
        with self.results_file.open("w", encoding="utf-8", newline="\n") as lines:
            yield lambda result: print(f"{result.model_dump_json()}\n", end="", file=lines, flush=True)

    def run(self) -> Run:
        try:
            return Run.model_validate_json(self.run_file.read_bytes())
        except OSError as error:
            raise UsageError(
                f"{self.folder}: not the --out folder of an inspection (no {self.run_file.name})"
            ) from error
        except ValidationError as error:
            raise UsageError(f"{self.run_file}: damaged ({error.errors()[0]['msg']})") from error

    def results(self) -> Iterator[PhotoResult]:
        """A last line that a full disk or a power cut left unfinished counts as not written."""
        with self.results_file.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    if line.strip():
                        yield PhotoResult.model_validate_json(line)
                except ValidationError as error:
                    if line.endswith(b"\n"):
                        cause = error.errors()[0]["msg"]
                        raise UsageError(f"{self.results_file}, line {number}: damaged ({cause})") from error
