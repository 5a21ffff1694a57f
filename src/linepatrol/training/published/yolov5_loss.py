"""Paper A's equations 1 to 4: CIoU for the box, and binary cross-entropy for the object and its class."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_convert, complete_box_iou_loss

from linepatrol.training.published.detectors import Labels

_MAX_RATIO = 4  # Of a box's side to its anchor's, which is as far as `box_in_cell` can stretch it.
_OBJECT_WEIGHTS = (4.0, 1.0, 0.4)  # The finest map has the most empty cells.


def box_in_cell(raw: Tensor, anchors: Tensor) -> tuple[Tensor, Tensor]:
    """The middle, from half a cell before its own to half a cell past it, and the size. Both are in cells."""
    return 2 * raw[..., :2].sigmoid() - 0.5, (2 * raw[..., 2:4].sigmoid()) ** 2 * anchors


def responsible(boxes_cxcywh: Tensor, anchors: Tensor, cells_across: int) -> tuple[Tensor, Tensor, Tensor]:
    """(box, anchor, cell as x and y): each anchor of a like size, in the box's cell and the two nearest beside it."""
    ratios = boxes_cxcywh[:, None, 2:] / anchors
    box, anchor = torch.nonzero(torch.maximum(ratios, 1 / ratios).amax(dim=2) < _MAX_RATIO, as_tuple=True)
    middles = boxes_cxcywh[box, :2]
    own, towards = middles.long(), torch.where(middles % 1 < 0.5, -1, 1)
    cells = torch.cat([own + towards * own.new_tensor(axis) for axis in ((0, 0), (1, 0), (0, 1))])
    inside = ((cells >= 0) & (cells < cells_across)).all(dim=1)
    return box.repeat(3)[inside], anchor.repeat(3)[inside], cells[inside]


def yolo_losses(
    raws: Sequence[Tensor], labels: list[Labels], anchors_px: Tensor, strides: Sequence[int]
) -> list[Tensor]:
    """Box, object and class, before equation 4's weights."""
    boxes_px = box_convert(torch.cat([one.boxes_xyxy for one in labels]), "xyxy", "cxcywh")
    kinds = torch.cat([one.kinds for one in labels])
    pictures = torch.cat([torch.full_like(one.kinds, number) for number, one in enumerate(labels)])
    box_loss = object_loss = class_loss = boxes_px.new_zeros(())
    for raw, own_px, stride, weight in zip(raws, anchors_px, strides, _OBJECT_WEIGHTS, strict=True):
        boxes, anchors, objects = boxes_px / stride, own_px / stride, torch.zeros_like(raw[..., 4])
        box, anchor, cells = responsible(boxes, anchors, raw.shape[2])
        if len(box):
            places = (pictures[box], anchor, cells[:, 1], cells[:, 0])
            middle, size = box_in_cell(chosen := raw[places], anchors[anchor])
            found, true = (
                box_convert(one, "cxcywh", "xyxy") for one in (torch.cat([middle + cells, size], 1), boxes[box])
            )
            misfit = complete_box_iou_loss(found, true)
            objects[places] = (1 - misfit.detach()).clamp(min=0)  # A box is as sure as it is good.
            wanted = functional.one_hot(kinds[box], chosen.shape[1] - 5).float()
            box_loss = box_loss + misfit.mean()
            class_loss = class_loss + functional.binary_cross_entropy_with_logits(chosen[:, 5:], wanted)
        object_loss = object_loss + weight * functional.binary_cross_entropy_with_logits(raw[..., 4], objects)
    return [box_loss, object_loss, class_loss]
