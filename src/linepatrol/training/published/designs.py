"""The papers' networks, each with its samples and its losses. A recipe names one in its table `network`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn

from linepatrol.conductors import maps as conductor_maps
from linepatrol.damage import boxes
from linepatrol.finder import boxed_strings
from linepatrol.results import STRING, SURFACE_DAMAGE
from linepatrol.training import losses
from linepatrol.training.design import Design, MapDesign
from linepatrol.training.designs import Kinds
from linepatrol.training.published import faster_rcnn, ssd, unets, yolov5
from linepatrol.training.published.detectors import BoxNet, Labels
from linepatrol.training.published.samples import BoxSample, BoxSamples, MaskSamples


@dataclass(frozen=True, kw_only=True)
class BoxDesign(Design):
    kinds: Kinds
    parts: tuple[str, ...]

    @property
    def outputs(self) -> tuple[str, ...]:
        return (*boxes.CORNERS, *self.kinds)

    @property
    def loss_names(self) -> tuple[str, ...]:
        return self.parts

    def losses(self, network: nn.Module, rgb: Tensor, samples: Sequence[BoxSample]) -> list[Tensor]:
        assert isinstance(network, BoxNet)
        placed = partial(torch.tensor, device=rgb.device)
        return network.losses(
            rgb, [Labels(placed(one.boxes_xyxy).float(), placed(one.kinds).long()) for one in samples]
        )


class _Network(BaseModel):
    model_config = ConfigDict(extra="forbid")

    augment: bool = False
    """Paper A's rotation, flip, brightness, blur and noise."""

    @property
    def has_imagenet_start(self) -> bool:
        return True


class _Detector(_Network):
    mosaic: float = Field(0, ge=0, le=1)
    """The share of samples that are made of four pictures."""

    def _design(self, network: type[BoxNet], build: Callable[[bool], BoxNet], kinds: Kinds, input_px: int) -> Design:
        return BoxDesign(
            implementation=boxes.IMPLEMENTATION,
            network=build,
            sampler=lambda photos, shares: BoxSamples(photos, kinds, input_px, self.augment, self.mosaic),
            size_steps={},
            learns_from=lambda photo: any(map(photo.boxes_of, kinds)) and all(map(photo.tells_of, kinds)),
            kinds=kinds,
            parts=network.LOSSES,
        )


class YoloV5s(_Detector):
    name: Literal["yolov5s"]
    pool_px: Literal[3, 5] = 3
    """Of the SPPF. The paper has 3, and COCO weights were made with 5."""

    @property
    def has_imagenet_start(self) -> bool:
        return False

    def design(self, stage: str, kinds: Kinds, input_px: int) -> Design:
        return self._design(yolov5.YoloV5s, partial(_yolo, len(kinds), input_px, self.pool_px), kinds, input_px)


class FasterRcnn(_Detector):
    name: Literal["faster-rcnn"]
    anchors: faster_rcnn.Anchors = "level"
    pooling: faster_rcnn.Pooling = "align"

    def design(self, stage: str, kinds: Kinds, input_px: int) -> Design:
        build = partial(faster_rcnn.FasterRcnn, len(kinds), input_px, self.anchors, self.pooling)
        return self._design(faster_rcnn.FasterRcnn, build, kinds, input_px)


class Ssd(_Detector):
    name: Literal["ssd"]

    def design(self, stage: str, kinds: Kinds, input_px: int) -> Design:
        return self._design(ssd.Ssd, partial(ssd.Ssd, len(kinds)), kinds, input_px)


class Segmenter(_Network):
    name: Literal["unet", "deeplabv3"]
    encoder: Literal["plain", "vgg16", "resnet18", "resnet34", "resnet50"]
    loss: Literal["dice-focal", "cross-entropy"]
    whole_pictures: bool = False
    """In place of a crop of each box."""

    @property
    def has_imagenet_start(self) -> bool:
        return self.encoder != "plain"

    def design(self, stage: str, kinds: Kinds, input_px: int) -> Design:
        kind, output, context = _OUTLINED[stage]
        own = {"plain": unets.plain_unet, "vgg16": unets.vgg_unet}
        if self.name == "deeplabv3" and self.encoder in own:
            raise ValueError("deeplabv3 needs a ResNet for its encoder")
        return MapDesign(
            implementation=conductor_maps.SEGMENTER,
            network=own.get(self.encoder, partial(unets.OnResNet, self.name, self.encoder)),
            sampler=lambda photos, shares: MaskSamples(
                photos, kind, output, input_px, None if self.whole_pictures else context, self.augment
            ),
            probabilities={output: losses.dice_focal if self.loss == "dice-focal" else losses.cross_entropy},
            size_steps={},
            learns_from=lambda photo: photo.has_outlines(kind),
        )


def _yolo(kinds: int, input_px: int, pool_px: int, pretrained: bool) -> BoxNet:
    return yolov5.YoloV5s(kinds, input_px, pool_px)


Network = Annotated[YoloV5s | FasterRcnn | Ssd | Segmenter, Field(discriminator="name")]
_OUTLINED = {
    "segmenter": (SURFACE_DAMAGE, conductor_maps.MASK, conductor_maps.CONTEXT),
    "outliner": (STRING, boxed_strings.MASK, boxed_strings.CONTEXT),
}
