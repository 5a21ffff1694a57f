from collections import Counter

import numpy as np
import pytest
from PIL import Image, ImageEnhance

from linepatrol.datasets import BoxLabel, LabelledPhoto, assign_parts, find_links, leaks, split_by_group, with_scenes
from linepatrol.errors import DatasetError
from linepatrol.render.backgrounds import land


def picture(seed):
    return Image.fromarray(land(np.random.default_rng(seed), (480, 360)))


def saved(folder, pictures):
    for name, image in pictures.items():
        image.save(folder / f"{name}.jpg", quality=70)
    return [LabelledPhoto(image=folder / f"{name}.jpg", group=name) for name in pictures]


def test_copies_and_frames_share_a_scene_and_nothing_else_does(tmp_path):
    first = picture(0)
    copies = {
        "a": first,
        "mirrored": first.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
        "turned": first.transpose(Image.Transpose.ROTATE_90),
        "smaller and brighter": ImageEnhance.Brightness(first.resize((240, 240))).enhance(1.2),
        "shifted": first.crop((6, 4, 480, 360)),
    }
    frames = {f"DJI_0007_MP4-{number}_jpg.rf.{number}f": picture(number) for number in (1, 2)}
    frames |= {f"IMG_6267_{number:04}": picture(number) for number in (3, 4)}
    others = {f"DJI_00{number}": picture(number) for number in range(10, 30)}
    photos = saved(tmp_path, copies | frames | others)
    groups = [photo.group for photo in with_scenes(photos, find_links(photos))]
    assert len(set(groups[:5])) == len(set(groups[5:7])) == len(set(groups[7:9])) == 1 and len(set(groups)) == 23


def test_a_leak_is_a_link_across_parts(tmp_path):
    photos = saved(tmp_path, {"a": picture(0), "b": picture(0).rotate(180), "c": picture(1), "d": picture(1)})
    for photo, part in zip(photos, ("train", "test", "train", "train"), strict=True):
        photo.part = part
    assert leaks(photos, find_links(photos)) == [(0, 1, "flipped or turned copies")]


@pytest.mark.parametrize("shares", [(70, 15, 15), (50, 25, 25), (80, 20)])
def test_parts_have_their_shares_of_photos_and_of_a_rare_kind(shares):
    rare = [BoxLabel(kind="flashover", box=(0, 0, 1, 1))]
    photos = [
        LabelledPhoto(image=f"{index}.jpg", group=str(index // 2), boxes=rare * (index % 10 == 0))
        for index in range(200)
    ]
    parts = assign_parts(photos, shares)
    assert len({(photo.group, photo.part) for photo in parts}) == 100
    for own, tolerance in ((parts, 0.02), ([photo for photo in parts if photo.boxes], 0.06)):
        counts = Counter(photo.part for photo in own)
        assert [counts[part] / len(own) for part in ("train", "val", "test")[: len(shares)]] == pytest.approx(
            np.divide(shares, 100), abs=tolerance
        )


def test_no_part_stays_empty():
    photos = [LabelledPhoto(image=f"{index}.jpg", group=str(index)) for index in range(3)]
    assert {photo.part for photo in assign_parts(photos, (90, 5, 5))} == {"train", "val", "test"}
    with pytest.raises(DatasetError, match="too few"):
        assign_parts(photos[:2], (90, 5, 5))


def test_training_holds_out_whole_groups_whatever_the_order():
    photos = [LabelledPhoto(image=f"{index}.jpg", group=str(index % 20)) for index in range(100)]
    training, validation = split_by_group(photos, 0.1)
    assert (len(training), len(validation)) == (90, 10)
    assert not {photo.group for photo in training} & {photo.group for photo in validation}
    assert split_by_group(photos[::-1], 0.1)[1] == validation[::-1]


def test_training_keeps_to_a_set_s_own_parts():
    photos = [LabelledPhoto(image=f"{part}.jpg", part=part) for part in ("train", "val", "test")]
    assert split_by_group(photos, 0.5) == ([photos[0]], [photos[1]])
