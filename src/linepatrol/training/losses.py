"""Losses of one output, each from (raw, target, weight) of shape (batch, height, width)."""

from collections.abc import Callable

from torch import Tensor
from torch.nn import functional

Loss = Callable[[Tensor, Tensor, Tensor], Tensor]

# The conductor paper gives none of these; they are the usual ones.
_DICE_SHARE, _FOCAL_ALPHA, _FOCAL_GAMMA = 0.5, 0.25, 2


def smooth_l1(raw: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    return _mean(functional.smooth_l1_loss(raw, target, reduction="none", beta=0.1), weight)


def cross_entropy(raw: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    return _mean(_entropies(raw, target), weight)


def rare_cross_entropy(raw: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """With a soft Dice loss over the batch, which a target that is nearly all zeros cannot drown."""
    found = raw.sigmoid()
    dice = (weight * (found - target) ** 2).sum() / ((weight * (found**2 + target**2)).sum() + 20)
    return cross_entropy(raw, target, weight) + 0.2 * dice


def peak_focal(raw: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """For heat maps: the focal loss with soft targets, for each unit of heat in the batch."""
    focus = (raw.sigmoid() - target) ** 2
    return (_entropies(raw, target) * focus * weight).sum() / ((target * weight).sum() + 30)


def dice_focal(raw: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """The conductor paper's λ·Dice + (1 − λ)·Focal. Dice is taken for each picture, so that small damage counts."""
    found, places = raw.sigmoid(), (1, 2)
    dice = 1 - (2 * (weight * found * target).sum(places) + 10) / ((weight * (found + target)).sum(places) + 10)
    balance = _FOCAL_ALPHA * target + (1 - _FOCAL_ALPHA) * (1 - target)
    focal = _mean(balance * (found - target).abs() ** _FOCAL_GAMMA * _entropies(raw, target), weight)
    return _DICE_SHARE * dice.mean() + (1 - _DICE_SHARE) * focal


def _entropies(raw: Tensor, target: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(raw, target, reduction="none")


def _mean(each: Tensor, weight: Tensor) -> Tensor:
    return (each * weight).sum() / (weight.sum() + 1)
