"""A stand-in for the network marks red pixels, which tests all that lies round it."""

import cv2
import numpy as np
import pytest

from linepatrol.damage import Detector, maps
from linepatrol.geometry import Band, Strip, iou
from linepatrol.media import Frame


def red_spotter(rgb):
    shape = (len(rgb) // maps.STRIDE, rgb.shape[1] // maps.STRIDE)
    outputs = {name: np.zeros(shape, np.float32) for name in ("red", *maps.VALUES)}
    count, pieces = cv2.connectedComponents((rgb[..., 0] > 128).view(np.uint8))
    for number in range(1, count):
        points = np.argwhere(pieces == number)[:, ::-1] + 0.5
        cell = tuple((points.mean(axis=0)[::-1] // maps.STRIDE).astype(int))
        offset = (points.mean(axis=0) - (np.array(cell[::-1]) + 0.5) * maps.STRIDE) / maps.UNIT_PX
        reaches = np.ptp(points @ [np.cos(maps.DIRECTIONS_RAD), np.sin(maps.DIRECTIONS_RAD)], axis=0) / 2
        for name, value in zip(outputs, (0.9, *offset, *np.log((reaches + 0.5) / maps.UNIT_PX)), strict=True):
            outputs[name][cell] = value
    return outputs


@pytest.mark.parametrize("angle_deg", [0, 20, 45, 90, 135, 200, 300])
@pytest.mark.parametrize("along_px", [-900, -130, 0, 777])
def test_boxes_come_back_upright_from_any_part_of_a_long_strip(angle_deg, along_px):
    way, rgb = (
        np.array([np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))]),
        np.zeros((2000, 2000, 3), np.uint8),
    )
    x, y = (1000 + along_px * way + (5, -3)).astype(int).tolist()
    cv2.ellipse(rgb, (x, y), (20, 11), 0, 0, 360, (255, 0, 0), cv2.FILLED)
    strip = Strip.along(Band.straight(1000 - 980 * way, 1000 + 980 * way, 40), 128, 48, 64)
    scan = Detector(red_spotter, ("red",)).scan(Frame.from_pixels(rgb), strip)
    (found,) = scan.damage({"red": 0.4})
    assert scan.outputs["red"].shape == (32, strip.width // 4) and strip.width > 2048
    assert iou(found.box, (x - 20, y - 11, x + 21, y + 12)) > 0.75


def two_spots():
    rgb = np.zeros((128, 1024, 3), np.uint8)
    rgb[52:72, 200:230, 0] = rgb[52:72, 800:830, 0] = 255
    return Frame.from_pixels(rgb), Strip.along(Band.straight((0, 64), (1024, 64), 48), 128, 48, 64)


@pytest.mark.parametrize(("quick", "expected"), [(0.1, 0.1), (0.27, 0.9), (0.95, 0.9)])
def test_the_exact_model_has_the_last_word_where_the_quick_one_sees_a_sign(quick, expected):
    def rough(rgb):
        return (outputs := red_spotter(rgb)) | {"red": outputs["red"] / 0.9 * quick}

    found = Detector(rough, ("red",), red_spotter).scan(*two_spots()).damage({"red": 0.05})
    assert [one.confidence for one in found] == pytest.approx([expected] * 2)


def test_a_scan_around_a_point_leaves_out_the_rest():
    scan = Detector(red_spotter, ("red",)).scan_around(*two_spots(), np.array([[815.0, 60]]))
    (found,) = scan.damage({"red": 0.4})
    assert scan.strip.width <= 192 and iou(found.box, (800, 52, 830, 72)) > 0.75
