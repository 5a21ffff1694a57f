import math

import pytest
import torch

from linepatrol.training import losses
from linepatrol.training.published.detectors import Labels
from linepatrol.training.published.faster_rcnn import box_loss, first_positives
from linepatrol.training.published.yolov5_loss import responsible, yolo_losses


def test_dice_and_focal_are_averaged():
    target = torch.zeros(1, 100, 100)
    target[:, :20] = 1
    dice = 1 - (2 * 0.75 * 2000 + 10) / (0.75 * 10_000 + 2000 + 10)
    focal = 0.2 * -0.25 * 0.25**2 * math.log(0.75) + 0.8 * -0.75 * 0.75**2 * math.log(0.25)
    loss = losses.dice_focal(torch.full_like(target, math.log(3)), target, torch.ones_like(target))
    assert loss == pytest.approx((dice + focal) / 2, rel=1e-3)


def test_smooth_l1_turns_at_one():
    assert box_loss(torch.tensor([[0.5, -3, 0, 1]]), torch.zeros(1, 4)) == 0.125 + 2.5 + 0 + 0.5


def test_at_most_64_positives_are_regressed():
    regressed = first_positives(kinds := torch.tensor([0, 1] * 128))
    assert regressed.sum() == 64 and kinds[regressed].all()


def test_a_box_goes_to_like_anchors_in_three_cells():
    anchors = torch.tensor([[1.0, 1], [2, 7.9], [2, 8.1]])
    box, anchor, cells = responsible(torch.tensor([[3.2, 4.7, 2, 2], [0.1, 0.1, 0.3, 0.3]]), anchors, 10)
    assert sorted(zip(box.tolist(), anchor.tolist(), cells.tolist(), strict=True)) == [
        *((0, number, cell) for number in (0, 1) for cell in ([2, 4], [3, 4], [3, 5])),
        (1, 0, [0, 0]),
    ]


def test_yolo_losses_by_hand():
    """One cell of 8 px at each level, and one anchor that fits: a square of 4 px in its middle."""
    raws = [torch.zeros(1, 1, 1, 1, 7) for _ in range(3)]
    raws[0][..., 4:] = torch.tensor([math.log(3), -math.log(3), math.log(3)])
    anchors = torch.tensor([4.0, 100, 100]).view(3, 1, 1).expand(3, 1, 2)
    labels = [Labels(torch.tensor([[2.0, 2, 6, 4]]), torch.tensor([1]))]
    box, found, kind = yolo_losses(raws, labels, anchors, (8, 8, 8))

    shape = 4 / math.pi**2 * (math.atan(2) - math.atan(1)) ** 2
    misfit = 1 - 0.5 + 1**2 / (4**2 + 4**2) + shape**2 / (0.5 + shape)
    assert box == pytest.approx(misfit, abs=1e-4)
    in_cell = -(1 - misfit) * math.log(0.75) - misfit * math.log(0.25)
    assert found == pytest.approx(4 * in_cell + 1.4 * math.log(2), abs=1e-4)
    assert kind == pytest.approx(-math.log(0.75))
