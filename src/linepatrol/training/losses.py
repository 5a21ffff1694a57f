"""One loss for both networks: every output has a target and a weight at each place."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional


def weighted_losses(raw: Tensor, target: Tensor, weight: Tensor, probabilities: int, overlap: Sequence[int]) -> Tensor:
    """A loss for each output: cross-entropy for probabilities and smooth L1 for values.

    The outputs in `overlap` are rare, and also get a soft Dice loss over the batch.
    """
    each = torch.cat(
        [
            functional.binary_cross_entropy_with_logits(
                raw[:, :probabilities], target[:, :probabilities], reduction="none"
            ),
            functional.smooth_l1_loss(raw[:, probabilities:], target[:, probabilities:], reduction="none", beta=0.1),
        ],
        dim=1,
    )
    places = (0, 2, 3)
    losses = (each * weight).sum(places) / (weight.sum(places) + 1)
    rare = list(overlap)
    found, true, counted = raw[:, rare].sigmoid(), target[:, rare], weight[:, rare]
    dice = (counted * (found - true) ** 2).sum(places) / ((counted * (found**2 + true**2)).sum(places) + 20)
    return losses.index_add(0, torch.tensor(rare, device=raw.device), 0.2 * dice)
