"""torchvision's SSD300, a row of paper B's table 1."""

from torch import Tensor, nn
from torchvision.models.detection.anchor_utils import DefaultBoxGenerator
from torchvision.models.detection.ssd import SSD, SSDFeatureExtractorVGG
from torchvision.ops import box_iou

from linepatrol.training.published.detectors import BoxNet, Labels, image_list
from linepatrol.training.published.encoders import VGG_STEM_LAYERS, normalised, vgg16

INPUT_PX = 300
_ASPECTS = [[2], [2, 3], [2, 3], [2, 3], [2], [2]]
_SCALES, _STEPS_PX = [0.07, 0.15, 0.33, 0.51, 0.69, 0.87, 1.05], [8, 16, 32, 64, 100, 300]


class Ssd(BoxNet):
    LOSSES = ("box", "class")

    def __init__(self, kinds: int, pretrained: bool) -> None:
        super().__init__()
        anchors = DefaultBoxGenerator(_ASPECTS, scales=_SCALES, steps=_STEPS_PX)
        self.model = SSD(SSDFeatureExtractorVGG(vgg16(pretrained), False), anchors, (INPUT_PX, INPUT_PX), kinds + 1)

    @property
    def stem(self) -> nn.Module:
        stem: nn.Module = self.model.backbone.features[:VGG_STEM_LAYERS]
        return stem

    def losses(self, rgb: Tensor, labels: list[Labels]) -> list[Tensor]:
        outputs, anchors = self._raw(rgb)
        matches = [
            self.model.proposal_matcher(box_iou(one.boxes_xyxy, own))
            if len(one.kinds)
            else one.kinds.new_full(own.shape[:1], -1)
            for one, own in zip(labels, anchors, strict=True)
        ]
        losses = self.model.compute_loss([one.for_torchvision() for one in labels], outputs, anchors, matches)
        return [losses["bbox_regression"], losses["classification"]]

    def candidates(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        outputs, anchors = self._raw(rgb)
        boxes = self.model.box_coder.decode_single(outputs["bbox_regression"][0], anchors[0])
        return boxes, outputs["cls_logits"][0].softmax(dim=1)[:, 1:]

    def _raw(self, rgb: Tensor) -> tuple[dict[str, Tensor], list[Tensor]]:
        features = list(self.model.backbone(pixels := normalised(rgb)).values())
        outputs = {name: values.float() for name, values in self.model.head(features).items()}
        return outputs, self.model.anchor_generator(image_list(pixels), [level.float() for level in features])
