"""YOLOv5s, from paper A's section 2.2.1 and figure 3.

Layers are numbered and named as in the weights that are in circulation, so that a user's own can be loaded.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import box_convert

from linepatrol.training.published.detectors import BoxNet, Labels
from linepatrol.training.published.yolov5_loss import box_in_cell, yolo_losses

STRIDES = (8, 16, 32)
# YOLOv3's clusters of COCO's boxes, as (width, height) in a picture of 640 px.
_ANCHORS = (((10, 13), (16, 30), (33, 23)), ((30, 61), (62, 45), (59, 119)), ((116, 90), (156, 198), (373, 326)))
_ANCHORS_PX = 640


class Cbs(nn.Sequential):
    """Convolution, batch norm, SiLU."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
        self.bn = nn.BatchNorm2d(outputs, eps=1e-3, momentum=0.03)
        self.act = nn.SiLU(inplace=True)


class _Unit(nn.Module):
    def __init__(self, channels: int, residual: bool) -> None:
        super().__init__()
        self.cv1, self.cv2, self._residual = Cbs(channels, channels), Cbs(channels, channels, 3), residual

    def forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.cv2(self.cv1(x))
        return x + change if self._residual else change


class Csp(nn.Module):
    """Half of the channels go through the units and half go round them."""

    def __init__(self, inputs: int, outputs: int, units: int = 1, residual: bool = False) -> None:
        super().__init__()
        self.cv1, self.cv2, self.cv3 = Cbs(inputs, outputs // 2), Cbs(inputs, outputs // 2), Cbs(outputs, outputs)
        self.m = nn.Sequential(*(_Unit(outputs // 2, residual) for _ in range(units)))

    def forward(self, x: Tensor) -> Tensor:
        joined: Tensor = self.cv3(torch.cat([self.m(self.cv1(x)), self.cv2(x)], dim=1))
        return joined


class Sppf(nn.Module):
    def __init__(self, channels: int, pool_px: int) -> None:
        super().__init__()
        self.cv1, self.cv2 = Cbs(channels, channels // 2), Cbs(2 * channels, channels)
        self.pool = nn.MaxPool2d(pool_px, 1, pool_px // 2)

    def forward(self, x: Tensor) -> Tensor:
        scales = [self.cv1(x)]
        for _ in range(3):
            scales.append(self.pool(scales[-1]))
        joined: Tensor = self.cv2(torch.cat(scales, dim=1))
        return joined


class YoloV5s(BoxNet):
    LOSSES = ("box", "object", "class")

    def __init__(self, kinds: int, input_px: int, pool_px: int) -> None:
        super().__init__()
        backbone = [
            Cbs(3, 32, 6, 2),
            *(Cbs(32, 64, 3, 2), Csp(64, 64, 1, True)),
            *(Cbs(64, 128, 3, 2), Csp(128, 128, 2, True)),
            *(Cbs(128, 256, 3, 2), Csp(256, 256, 3, True)),
            *(Cbs(256, 512, 3, 2), Csp(512, 512, 1, True)),
            Sppf(512, pool_px),
        ]
        fpn = {10: Cbs(512, 256), 13: Csp(512, 256), 14: Cbs(256, 128), 17: Csp(256, 128)}
        pan = {18: Cbs(128, 128, 3, 2), 20: Csp(256, 256), 21: Cbs(256, 256, 3, 2), 23: Csp(512, 512)}
        heads = nn.ModuleList(_head(16 * stride, kinds, input_px // stride) for stride in STRIDES)
        layers = dict(enumerate(backbone)) | fpn | pan | {24: nn.ModuleDict({"m": heads})}
        self.model = nn.ModuleDict({str(number): layer for number, layer in layers.items()})
        self.anchors_px: Tensor
        self.register_buffer("anchors_px", torch.tensor(_ANCHORS) * input_px / _ANCHORS_PX, persistent=False)

    def features(self, rgb: Tensor) -> list[Tensor]:
        """P3, P4 and P5."""
        layer, down = self.model, [rgb.permute(0, 3, 1, 2) / 255]
        for number in range(10):
            down.append(layer[str(number)](down[-1]))
        top = layer["10"](down[10])
        middle = layer["14"](layer["13"](torch.cat([functional.interpolate(top, scale_factor=2.0), down[7]], dim=1)))
        p3 = layer["17"](torch.cat([functional.interpolate(middle, scale_factor=2.0), down[5]], dim=1))
        p4 = layer["20"](torch.cat([layer["18"](p3), middle], dim=1))
        return [p3, p4, layer["23"](torch.cat([layer["21"](p4), top], dim=1))]

    def raw(self, rgb: Tensor) -> list[Tensor]:
        """For each stride: (batch, anchor, row, column, box and object and kinds)."""
        heads = self.get_submodule("model.24.m").children()
        return [
            head(level).float().unflatten(1, (3, -1)).permute(0, 1, 3, 4, 2)
            for head, level in zip(heads, self.features(rgb), strict=True)
        ]

    def losses(self, rgb: Tensor, labels: list[Labels]) -> list[Tensor]:
        return yolo_losses(self.raw(rgb), labels, self.anchors_px, STRIDES)

    def candidates(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        boxes, confidences = [], []
        for (raw,), anchors_px, stride in zip(self.raw(rgb), self.anchors_px, STRIDES, strict=True):
            places = torch.arange(raw.shape[1], device=raw.device)
            cells = torch.stack(torch.meshgrid(places, places, indexing="xy"), dim=-1)
            middle, size = box_in_cell(raw, anchors_px[:, None, None] / stride)
            boxes.append(torch.cat([middle + cells, size], dim=-1).flatten(0, 2) * stride)
            confidences.append((raw[..., 4:5].sigmoid() * raw[..., 5:].sigmoid()).flatten(0, 2))
        return box_convert(torch.cat(boxes), "cxcywh", "xyxy"), torch.cat(confidences)


def _head(channels: int, kinds: int, cells_across: int) -> nn.Module:
    """It starts out expecting about one object a picture, so that the empty cells do not swamp the first steps."""
    head = nn.Conv2d(channels, 3 * (5 + kinds), 1)
    head.bias = nn.Parameter(torch.tensor([0.0] * 4 + [-2 * math.log(cells_across)] + [0.0] * kinds).repeat(3))
    return head
