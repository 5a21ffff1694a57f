"""Outlines for boxes, from SAM 2.1."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from transformers import Sam2Model, Sam2Processor
from transformers.utils import logging

from linepatrol.datasets import BoxLabel, LabelledPhoto
from linepatrol.datasets.kinds import plain
from linepatrol.errors import DatasetError, UsageError
from linepatrol.geometry import Box, clip_box, grow_box, outlines
from linepatrol.media import Frame, open_frame
from linepatrol.results import STRING, SURFACE_DAMAGE

_INPUT_PX = 1024
_LEAST_SHARE_OF_VIEW = 1 / 12  # Its masks have a sixteenth of its input's pixels, so a smaller thing gets a crop.


def with_model_outlines(
    photos: Sequence[LabelledPhoto], kinds: Sequence[str] | None, model: str
) -> Iterator[LabelledPhoto]:
    """Each photo, with polygons for its boxes of these kinds. Outlines that it has already are kept."""
    wanted = set(map(plain, kinds or (STRING, SURFACE_DAMAGE)))
    if not any(photo.boxes_of(kind) and not photo.has_outlines(kind) for photo in photos for kind in wanted):
        raise DatasetError(f"no box of the kind {' or '.join(sorted(wanted))} lacks an outline; choose kinds with --of")
    outliner = _Outliner(model)
    for photo in photos:
        labels = list(photo.with_outlines())
        bare = [index for index, label in enumerate(labels) if label.kind in wanted and not label.polygons]
        if bare:
            frame = open_frame(photo.image)
            views = {index: _view(labels[index].box, frame.size_wh) for index in bare}
            for view in set(views.values()):
                own = [index for index in bare if views[index] == view]
                for index, label in zip(
                    own, outliner.outline(frame, view, [labels[index] for index in own]), strict=True
                ):
                    labels[index] = label
        yield photo.model_copy(
            update={"boxes": labels, "mask": None, "model_labelled": photo.model_labelled or bool(bare)}
        )


def _view(box: Box, size_wh: tuple[int, int]) -> Box:
    side = max(box[2] - box[0], box[3] - box[1])
    return (
        (0, 0, *size_wh)
        if side > _LEAST_SHARE_OF_VIEW * max(size_wh)
        else clip_box(grow_box(box, 2 * side + 8), size_wh)
    )


class _Outliner:
    def __init__(self, model: str) -> None:
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            self._processor = Sam2Processor.from_pretrained(model)
            self._model = Sam2Model.from_pretrained(model, use_safetensors=True).to(self._device).eval()
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise UsageError(
                f"{model}: SAM 2.1 could not be loaded ({cause}); offline, give its folder as --model"
            ) from error

    @torch.inference_mode()
    def outline(self, frame: Frame, view: Box, labels: list[BoxLabel]) -> Iterator[BoxLabel]:
        step = np.subtract(view[2:], view[:2]) / _INPUT_PX
        frame.decode_for(1 / step.max())
        boxes = (np.reshape([label.box for label in labels], (-1, 2, 2)) - view[:2]) / step
        inputs = self._processor(
            images=frame.crop(view, (_INPUT_PX, _INPUT_PX)),
            input_boxes=[boxes.reshape(-1, 4).tolist()],
            return_tensors="pt",
        ).to(self._device)
        logits = self._model(**inputs, multimask_output=False).pred_masks.cpu()
        masks = self._processor.post_process_masks(logits, inputs["original_sizes"])[0][:, 0].numpy()
        for label, mask, ((x0, y0), (x1, y1)) in zip(labels, masks, boxes.round().astype(int), strict=True):
            # The box is the person's word, so the mask is cut to it, and crumbs are dropped.
            pieces = outlines(mask[y0:y1, x0:x1], 1.5) if x1 > x0 and y1 > y0 else []
            kept = [piece for piece in pieces if np.ptp(piece, axis=0).max() > 0.04 * max(x1 - x0, y1 - y0)]
            polygons = [(view[:2] + (piece + np.array([x0, y0])) * step).tolist() for piece in kept]
            yield BoxLabel.model_validate(label.model_dump() | {"polygons": polygons})
