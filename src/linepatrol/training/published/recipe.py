"""A recipe for one of the papers' networks: their optimisers, and schedules that go by epochs and phases."""

import math
from collections.abc import Iterable, Sequence, Sized
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt
from torch import nn, optim

from linepatrol.datasets import LabelledPhoto
from linepatrol.results import STRING
from linepatrol.training.design import Design
from linepatrol.training.published import designs, faster_rcnn, ssd
from linepatrol.training.recipe import Recipe

_SIZE_STEP = 32


class Phase(BaseModel):
    model_config = ConfigDict(extra="forbid")

    until_epoch: PositiveFloat
    rate_factor: PositiveFloat = 1
    frozen_encoder: bool = False


class PublishedRecipe(Recipe):
    network: designs.Network
    optimiser: Literal["adam", "sgd"]
    epochs: PositiveInt
    steps: int = Field(0, ge=0)
    """0 for as many as the epochs take."""
    phases: list[Phase] = []
    """They keep their shares of a run that is cut short. With none, the rate falls as a cosine."""
    reports: PositiveInt = 40
    settings: dict[str, float] = {}
    shares: dict[str, float] = {}
    loss_weights: dict[str, float] = {}

    @property
    def design(self) -> Design:
        return self.network.design(self.stage, tuple(self.thresholds), self.input_px)

    @property
    def stage_settings(self) -> dict[str, float]:
        usual = {"nms_iou": faster_rcnn.NMS_IOU} if isinstance(self.network, designs.FasterRcnn) else {}
        return usual | self.settings

    @property
    def report_count(self) -> int:
        return self.reports

    def samples_in(self, photos: Sequence[LabelledPhoto]) -> int:
        """How many make an epoch."""
        sampler = self.design.sampler(photos, self.shares)
        assert isinstance(sampler, Sized)
        return len(sampler)

    def fitted_to(self, photos: Sequence[LabelledPhoto]) -> Self:
        steps = self.steps or math.ceil(self.epochs * self.samples_in(photos) / self.batch)
        return self.model_copy(update={"steps": steps})

    def optimiser_for(self, parameters: Iterable[nn.Parameter]) -> optim.Optimizer:
        if self.optimiser == "sgd":
            return optim.SGD(parameters, momentum=0.9, weight_decay=self.weight_decay)
        return optim.Adam(parameters, weight_decay=self.weight_decay, fused=True)

    def frozen(self, progress: float) -> list[str]:
        return super().frozen(progress) + ["encoder"] * bool(self.phases and self._phase(progress).frozen_encoder)

    def _decay(self, progress: float) -> float:
        return self._phase(progress).rate_factor if self.phases else super()._decay(progress)

    def _phase(self, progress: float) -> Phase:
        return next((phase for phase in self.phases if progress * self.epochs < phase.until_epoch), self.phases[-1])

    def _check_stage(self) -> None:
        name, segments = self.network.name, isinstance(self.network, designs.Segmenter)
        if self.stage not in (stages := ["segmenter", "outliner"] if segments else ["conductors", "finder"]):
            raise ValueError(f"{name} can be the stage {' or '.join(stages)}")
        if not segments and not (self.thresholds and (list(self.thresholds) == [STRING]) == (self.stage == "finder")):
            raise ValueError("thresholds must name the kinds: string alone for a finder, and damage for conductors")
        if self.input_px != ssd.INPUT_PX if name == "ssd" else self.input_px % _SIZE_STEP or self.input_px < 64:
            raise ValueError(f"input_px must be {ssd.INPUT_PX} for ssd, and otherwise 64, 96, 128 and so on")
        if self.frozen_stem and name not in ("faster-rcnn", "ssd"):
            raise ValueError("frozen_stem is a setting of faster-rcnn and ssd")
        if not segments and any(phase.frozen_encoder for phase in self.phases):
            raise ValueError("frozen_encoder is a setting of the segmenters")
