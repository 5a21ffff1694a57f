"""A frame in, a photo result out. Keeps no state and writes no file."""

import os
from pathlib import Path
from typing import Literal

from linepatrol.errors import UnreadablePhotoError, UsageError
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
from linepatrol.results import MISSING_DISC, STRING, PhotoResult, Settings
from linepatrol.runtime import SHIPPED_PACK, Pack, load_model

_MIN_STRIP_ASPECT = 2  # More than any camera's photo has.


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
        if anomaly_threshold is not None and method != "classic":
            raise UsageError("the anomaly threshold is a setting of the classic method; choose that method too")
        if anomaly_threshold is not None and not anomaly_threshold > 1:
            raise UsageError(f"the anomaly threshold must be above 1, not {anomaly_threshold}")
        if threads < 1:
            raise UsageError(f"threads must be 1 or more, not {threads}")
        pack = Pack.open(Path(models) if models is not None else SHIPPED_PACK)
        self.threads, self._finder, string_threshold = threads, None, 0.0
        if not strips:
            stage = pack.stage("finder", maps.IMPLEMENTATION)
            self._finder = StringFinder(load_model(pack, "finder", engine, threads), stage.input_px)
            string_threshold = pack.threshold(STRING)
        self._reader: Reader
        if method == "classic":
            anomaly_threshold = anomaly_threshold or DEFAULT_ANOMALY_THRESHOLD
            self._reader = ClassicReader(anomaly_threshold)
        else:
            pack.stage("reader", curves.IMPLEMENTATION)
            self._reader = LearnedReader(load_model(pack, "reader", engine, threads), pack.threshold(MISSING_DISC))
        self.settings = Settings(
            method=method,
            models="shipped" if models is None else pack.folder.resolve().name,
            strips=strips,
            threshold=self._reader.threshold,
            min_confidence=self._reader.threshold if min_confidence is None else min_confidence,
            anomaly_threshold=anomaly_threshold,
        )
        # A high least confidence drops no string: its sure findings would go with it.
        string_threshold = string_threshold if min_confidence is None else min(min_confidence, string_threshold)
        self._thresholds = {STRING: string_threshold, MISSING_DISC: self.settings.min_confidence}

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
        if not self._finder and max(width, height) < _MIN_STRIP_ASPECT * min(width, height):
            reason = f"not a straightened string, which is at least {_MIN_STRIP_ASPECT} times as long as broad"
            raise UnreadablePhotoError(path or "picture", reason)
        found = self._finder.find(frame) if self._finder else [whole_picture(frame.size_wh)]
        strings, findings = assess_strings(frame, found, self._reader, self._thresholds)
        return photo.model_copy(
            update={"checked": [MISSING_DISC], "method": self.settings.method, "strings": strings, "findings": findings}
        )
