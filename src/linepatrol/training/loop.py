"""The one training loop. A step's batch depends only on the seed and the step, so a resumed run repeats nothing."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from linepatrol.training.checkpoint import Losses, RunState, resume, save_checkpoint
from linepatrol.training.recipe import Recipe
from linepatrol.training.samples import Sampler

_REPORTS = 40
_VALIDATION_BATCHES = 4
_WARM_UP = 0.03
Batch = tuple[Tensor, Tensor, Tensor]


class Loop:
    def __init__(self, recipe: Recipe, network: nn.Module, training: Sampler, validation: Sampler | None) -> None:
        self._recipe, self._training, self._validation = recipe, training, validation
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.bf16 = _has_bf16(self.device)
        self._network = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._optimiser = torch.optim.AdamW(network.parameters(), weight_decay=recipe.weight_decay, fused=True)
        self._design = recipe.design

    def run(
        self, checkpoint: Path, fingerprint: str, minutes: float | None, on_step: Callable[[RunState, float], None]
    ) -> RunState:
        """Train to the recipe's last step or for `minutes`, whichever is sooner. The schedule is fitted to that."""
        state = resume(checkpoint, fingerprint, self._network, self._optimiser)
        started, recent = time.monotonic() - state.seconds, []

        def progress() -> float:
            return min(max(state.step / self._recipe.steps, state.seconds / (60 * minutes) if minutes else 0), 1)

        while (before := progress()) < 1:
            recent.append(self._step(state.step, before))
            state.step, state.seconds = state.step + 1, time.monotonic() - started
            if int(progress() * _REPORTS) > int(before * _REPORTS):
                state.history.append(Losses(step=state.step, training=self._named(recent), validation=self._validate()))
                recent.clear()
                save_checkpoint(checkpoint, state, self._network, self._optimiser)
            on_step(state, progress())
        return state

    def _step(self, step: int, progress: float) -> Tensor:
        schedule = min(progress / _WARM_UP + 0.02, 1) * (0.01 + 0.99 * (1 + math.cos(math.pi * progress)) / 2)
        self._optimiser.param_groups[0]["lr"] = self._recipe.learning_rate * schedule
        self._network.train(not self._recipe.frozen_norms)
        if self._recipe.frozen_stem:
            self._network.get_submodule("stem").requires_grad_(False).eval()
        losses = self._losses(self._batch(self._training, step))
        self._optimiser.zero_grad()
        torch.autograd.backward(losses.sum())
        nn.utils.clip_grad_norm_(self._network.parameters(), 5.0, foreach=True)
        self._optimiser.step()
        return losses.detach()

    def _validate(self) -> dict[str, float]:
        if self._validation is None:
            return {}
        self._network.eval()
        with torch.no_grad():
            return self._named(
                [self._losses(self._batch(self._validation, step)) for step in range(_VALIDATION_BATCHES)]
            )

    def _batch(self, sampler: Sampler, step: int) -> Batch:
        rng = np.random.default_rng([self._recipe.seed, step])
        samples = [sampler(rng) for _ in range(self._recipe.batch)]
        parts = zip(*((sample.rgb, sample.targets, sample.weights) for sample in samples), strict=True)
        rgb, targets, weights = (torch.from_numpy(np.stack(part)).to(self.device) for part in parts)
        return rgb, targets, weights

    def _losses(self, batch: Batch) -> Tensor:
        rgb, targets, weights = batch
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
            raw = self._network(rgb)
        parts = zip(
            self._design.outputs, raw.float().contiguous().unbind(1), targets.unbind(1), weights.unbind(1), strict=True
        )
        return torch.stack(
            [self._design.loss(name)(*maps) * self._recipe.loss_weights.get(name, 1) for name, *maps in parts]
        )

    def _named(self, losses: list[Tensor]) -> dict[str, float]:
        return dict(zip(self._design.outputs, torch.stack(losses).mean(dim=0).tolist(), strict=True))


def _has_bf16(device: torch.device) -> bool:
    """In hardware: emulated bf16 is slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())
