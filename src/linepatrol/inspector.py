"""A frame in, a photo result out. Keeps no state and writes no file."""

import os
from pathlib import Path
from typing import Literal

from linepatrol.errors import UsageError
from linepatrol.finder import StringFinder, maps
from linepatrol.insulators import (
    DEFAULT_ANOMALY_THRESHOLD,
    ClassicReader,
    LearnedReader,
    Reader,
    assess_strings,
    curves,
    whole_picture,
)
from linepatrol.media import Frame, PhotoSource, open_frame
from linepatrol.results import MISSING_DISC, STRING, PhotoResult
from linepatrol.runtime import SHIPPED_PACK, Pack, load_model


class Inspector:
    """Finds insulator strings and their missing discs. One inspector may be shared between threads.

    Args:
        models: A model pack's folder. By default, the pack in the package.
        method: "learned", or "classic" for the published defect curve.
        min_confidence: Replaces the pack's thresholds for what is reported.
        strips: Each picture is one straightened string.
        anomaly_threshold: The classic method's T_a.
        engine: "openvino" or "onnxruntime". By default, the better one for this CPU.
        threads: How many threads will call `inspect` at once. With 1, each call uses every core.
    """

    def __init__(
        self,
        models: str | os.PathLike[str] | None = None,
        *,
        method: Literal["learned", "classic"] = "learned",
        min_confidence: float | None = None,
        strips: bool = False,
        anomaly_threshold: float | None = None,
        engine: str | None = None,
        threads: int = 1,
    ) -> None:
        if method not in ("learned", "classic"):
            raise UsageError(f"unknown method {method!r}; choose 'learned' or 'classic'")
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise UsageError(f"the least confidence must be from 0 to 1, not {min_confidence}")
        if anomaly_threshold is not None and not (method == "classic" and anomaly_threshold > 1):
            raise UsageError("the anomaly threshold is a setting of the classic method, and must be above 1")
        pack = Pack.open(Path(models) if models is not None else SHIPPED_PACK)
        self.threads, self._method, self._finder = threads, method, None
        self._thresholds = {STRING: 0.0}
        if not strips:
            stage = pack.stage("finder", maps.IMPLEMENTATION)
            self._finder = StringFinder(load_model(pack, "finder", engine, threads), stage.input_px)
            self._thresholds[STRING] = pack.threshold(STRING)
        self._reader: Reader = ClassicReader(anomaly_threshold or DEFAULT_ANOMALY_THRESHOLD)
        if method == "learned":
            pack.stage("reader", curves.IMPLEMENTATION)
            self._reader = LearnedReader(load_model(pack, "reader", engine, threads), pack.threshold(MISSING_DISC))
        self._thresholds[MISSING_DISC] = self._reader.threshold
        if min_confidence is not None:
            self._thresholds = {STRING: min(min_confidence, self._thresholds[STRING]), MISSING_DISC: min_confidence}

    def inspect(self, photo: PhotoSource) -> PhotoResult:
        """Inspect a file, a PIL image or an RGB array. Raises `UnreadablePhotoError` if it cannot be read."""
        path = os.fspath(photo) if isinstance(photo, str | os.PathLike) else None
        return self.inspect_frame(open_frame(photo), path)

    def inspect_frame(self, frame: Frame, path: str | None = None) -> PhotoResult:
        width, height = frame.size_wh
        photo = PhotoResult(
            path=path,
            photo_id=frame.photo_id,
            width=width,
            height=height,
            position=frame.metadata.position,
            rendered=frame.metadata.rendered,
        )
        if frame.metadata.thermal:
            return photo.model_copy(update={"status": "skipped", "reason": "thermal photo"})
        found = self._finder.find(frame) if self._finder else [whole_picture(frame.size_wh)]
        strings, findings = assess_strings(frame, found, self._reader, self._thresholds)
        return photo.model_copy(
            update={"checked": [MISSING_DISC], "method": self._method, "strings": strings, "findings": findings}
        )
