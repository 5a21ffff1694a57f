"""A batch depends only on the seed and the step, so any process may cut it, and a resumed run repeats nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from torch.utils.data import DataLoader, Dataset

from linepatrol.training.recipe import Recipe
from linepatrol.training.samples import HasPixels, Sampler


@dataclass(frozen=True)
class Batch:
    samples: list[HasPixels]
    seed: int
    """For dropout, and for the proposals that Faster R-CNN samples."""


class Batches(Dataset[Batch]):
    def __init__(self, recipe: Recipe, sampler: Sampler) -> None:
        self._recipe, self._sampler = recipe, sampler

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self._recipe.seed, step])
        return Batch([self._sampler(rng) for _ in range(self._recipe.batch)], int(rng.integers(2**32)))

    def from_step(self, first: int) -> Iterator[Batch]:
        workers = self._recipe.workers
        yield from DataLoader(
            self,
            batch_size=None,
            sampler=range(first, self._recipe.steps),
            num_workers=workers,
            multiprocessing_context="spawn" if workers else None,
            worker_init_fn=_keep_to_one_core,
        )


def _keep_to_one_core(worker: int) -> None:
    cv2.setNumThreads(1)
