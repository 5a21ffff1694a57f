"""The one training loop."""

import time
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from linepatrol.training.batches import Batch, Batches
from linepatrol.training.checkpoint import Losses, RunState, resume, save_checkpoint
from linepatrol.training.recipe import Recipe
from linepatrol.training.samples import Sampler

_VALIDATION_BATCHES, _LEAST_VALIDATION_SAMPLES = 4, 12


class Loop:
    def __init__(self, recipe: Recipe, network: nn.Module, training: Sampler, validation: Sampler | None) -> None:
        self._recipe, self._training = recipe, Batches(recipe, training)
        self._validation = None if validation is None else Batches(recipe, validation)
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.bf16 = _has_bf16(self.device)
        self._network = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._optimiser = recipe.optimiser_for(network.parameters())
        self._design = recipe.design

    def run(
        self, checkpoint: Path, fingerprint: str, minutes: float | None, on_step: Callable[[RunState, float], None]
    ) -> RunState:
        """Train to the recipe's last step or for `minutes`, whichever is sooner. The schedule is fitted to that."""
        state = resume(checkpoint, fingerprint, self._network, self._optimiser)
        started, cpu_started = time.monotonic() - state.seconds, time.process_time() - state.cpu_seconds
        recent, reports, batches = [], self._recipe.report_count, self._training.from_step(state.step)

        def progress() -> float:
            return min(max(state.step / self._recipe.steps, state.seconds / (60 * minutes) if minutes else 0), 1)

        while (before := progress()) < 1:
            recent.append(self._step(next(batches), before))
            state.step, state.seconds = state.step + 1, time.monotonic() - started
            state.cpu_seconds = time.process_time() - cpu_started
            if int(progress() * reports) > int(before * reports):
                state.history.append(Losses(step=state.step, training=self._named(recent), validation=self._validate()))
                recent.clear()
                save_checkpoint(checkpoint, state, self._network, self._optimiser)
            on_step(state, progress())
        return state

    def _step(self, batch: Batch, progress: float) -> Tensor:
        self._optimiser.param_groups[0]["lr"] = self._recipe.rate(progress)
        self._network.requires_grad_(True).train(not self._recipe.frozen_norms)
        for part in self._recipe.frozen(progress):
            attrgetter(part)(self._network).requires_grad_(False).eval()
        losses = self._losses(batch)
        self._optimiser.zero_grad()
        torch.autograd.backward(losses.sum())
        nn.utils.clip_grad_norm_(self._network.parameters(), 5.0, foreach=True)
        self._optimiser.step()
        return losses.detach()

    def _validate(self) -> dict[str, float]:
        if self._validation is None:
            return {}
        self._network.eval()
        batches = max(_VALIDATION_BATCHES, _LEAST_VALIDATION_SAMPLES // self._recipe.batch)
        with torch.no_grad():
            return self._named([self._losses(self._validation[step]) for step in range(batches)])

    def _losses(self, batch: Batch) -> Tensor:
        torch.manual_seed(batch.seed)
        rgb = torch.from_numpy(np.stack([sample.rgb for sample in batch.samples])).to(self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
            losses = self._design.losses(self._network, rgb, batch.samples)
        named = zip(self._design.loss_names, losses, strict=True)
        return torch.stack([loss * self._recipe.loss_weights.get(name, 1) for name, loss in named])

    def _named(self, losses: list[Tensor]) -> dict[str, float]:
        return dict(zip(self._design.loss_names, torch.stack(losses).mean(dim=0).tolist(), strict=True))


def _has_bf16(device: torch.device) -> bool:
    """In hardware: emulated bf16 is slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())
