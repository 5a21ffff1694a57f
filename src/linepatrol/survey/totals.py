"""The counts that account for a run."""

from collections import Counter
from dataclasses import dataclass, field

from linepatrol.results import PhotoResult


@dataclass
class Totals:
    files: Counter[str] = field(default_factory=Counter)
    """By status."""
    skipped: Counter[str] = field(default_factory=Counter)
    """By reason."""
    failed: list[PhotoResult] = field(default_factory=list)
    without_strings: int = 0
    with_findings: int = 0
    strings: int = 0
    not_assessed: Counter[str] = field(default_factory=Counter)
    """Strings, by reason."""
    findings: int = 0

    @property
    def assessed(self) -> int:
        return self.strings - self.not_assessed.total()

    def add(self, photo: PhotoResult) -> None:
        self.files[photo.status] += 1
        if photo.status == "skipped":
            self.skipped[photo.reason or ""] += 1
        elif photo.status == "failed":
            self.failed.append(photo)
        else:
            self.without_strings += not photo.strings
            self.with_findings += bool(photo.findings)
            self.strings += len(photo.strings)
            self.not_assessed.update(string.reason or "" for string in photo.strings if not string.assessable)
            self.findings += len(photo.findings)
