"""An output folder: `results.jsonl`, the pictures that it points to, and the report."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from linepatrol.errors import UsageError
from linepatrol.results import PhotoResult

EVIDENCE = "linepatrol-evidence"
_EVIDENCE_NAME = re.compile(r"[0-9a-f]{12}(-\d+-(crop|strip))?\.jpg")


@dataclass(frozen=True)
class Survey:
    folder: Path

    @property
    def results_file(self) -> Path:
        return self.folder / "results.jsonl"

    @property
    def report_file(self) -> Path:
        return self.folder / "report.html"

    def owns(self, path: Path) -> bool:
        """Whether a path is output: a file of this survey, or any survey's pictures."""
        names = (self.results_file.name, self.report_file.name)
        return path.name == EVIDENCE or (path.name in names and path.parent.resolve() == self.folder.resolve())

    @contextmanager
    def recording(self) -> Iterator[Callable[[PhotoResult], None]]:
        """Start the survey anew. Each result is on disk as soon as it is added."""
        (self.folder / EVIDENCE).mkdir(parents=True, exist_ok=True)
        self.report_file.unlink(missing_ok=True)
        for file in (self.folder / EVIDENCE).iterdir():
            if _EVIDENCE_NAME.fullmatch(file.name):
                file.unlink()
        with self.results_file.open("w", encoding="utf-8", newline="\n") as lines:
            yield lambda result: print(result.model_dump_json(), file=lines, flush=True)

    def results(self) -> Iterator[PhotoResult]:
        if not self.results_file.is_file():
            raise UsageError(
                f"{self.folder}: has no {self.results_file.name}; run 'linepatrol inspect' with this --out"
            )
        with self.results_file.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    if line.strip():
                        yield PhotoResult.model_validate_json(line)
                except ValidationError as error:
                    raise UsageError(
                        f"{self.results_file}, line {number}: damaged ({error.errors()[0]['msg']})"
                    ) from error
