"""Pictures of a result, cut while the photo is still decoded: crops, strips, masks and the annotated preview."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
from PIL import Image

from linepatrol.files import replacing
from linepatrol.geometry import Array, Band, Strip, filled, grow_box
from linepatrol.insulators import strip_along
from linepatrol.media import Frame
from linepatrol.results import Finding, PhotoResult, StringResult
from linepatrol.runs.drawing import PREVIEW_PX, annotate, draw_finding
from linepatrol.survey.folder import EVIDENCE, kept_frame, plain_preview

_CROP_PX = 320
_STRIP_ZOOM = 1.5


@dataclass(frozen=True)
class Evidence:
    folder: Path
    tag: str
    """Keeps the pictures of one run apart from those of other models and settings."""
    full_size: bool = False

    def added_to(self, photo: PhotoResult, frame: Frame) -> PhotoResult:
        """Write the pictures of a photo that needs a look, and return its result with their names."""
        assessed = [string.assessable for string in photo.strings] + [wire.assessable for wire in photo.conductors]
        return self._pictured(photo, frame) if photo.findings or not all(assessed) else photo

    def of_frame(self, photo: PhotoResult, frame: Frame) -> PhotoResult:
        """The same for one of a video's best frames, which is kept whole too."""
        photo = self._pictured(photo, frame)
        self._written(kept_frame(photo.photo_id or ""), jpeg(frame.overview(max(frame.size_wh)), 90))
        return photo

    def _pictured(self, photo: PhotoResult, frame: Frame) -> PhotoResult:
        with_curves = {finding.string for finding in photo.findings if finding.curves and finding.string is not None}
        strips = {
            index: self._saved(_strip(frame, photo.strings[index]), photo, f"-{index}-strip") for index in with_curves
        }
        findings = []
        for index, finding in enumerate(photo.findings):
            strip = strips[finding.string] if finding.curves and finding.string is not None else None
            crop = self._saved(_crop(frame, finding), photo, f"-{index}-crop")
            findings.append(finding.model_copy(update={"crop": crop, "strip": strip}))
        preview, mask = frame.overview(max(frame.size_wh) if self.full_size else PREVIEW_PX).copy(), None
        annotate(preview, photo, preview.shape[1] / frame.size_wh[0])
        if any(finding.polygons for finding in findings):
            mask = f"{EVIDENCE}/{photo.photo_id}-{self.tag}-mask.png"
            _mask(findings, frame.size_wh).save(self.folder / mask, compress_level=1)
        return photo.model_copy(update={"findings": findings, "preview": self._saved(preview, photo, ""), "mask": mask})

    def drawn(self, finding: Finding, photo: PhotoResult, frame: Frame) -> Finding:
        """The same for a finding that a reviewer drew."""
        suffix = "-" + "-".join(f"{side:.0f}" for side in finding.box)
        crop = self._saved(_crop(frame, finding), photo, suffix)
        self._written(plain_preview(photo.photo_id or ""), jpeg(frame.overview(PREVIEW_PX)))
        return finding.model_copy(update={"crop": crop})

    def _saved(self, rgb: Array, photo: PhotoResult, suffix: str) -> str:
        return self._written(f"{EVIDENCE}/{photo.photo_id}-{self.tag}{suffix}.jpg", jpeg(rgb))

    def _written(self, name: str, content: bytes) -> str:
        """Another run on the same folder may be reading it."""
        with replacing(self.folder / name) as draft:
            draft.write_bytes(content)
        return name


def jpeg(rgb: Array, quality: int = 85) -> bytes:
    return bytes(simplejpeg.encode_jpeg(np.ascontiguousarray(rgb), quality, colorsubsampling="420"))


def _crop(frame: Frame, finding: Finding) -> Array:
    """A gap needs its neighbours beside it. Other damage is shown closer."""
    x0, y0, x1, y1 = finding.box
    x, y, half = (x0 + x1) / 2, (y0 + y1) / 2, max(max(x1 - x0, y1 - y0) * (2 if finding.curves else 1.1), 32)
    # Asking for no more than the models did keeps the photo from being decoded again.
    pixels, covers = frame.detail(grow_box((x, y, x, y), half), min(_CROP_PX / 2 / half, frame.decoded_scale))
    scale = _CROP_PX / max(covers[2] - covers[0], covers[3] - covers[1])
    size = np.maximum(np.subtract(covers[2:], covers[:2]) * scale, 1).round().astype(int)
    crop = cv2.resize(pixels, size.tolist(), interpolation=cv2.INTER_CUBIC)
    draw_finding(crop, finding, covers[:2], scale, 10, 1)
    return crop


def _strip(frame: Frame, string: StringResult) -> Array:
    read = strip_along(Band.of(string.axis, string.radii_px))
    shown = Strip.along(read.band, round(read.height * _STRIP_ZOOM), read.radius * _STRIP_ZOOM)
    return shown.sample(*frame.detail(read.box, read.scale))


def _mask(findings: list[Finding], size_wh: tuple[int, int]) -> Image.Image:
    """The n-th outlined finding has the value n, which the palette shows as red on black."""
    numbers = np.zeros(size_wh[::-1], dtype=np.uint8)
    for number, finding in enumerate((finding for finding in findings if finding.polygons), 1):
        numbers[filled(finding.polygons, size_wh)] = min(number, 255)
    image = Image.fromarray(numbers)
    image.putpalette([0, 0, 0] + [255, 0, 0] * 255)
    return image
