"""Files with a piece replaced by something else are read, or refused with a message. Nothing else may come of them."""

import io
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from linepatrol import LinepatrolError, read_towers
from linepatrol.datasets import load_dataset
from linepatrol.media import open_frame
from linepatrol.survey.severity import DEFAULT_RULES, Rules

ODD = [b"", b"nan", b"NaN", b"-inf", b"1e999", b"9" * 400, b"-1", b"null", b"[]", b"{}", b'""', b"\0", b"[" * 5000]
THING = "<name>insulator</name><bndbox><xmin>1</xmin><ymin>2</ymin><xmax>30</xmax><ymax>20</ymax></bndbox>"
SHAPE = {"label": "insulator", "points": [[1, 2], [30, 2], [9, 20]]}
COCO = {
    "images": [{"id": 1, "file_name": "a.jpg", "width": 64, "height": 48}],
    "categories": [{"id": 1, "name": "insulator"}],
    "annotations": [{"image_id": 1, "category_id": 1, "bbox": [1, 2, 9, 9], "segmentation": [[1, 2, 9, 2, 9, 9]]}],
}
FILES = {
    "a.xml": f"<annotation><size><width>64</width><height>48</height></size><object>{THING}</object></annotation>",
    "a.txt": "0 0.5 0.5 0.2 0.2\n0 0.1 0.1 0.4 0.1 0.4 0.4\n",
    "a.json": json.dumps({"imageWidth": 64, "imageHeight": 48, "shapes": [SHAPE]}),
    "annotations.json": json.dumps(COCO),
    "towers.csv": "name,lat,lon\n1,55.5,48°30'\n",
    "towers.geojson": '{"geometry": {"type": "Point", "coordinates": [8, 47]}, "properties": {"name": 1}}',
    "rules.toml": DEFAULT_RULES.read_text("utf-8"),
}
XMP = ("GpsLatitude", "GpsLongitude", "GimbalYawDegree", "GimbalPitchDegree", "GimbalRollDegree", "RelativeAltitude")
XMP += ("AbsoluteAltitude", "LRFTargetDistance", "LRFTargetLat", "LRFTargetLon")


@st.composite
def damaged(draw, text):
    """A number is replaced more often than anything else, since that leaves the file well formed."""
    content = text.encode()
    digits = [index for index, byte in enumerate(content) if chr(byte).isdigit()]
    at, length = draw(st.sampled_from(digits) | st.integers(0, len(content))), draw(st.integers(0, 2))
    return content[:at] + draw(st.sampled_from(ODD) | st.binary(max_size=4)) + content[at + length :]


@pytest.mark.parametrize("name", FILES)
@given(data=st.data())
def test_labels_towers_and_rules(tmp_path_factory, name, data):
    folder = tmp_path_factory.mktemp("fuzz")
    Image.new("RGB", (64, 48)).save(folder / "a.jpg")
    (folder / "classes.txt").write_text("insulator")
    (file := folder / name).write_bytes(data.draw(damaged(FILES[name])))
    with suppress(LinepatrolError):
        if name.startswith("towers"):
            assert all(abs(tower.position.latitude) <= 90 for tower in read_towers(file))
        elif name.startswith("rules"):
            assert all(days >= 0 for days in Rules.read(file).due_days.values())
        else:
            for x0, y0, x1, y1 in (label.box for photo in load_dataset(folder) for label in photo.boxes):
                assert 0 <= x0 < x1 <= 64 and 0 <= y0 < y1 <= 48


@given(
    st.dictionaries(st.sampled_from(XMP), st.sampled_from([*ODD[:-1], b"1e308"]) | st.binary(max_size=6), max_size=2)
)
def test_xmp_values(changes):
    fields = dict.fromkeys(XMP, b"+12.5") | {"LRFStatus": b"Normal"} | changes
    xmp, exif = b" ".join(b'drone-dji:%s="%s"' % (name.encode(), value) for name, value in fields.items()), Image.Exif()
    exif[0x8769] = {0xA405: 24}
    Image.new("RGB", (64, 48)).save(content := io.BytesIO(), "JPEG", xmp=b"<a " + xmp + b"/>", exif=exif)
    found = open_frame(Image.open(content)).metadata
    assert changes or (found.position and found.pose and found.laser)
    for record in filter(None, (found.position, found.pose, found.laser)):
        assert all(abs(value or 0) < 1e6 for value in record.model_dump().values())
