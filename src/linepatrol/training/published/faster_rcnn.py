"""Paper B's Faster R-CNN of section 3.1.3, and the plain one of its table 1, from torchvision's parts."""

from itertools import product
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision import ops
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.roi_heads import RoIHeads
from torchvision.models.detection.rpn import RegionProposalNetwork, RPNHead, concat_box_prediction_layers

from linepatrol.training.published.detectors import BoxNet, Labels, image_list
from linepatrol.training.published.encoders import VGG_STEM_LAYERS, normalised, vgg16

Anchors = Literal["level", "hanging", "both", "nine"]
Pooling = Literal["align", "pool"]

STRIDE, POOLED_PX = 16, 7
SAMPLES, POSITIVE_SHARE, MAX_REGRESSED = 256, 0.5, 64
NMS_IOU = 0.3  # The first Faster R-CNN's, for its final boxes.
_SCALES_PX, _SCALES_AT_PX = (128, 256, 512), 640
_ASPECTS = (4, 6, 8)
_HEAD_WIDTH = 1024  # The paper gives none. This is torchvision's.
_RANKED, _PROPOSED = 2000, 300


def anchor_sizes(anchors: Anchors, input_px: int) -> Tensor:
    """(width, height) of each anchor at one place."""
    level = list(zip(_SCALES_PX, _ASPECTS, strict=True))
    hanging = [(scale, 1 / aspect) for scale, aspect in level]
    shapes = {
        "level": level,
        "hanging": hanging,
        "both": [*level, *hanging],
        "nine": list(product(_SCALES_PX, (0.5, 1, 2))),
    }
    scales, aspects = torch.tensor(shapes[anchors], dtype=torch.float32).T
    return torch.stack([scales * aspects.sqrt(), scales / aspects.sqrt()], dim=1) * input_px / _SCALES_AT_PX


def box_loss(offsets: Tensor, wanted: Tensor) -> Tensor:
    """Equations 5 and 6."""
    return functional.smooth_l1_loss(offsets, wanted, beta=1.0, reduction="sum")


class _Proposer(RegionProposalNetwork):  # type: ignore[misc]
    def __init__(self, sizes: Tensor) -> None:
        # torchvision would pair every scale with every aspect, so it is handed the anchors ready-made.
        anchors = AnchorGenerator((tuple(range(len(sizes))),), ((1,),))
        anchors.cell_anchors = [torch.cat([-sizes, sizes], dim=1) / 2]
        ranked = dict.fromkeys(("training", "testing"), _RANKED)
        super().__init__(anchors, RPNHead(512, len(sizes)), 0.7, 0.3, SAMPLES, POSITIVE_SHARE, ranked, ranked, 0.7)

    def compute_loss(
        self, objectness: Tensor, pred_bbox_deltas: Tensor, labels: list[Tensor], regression_targets: list[Tensor]
    ) -> tuple[Tensor, Tensor]:
        positive, negative = (torch.cat(chosen).bool() for chosen in self.fg_bg_sampler(labels))
        sampled = positive | negative
        return (
            functional.binary_cross_entropy_with_logits(objectness[sampled, 0].float(), torch.cat(labels)[sampled]),
            box_loss(pred_bbox_deltas[positive].float(), torch.cat(regression_targets)[positive])
            / positive.sum().clamp(min=1),
        )

    def best(self, pixels: Tensor, features: Tensor) -> Tensor:
        """Always `_PROPOSED` boxes, so that the exported graph has fixed shapes. The best fills any empty places."""
        objectness, offsets = concat_box_prediction_layers(*self.head([features]))
        boxes = self.box_coder.decode_single(offsets, self.anchor_generator(image_list(pixels), [features])[0])
        scores, order = objectness[:, 0].sigmoid().topk(min(_RANKED, len(boxes)))
        boxes = boxes[order].clamp(0, pixels.shape[2])
        kept = ops.nms(boxes, scores, self.nms_thresh)
        chosen: Tensor = boxes[torch.cat([kept, kept.new_zeros(_PROPOSED)])[torch.arange(_PROPOSED)]]
        return chosen


class FasterRcnn(BoxNet):
    LOSSES = ("proposal_object", "proposal_box", "class", "box")

    def __init__(self, kinds: int, input_px: int, anchors: Anchors, pooling: Pooling, pretrained: bool) -> None:
        super().__init__()
        layers = vgg16(pretrained)
        self.stem, self.encoder = layers[:VGG_STEM_LAYERS], layers[VGG_STEM_LAYERS:-1]
        self.proposer = _Proposer(anchor_sizes(anchors, input_px))
        self.pool = (
            ops.RoIAlign(POOLED_PX, 1 / STRIDE, -1, aligned=True)
            if pooling == "align"
            else ops.RoIPool(POOLED_PX, 1 / STRIDE)
        )
        self.head = nn.Sequential(
            TwoMLPHead(512 * POOLED_PX**2, _HEAD_WIDTH), FastRCNNPredictor(_HEAD_WIDTH, kinds + 1)
        )
        # Only for matching, sampling and equations 3 and 4.
        self._rules = RoIHeads(None, None, None, 0.5, 0.5, SAMPLES, POSITIVE_SHARE, None, 0, 0, 0)

    def losses(self, rgb: Tensor, labels: list[Labels]) -> list[Tensor]:
        features, targets = (
            self.encoder(self.stem(pixels := normalised(rgb))),
            [one.for_torchvision() for one in labels],
        )
        proposals, first = self.proposer.train()(image_list(pixels), {"": features}, targets)
        proposals, _, kinds, wanted = self._rules.select_training_samples([one.float() for one in proposals], targets)
        logits, offsets = self._judged(features, proposals)
        regressed = torch.cat([first_positives(one) for one in kinds])
        kinds, wanted = torch.cat(kinds), torch.cat(wanted)
        return [
            first["loss_objectness"],
            first["loss_rpn_box_reg"],
            functional.cross_entropy(logits, kinds),
            box_loss(offsets[regressed, kinds[regressed]], wanted[regressed]) / len(kinds),
        ]

    def candidates(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        features = self.encoder(self.stem(pixels := normalised(rgb)))
        logits, offsets = self._judged(features, [proposals := self.proposer.best(pixels, features)])
        boxes = self._rules.box_coder.decode_single(offsets[:, 1:].flatten(1), proposals)
        # A proposal gives a box for each kind.
        confidences = logits.softmax(dim=1)[:, 1:, None] * torch.eye(logits.shape[1] - 1, device=logits.device)
        return boxes.reshape(-1, 4), confidences.flatten(0, 1)

    def _judged(self, features: Tensor, proposals: list[Tensor]) -> tuple[Tensor, Tensor]:
        logits, offsets = self.head(self.pool(features.float().contiguous(), proposals))
        return logits.float(), offsets.float().unflatten(1, (-1, 4))


def first_positives(kinds: Tensor) -> Tensor:
    """Which of a picture's samples are regressed. 0 is the background."""
    return (kinds > 0) & ((kinds > 0).cumsum(0) <= MAX_REGRESSED)
