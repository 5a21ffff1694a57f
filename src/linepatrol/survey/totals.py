"""The counts that account for a run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from linepatrol.results import BROKEN_STRAND, MISSING_DISC, ConductorResult, PhotoResult, StringResult


@dataclass
class PartTotals:
    """Of strings, or of conductors."""

    found: int = 0
    not_assessed: Counter[str] = field(default_factory=Counter)
    """By reason."""
    photos_without: int = 0

    @property
    def assessed(self) -> int:
        return self.found - self.not_assessed.total()

    def add(self, parts: Sequence[StringResult | ConductorResult], looked_for: bool) -> None:
        self.found += len(parts)
        self.not_assessed.update(part.reason or "" for part in parts if not part.assessable)
        self.photos_without += looked_for and not parts


@dataclass
class RecordingTotals:
    path: str
    frames: int = 0
    located: bool = False


@dataclass
class Totals:
    files: Counter[str] = field(default_factory=Counter)
    """By status."""
    skipped: Counter[str] = field(default_factory=Counter)
    """By reason."""
    failed: list[PhotoResult] = field(default_factory=list)
    strings: PartTotals = field(default_factory=PartTotals)
    shells_assessed: int = 0
    """Strings."""
    conductors: PartTotals = field(default_factory=PartTotals)
    damage_only: int = 0
    """Photos in which damage was looked for, and conductors were not."""
    findings: Counter[str] = field(default_factory=Counter)
    """By kind."""
    with_findings: int = 0
    recordings: dict[str, RecordingTotals] = field(default_factory=dict)
    _last: PhotoResult | None = None

    def add(self, photo: PhotoResult) -> None:
        """A recording is one file, whose status is that of its last line."""
        last, self._last = self._last, photo
        self.files[photo.status] += 1
        if last and last.recording and last.recording in (photo.recording, photo.photo_id) and not photo.copy_of:
            self.files["inspected"] -= 1
        if photo.recording:
            own = self.recordings.setdefault(photo.recording, RecordingTotals(photo.path or ""))
            own.frames, own.located = own.frames + 1, own.located or photo.position is not None
        if photo.status == "skipped":
            self.skipped[photo.reason or ""] += 1
        elif photo.status == "failed":
            self.failed.append(photo)
        else:
            self.strings.add(photo.strings, MISSING_DISC in photo.checked)
            self.shells_assessed += sum(string.shells_assessed for string in photo.strings)
            self.conductors.add(photo.conductors, BROKEN_STRAND in photo.checked and not photo.damage_only)
            self.damage_only += photo.damage_only
            self.findings.update(finding.kind for finding in photo.findings)
            self.with_findings += bool(photo.findings)
