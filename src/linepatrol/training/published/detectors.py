"""What the three box detectors have in common."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torchvision.models.detection.image_list import ImageList


class Labels(NamedTuple):
    """Of one picture."""

    boxes_xyxy: Tensor
    kinds: Tensor
    """Counted from 0."""

    def for_torchvision(self) -> dict[str, Tensor]:
        return {"boxes": self.boxes_xyxy, "labels": self.kinds + 1}


class BoxNet(nn.Module, ABC):
    """It takes uint8 pixels of shape (batch, side, side, 3)."""

    LOSSES: ClassVar[tuple[str, ...]]

    @abstractmethod
    def losses(self, rgb: Tensor, labels: list[Labels]) -> list[Tensor]:
        """In the order of `LOSSES`."""

    @abstractmethod
    def candidates(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        """Boxes (n, 4) in pixels and confidences (n, kinds), for a batch of one picture."""

    def forward(self, rgb: Tensor) -> Tensor:
        """As `damage.boxes` reads it."""
        boxes, confidences = self.candidates(rgb)
        return torch.cat([boxes / rgb.shape[1], confidences], dim=1).T[None]


def image_list(pixels: Tensor) -> ImageList:
    return ImageList(pixels, [(pixels.shape[2], pixels.shape[3])] * pixels.shape[0])
