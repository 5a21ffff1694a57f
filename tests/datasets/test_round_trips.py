import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from linepatrol.datasets import BoxLabel, LabelledPhoto, load_dataset, read_dataset, write_dataset
from linepatrol.datasets.formats import FORMATS
from linepatrol.geometry import bounding_box, filled

SIZE = (320, 240)
KINDS = st.sampled_from(["string", "surface_damage", "nest", "绝缘子", "<a&b>", "007", "no"])


@st.composite
def labels(draw, cell):
    """Each label has a cell of its own, since in a mask those that touch become one."""
    origin = np.array([cell % 4, cell // 4]) * 80
    tenths = st.tuples(st.integers(20, 300), st.integers(20, 300))
    corner, sides = origin + np.divide(draw(tenths), 10), 15 + np.divide(draw(tenths), 10)
    if draw(st.booleans()):
        return BoxLabel(kind=draw(KINDS), box=(*corner, *(corner + sides)))
    turn = np.linspace(0, 2 * np.pi, draw(st.integers(4, 9)), endpoint=False)
    polygon = (corner + sides * (1 + np.stack([np.cos(turn), np.sin(turn)], axis=1)) / 2).round(1)
    return BoxLabel(kind=draw(KINDS), box=bounding_box(polygon), polygons=[polygon.tolist()])


LABELS = st.lists(st.integers(0, 11), unique=True, max_size=5).flatmap(lambda cells: st.tuples(*map(labels, cells)))


def there_and_back(sets, format):
    with tempfile.TemporaryDirectory() as scratch:
        photos = []
        for index, boxes in enumerate(sets):
            Image.new("RGB", SIZE).save(image := Path(scratch, f"photo {index}.v2.jpg"))
            photos.append(LabelledPhoto(image=image, boxes=list(boxes)))
        write_dataset(photos, Path(scratch, "out"), format)
        dataset = read_dataset(Path(scratch, "out"))
        assert (dataset.format, dataset.problems) == (format, [])
        return [photo.boxes for photo in dataset.photos]


@pytest.mark.parametrize("format", ["voc", "yolo", "coco", "labelme", "truth"])
@settings(max_examples=20)
@given(st.lists(LABELS, min_size=1, max_size=3))
def test_labels_survive(format, sets):
    for written, read in zip(sets, there_and_back(sets, format), strict=True):
        assert [label.kind for label in read] == [label.kind for label in written]
        for before, after in zip(written, read, strict=True):
            assert after.box == pytest.approx(before.box, abs=0.51 if format == "voc" else 0.11)
            polygons = before.polygons if FORMATS[format].KEEPS_OUTLINES else []
            assert np.ravel(after.polygons) == pytest.approx(np.ravel(polygons), abs=0.11)


@settings(max_examples=20)
@given(st.lists(LABELS, min_size=1, max_size=2))
def test_labels_survive_as_masks(sets):
    for written, read in zip(sets, there_and_back(sets, "masks"), strict=True):
        assert len(read) == len(written)
        for before in written:
            after = min(read, key=lambda label: np.abs(np.subtract(label.box, before.box)).sum())
            drawn, back = (filled(label.polygons or [label.corners], SIZE) for label in (before, after))
            assert after.kind == before.kind and (drawn ^ back).sum() < 0.06 * drawn.sum()


@pytest.mark.parametrize("format", ["yolo", "coco", "labelme"])
def test_an_outline_in_two_pieces_stays_one_label(format):
    pieces = [[(10, 10), (60, 10), (60, 40)], [(200, 100), (260, 100), (260, 180), (200, 180)]]
    ((label,),) = there_and_back([[BoxLabel(kind="string", box=(10, 10, 260, 180), polygons=pieces)]], format)
    assert np.array_equal(filled(label.polygons, SIZE), filled(pieces, SIZE))


def test_equal_names_and_parts_are_kept_apart(tmp_path):
    photos = []
    for index, part in enumerate(["train", "train", "val", "test"]):
        (folder := tmp_path / str(index)).mkdir()
        Image.new("RGB", SIZE, (60 * index, 0, 0)).save(folder / "DJI_0001.JPG")
        boxes = [BoxLabel(kind="string", box=(index, 0, 50, 50))]
        photos.append(LabelledPhoto(image=folder / "DJI_0001.JPG", boxes=boxes, part=part, group=f"scene {index}"))
    write_dataset(photos, tmp_path / "out", "yolo")

    def contents(photos):
        return {photo.image.read_bytes(): (photo.boxes, photo.part, photo.group) for photo in photos}

    assert contents(load_dataset(tmp_path / "out")) == contents(photos)
    with pytest.raises(FileExistsError):
        write_dataset(photos, tmp_path / "out", "voc")
