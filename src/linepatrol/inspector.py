"""A frame in, a photo result out. Keeps no state and writes no file."""

import copy
import hashlib
import math
import os
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Literal, Self

from linepatrol.conductors import BoxExaminer
from linepatrol.errors import PackError, UnreadablePhotoError, UsageError
from linepatrol.finder import Parts
from linepatrol.insulators import (
    DEFAULT_ANOMALY_THRESHOLD,
    ClassicReader,
    Reader,
    assess_strings,
    whole_picture,
)
from linepatrol.media import Frame, PhotoSource, open_frame
from linepatrol.results import MISSING_DISC, STRING, Finding, PhotoResult, Settings
from linepatrol.runtime import SHIPPED_PACK, Pack
from linepatrol.stages import Stages

_MIN_STRIP_ASPECT = 2  # More than any camera's photo has.
_DIAMETERS_MM = (1, 200)  # Overhead conductors run from 4 to 65 mm. The limits catch metres and inches.


class Inspector:
    """Finds defects of insulator strings and conductors. One inspector may be shared between threads.

    Args:
        models: A model pack's folder. By default, the pack in the package.
        only: "insulators" or "conductors", to look at one part of the line.
        conductor_diameter_mm: Gives the sizes of surface damage in millimetres too.
        method: "learned", or "classic" for the published defect curve.
        min_confidence: Replaces the pack's thresholds for what is reported.
        strips: Each picture is one straightened string.
        anomaly_threshold: The classic method's T_a.
        engine: "openvino" or "onnxruntime". By default, the better one for this CPU.
        device: "cpu", "cuda" or "tensorrt". One that is not there is an error.
        threads: How many threads will call `inspect` at once. With 1, each call uses every core.
    """

    def __init__(
        self,
        models: str | os.PathLike[str] | None = None,
        *,
        only: Literal["insulators", "conductors"] | None = None,
        conductor_diameter_mm: float | None = None,
        method: Literal["learned", "classic"] = "learned",
        min_confidence: float | None = None,
        strips: bool = False,
        anomaly_threshold: float | None = None,
        engine: str | None = None,
        device: str = "cpu",
        threads: int = 1,
    ) -> None:
        if method not in ("learned", "classic"):
            raise UsageError(f"unknown method {method!r}; choose 'learned' or 'classic'")
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise UsageError(f"the least confidence must be from 0 to 1, not {min_confidence}")
        if anomaly_threshold is not None and method != "classic":
            raise UsageError("the anomaly threshold is a setting of the classic method; choose that method too")
        if anomaly_threshold is not None and not anomaly_threshold > 1:
            raise UsageError(f"the anomaly threshold must be above 1, not {anomaly_threshold}")
        if threads < 1:
            raise UsageError(f"threads must be 1 or more, not {threads}")
        if only not in (None, "insulators", "conductors"):
            raise UsageError(f"unknown part {only!r}; choose 'insulators' or 'conductors'")
        if strips and only == "conductors":
            raise UsageError("straightened strings show no conductor, which leaves nothing to look for")
        if conductor_diameter_mm is not None and not _DIAMETERS_MM[0] <= conductor_diameter_mm <= _DIAMETERS_MM[1]:
            raise UsageError(
                "a conductor's diameter is from {} to {} mm, not {}".format(*_DIAMETERS_MM, conductor_diameter_mm)
            )
        pack = Pack.open(Path(models) if models is not None else SHIPPED_PACK)
        self.twin = partial(
            Inspector,
            None if models is None else pack.folder.resolve(),
            only=only,
            conductor_diameter_mm=conductor_diameter_mm,
            method=method,
            min_confidence=min_confidence,
            strips=strips,
            anomaly_threshold=anomaly_threshold,
            engine=engine,
            device=str(device),
        )
        """Makes another like it, and can be sent to another process."""
        self.pack, self.threads, stages = pack, threads, pack.manifest.stages
        build = Stages(pack.uncalibrated(), engine, threads, device)
        self._models, defaults, self._strips = build.models, build.thresholds, strips
        self._least: dict[str, float] = {STRING: 0}
        self._reader: Reader | None = None
        self._finder, self._shells, self._conductors, self._objects = None, None, None, None
        if only == "conductors" and not build.knows_conductors:
            raise PackError(f"{pack.folder}: the pack has no conductor models, which leaves nothing to look for")
        conductors_alone = build.boxes_damage and "finder" not in stages and not strips
        if method == "classic" and conductors_alone:
            raise UsageError(f"{pack.folder}: the pack finds no strings to read; leave out the classic method")
        if method == "classic":
            anomaly_threshold = anomaly_threshold or DEFAULT_ANOMALY_THRESHOLD
        if only == "insulators" or not (only or conductors_alone):
            self._reader = ClassicReader(anomaly_threshold) if anomaly_threshold else build.reader()
            defaults[MISSING_DISC] = self._reader.threshold
            self._shells = build.shells()
        if not strips:
            # A high least confidence drops no string or conductor: its sure findings would go with it.
            limit = math.inf if min_confidence is None else min_confidence
            if build.knows_conductors and only != "insulators":
                self._conductors = build.conductors(self._least, conductor_diameter_mm)
            elif conductors_alone and not only:
                build.segmenter()  # It is what the pack lacks, and this names it.
            self._objects = None if only else build.objects()
            follows = bool(self._conductors) and not build.boxes_damage
            if self._reader or follows:
                self._finder = build.finder(bool(self._reader), follows, limit)
                self._least |= {part: min(threshold, limit) for part, threshold in stages["finder"].thresholds.items()}
        used = sorted({name for name, _ in self._models})
        self._calibration = {kind: own for name in used for kind, own in stages[name].calibration.items()}
        defaults = {kind: pack.threshold(kind) if kind in self._calibration else own for kind, own in defaults.items()}
        for kind, wanted in (defaults if min_confidence is None else dict.fromkeys(defaults, min_confidence)).items():
            self._least[kind] = self._calibration[kind].score(wanted) if kind in self._calibration else wanted
        self.settings = Settings(
            method=method,
            models="shipped" if models is None else pack.folder.resolve().name,
            strips=strips,
            thresholds=defaults,
            min_confidence=min_confidence,
            anomaly_threshold=anomaly_threshold,
            conductor_diameter_mm=conductor_diameter_mm,
        )
        weights = [
            (
                name,
                stages[name].sha256,
                stages[name].int8_sha256,
                stages[name].input_px,
                stages[name].calibration,
                stages[name].settings,
            )
            for name in used
        ]
        same = (self.settings.model_dump(exclude={"models"}), self._least, weights, engine, version("linepatrol"))
        self.fingerprint = hashlib.sha256(repr(same).encode()).hexdigest()[:8]
        """Two inspectors that share it give the same results."""

    def inspect(self, photo: PhotoSource) -> PhotoResult:
        """Inspect a file, a PIL image or an RGB array. Raises `UnreadablePhotoError` if it cannot be read."""
        path = os.fspath(photo) if isinstance(photo, str | os.PathLike) else None
        return self.inspect_frame(open_frame(photo), path)

    def flops_spent(self) -> float | None:
        """By its networks so far, if one thread has called it. None if the pack does not record their cost."""
        costs = [(self.pack.manifest.stages[name].flops_per_px, model.pixels_seen) for name, model in self._models]
        return None if any(cost is None for cost, _ in costs) else sum((cost or 0) * pixels for cost, pixels in costs)

    def with_anomaly_threshold(self, value: float) -> Self:
        """The classic method at another T_a, on the models that are loaded already."""
        other = copy.copy(self)
        other._reader, other.fingerprint = ClassicReader(value), f"{self.fingerprint}-{value}"
        other.settings = self.settings.model_copy(update={"anomaly_threshold": value})
        return other

    def find(self, frame: Frame) -> Parts:
        """The first stage alone."""
        return self._finder.find(frame) if self._finder else Parts([whole_picture(frame.size_wh)] * self._strips, [])

    def inspect_frame(self, frame: Frame, path: str | None = None, parts: Parts | None = None) -> PhotoResult:
        """`parts` are what `find` gave for this picture, if it was called."""
        width, height = frame.size_wh
        photo = PhotoResult(
            path=path,
            photo_id=frame.photo_id,
            width=width,
            height=height,
            position=frame.metadata.position,
            pose=frame.metadata.pose,
            laser=frame.metadata.laser,
            taken=frame.metadata.taken,
            rendered=frame.metadata.rendered,
        )
        if frame.metadata.thermal:
            return photo.model_copy(update={"status": "skipped", "reason": "thermal photo"})
        if self._strips and max(width, height) < _MIN_STRIP_ASPECT * min(width, height):
            reason = f"not a straightened string, which is at least {_MIN_STRIP_ASPECT} times as long as broad"
            raise UnreadablePhotoError(path or "picture", reason)
        parts = parts or self.find(frame)
        strings, on_strings = (
            assess_strings(frame, parts.strings, self._reader, self._shells, self._least) if self._reader else ([], [])
        )
        conductors, on_conductors = self._conductors.assess(frame, parts.conductors) if self._conductors else ([], [])
        elsewhere = self._objects.findings(frame, self._least) if self._objects else []
        return photo.model_copy(
            update={
                "checked": list(self.settings.thresholds),
                "damage_only": isinstance(self._conductors, BoxExaminer),
                "method": self.settings.method,
                "strings": strings,
                "conductors": conductors,
                "findings": list(map(self._calibrated, on_strings + on_conductors + elsewhere)),
            }
        )

    def _calibrated(self, finding: Finding) -> Finding:
        own = self._calibration.get(finding.kind)
        return (
            finding.model_copy(update={"confidence": round(own.confidence(finding.confidence), 4)}) if own else finding
        )
