import io
import struct

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from linepatrol import UnreadablePhotoError
from linepatrol.geometry import iou
from linepatrol.media import layout_of, open_frame


@pytest.fixture
def picture():
    ys, xs = np.mgrid[:120, :200]
    return Image.fromarray(np.dstack([xs, 2 * ys, (xs + ys) // 2]).astype(np.uint8))


def jpeg(picture, **options):
    picture.save(buffer := io.BytesIO(), "JPEG", **options)
    return buffer.getvalue()


def difference(frame, expected):
    return np.abs(frame.overview(10_000).astype(int) - np.asarray(expected)).mean()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(9))
def test_every_orientation_opens_upright(tmp_path, picture, orientation, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation or (suffix == "tif")  # libtiff cannot write the invalid 0.
    picture.save(file := tmp_path / f"a.{suffix}", exif=exif)
    upright = ImageOps.exif_transpose(Image.open(file)).convert("RGB")
    for frame in (open_frame(file), open_frame(Image.open(file))):
        assert frame.size_wh == upright.size == ((120, 200) if orientation > 4 else (200, 120))
        assert difference(frame, upright) < 1


@pytest.mark.parametrize(("mode", "suffix"), [("CMYK", "jpg"), ("RGBA", "png"), ("L", "jpg"), ("P", "png")])
def test_other_pixel_formats(tmp_path, picture, mode, suffix):
    (converted := picture.convert(mode)).save(file := tmp_path / f"a.{suffix}")
    assert difference(open_frame(file), converted.convert("RGB")) < 2


@pytest.mark.parametrize("factor", [257, 16])
def test_sixteen_bit_grey_is_neither_clipped_nor_dark(tmp_path, picture, factor):
    Image.fromarray(np.asarray(picture.convert("L")).astype(np.uint16) * factor).save(file := tmp_path / "a.png")
    assert difference(open_frame(file), picture.convert("L").convert("RGB")) == 0


def test_bytes_after_the_end_marker_are_harmless(tmp_path, picture):
    (file := tmp_path / "a.jpg").write_bytes(jpeg(picture) + b"trailer" * 50)
    assert difference(open_frame(file), picture) < 2


@pytest.mark.parametrize(
    ("damage", "cause"),
    [(lambda data: b"", "empty"), (lambda data: b"hello", "not a JPEG"), (lambda data: data[:-500], "cut short")],
)
def test_damaged_files_name_their_cause(tmp_path, picture, damage, cause):
    (file := tmp_path / "a.jpg").write_bytes(damage(jpeg(picture)))
    with pytest.raises(UnreadablePhotoError, match=f"a.jpg.*{cause}"):
        open_frame(file)


def test_a_huge_picture_is_refused_from_its_header(tmp_path, picture):
    data = jpeg(picture).replace(struct.pack(">HH", 120, 200), struct.pack(">HH", 30_000, 30_000))
    (file := tmp_path / "a.jpg").write_bytes(data)
    with pytest.raises(UnreadablePhotoError, match="250 megapixels"):
        open_frame(file)


@pytest.mark.parametrize("array", [np.zeros((0, 0, 3), np.uint8), np.zeros((9, 9), np.uint8), np.zeros((9, 9, 3))])
def test_wrong_arrays_are_refused(array):
    with pytest.raises(UnreadablePhotoError, match="uint8 RGB"):
        open_frame(array)


def test_a_large_photo_gives_full_detail_when_asked(tmp_path):
    stripes = np.zeros((2000, 4000, 3), np.uint8)
    stripes[:, ::2] = 255
    (file := tmp_path / "a.jpg").write_bytes(jpeg(Image.fromarray(stripes), quality=95))
    frame = open_frame(file)
    assert frame.overview(1024).std() < 20
    pixels, covers = frame.detail((100, 100, 140, 120), 4)
    assert covers == (100, 100, 140, 120)
    assert pixels.std() > 100


@pytest.mark.parametrize(
    ("xmp", "expected"),
    [
        ("", None),
        ('<a drone-dji:GpsLatitude="+0.0" drone-dji:GpsLongitude="+0.0"/>', None),
        ('<a drone-dji:GpsLatitude="" drone-dji:GpsLongitude=""/>', None),
        ('<a drone-dji:GpsLatitude="+55.5" drone-dji:GpsLongtitude="-48.25"/>', (55.5, -48.25)),
        (
            "<drone-dji:GpsLatitude>-3</drone-dji:GpsLatitude><drone-dji:GpsLongitude>4</drone-dji:GpsLongitude>",
            (-3, 4),
        ),
    ],
)
def test_position_from_xmp(tmp_path, picture, xmp, expected):
    (file := tmp_path / "a.jpg").write_bytes(jpeg(picture, xmp=xmp.encode()))
    position = open_frame(file).metadata.position
    assert (position and (position.latitude, position.longitude)) == expected


def test_position_from_exif(tmp_path):
    exif = Image.Exif()
    exif[0x8825] = {1: "N", 2: (30.0, 0.0, 9.72), 3: "W", 4: (40.0, 30.0, 0.0)}
    Image.new("RGB", (40, 30)).save(tmp_path / "a.jpg", exif=exif)
    position = open_frame(tmp_path / "a.jpg").metadata.position
    assert (position.latitude, position.longitude) == pytest.approx((30.0027, -40.5))


def test_real_thermal_photos_are_told_from_ordinary_ones(shared):
    assert [open_frame(file).metadata.thermal for file in (shared / "data/dji/thermal").iterdir()] == [True, True]
    assert not open_frame(shared / "data/flight/test/images/DJI_0042.JPG").metadata.thermal


@pytest.mark.parametrize(
    ("model", "fields", "heading", "laser_m"),
    [
        ("FC7203", {"GimbalYawDegree": "-1.10"}, -150.5, None),
        (
            "M3T",
            {
                "GimbalYawDegree": "-1.10",
                "LRFStatus": "Normal",
                "LRFTargetDistance": "0.000",
                "LRFTargetLat": "0",
                "LRFTargetLon": "0",
            },
            -1.1,
            None,
        ),
        (
            "M30T",
            {
                "GimbalYawDegree": "+32.5",
                "LRFStatus": "Normal",
                "LRFTargetDistance": "21.5",
                "LRFTargetLat": "5",
                "LRFTargetLon": "6",
            },
            32.5,
            21.5,
        ),
        (
            "M30T",
            {
                "GimbalYawDegree": "",
                "LRFStatus": "TooFar",
                "LRFTargetDistance": "21.5",
                "LRFTargetLat": "5",
                "LRFTargetLon": "6",
            },
            None,
            None,
        ),
        ("M30T", {"GimbalYawDegree": "nan"}, None, None),
    ],
)
def test_pose_and_laser(tmp_path, model, fields, heading, laser_m):
    fields = fields | {
        "FlightYawDegree": "-150.50",
        "GimbalPitchDegree": "-30",
        "GimbalRollDegree": "+0",
        "RelativeAltitude": "+20",
    }
    exif = Image.Exif()
    exif[0x0110], exif[0x8769] = model, {0xA405: 70, 0x9003: "2026:05:01 10:20:30"}
    xmp = "<a " + " ".join(f'drone-dji:{name}="{value}"' for name, value in fields.items()) + "/>"
    Image.new("RGB", (400, 300)).save(tmp_path / "a.jpg", exif=exif, xmp=xmp.encode())
    found = open_frame(tmp_path / "a.jpg").metadata
    assert (found.pose and (found.pose.heading_deg, found.pose.focal_px)) == (heading and (heading, 800))
    assert (found.laser and found.laser.distance_m, found.taken.isoformat()) == (laser_m, "2026-05-01T10:20:30")


def test_stray_bytes_between_segments_are_harmless_and_do_not_hide_a_cut(tmp_path, picture):
    data = jpeg(picture).replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1)
    (file := tmp_path / "a.jpg").write_bytes(data)
    assert difference(open_frame(file), picture) < 2
    file.write_bytes(data[:-500])
    with pytest.raises(UnreadablePhotoError, match="cut short"):
        open_frame(file)


@given(st.integers(1, 8), st.integers(0, 6), st.integers(0, 4))
def test_a_stored_pixel_lies_where_the_layout_says(tmp_path_factory, orientation, x, y):
    (image := Image.new("RGB", (7, 5))).putpixel((x, y), (255, 255, 255))
    (exif := Image.Exif())[ExifTags.Base.Orientation] = orientation
    image.save(file := tmp_path_factory.mktemp("turned") / "a.png", exif=exif)
    column, row = (layout_of(file).to_upright @ (x + 0.5, y + 0.5, 1)).astype(int)
    assert open_frame(file).overview(7)[row, column, 0] == 255


def test_every_way_of_saving_a_photo_gives_the_same_findings(inspector, string_photo, tmp_path):
    rgb = string_photo([(0, 3), (0, 9)], "porcelain", seed=1, size=(700, 600)).rgb
    image, exif = Image.fromarray(rgb), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    image.rotate(90, expand=True).save(tmp_path / "turned.JPG", exif=exif, quality=95)
    image.convert("CMYK").save(tmp_path / "cmyk.jpg", quality=95)
    image.convert("RGBA").save(tmp_path / "alpha.png")
    image.save(tmp_path / "lossy.webp", quality=95)
    cv2.imwrite(str(tmp_path / "deep.tif"), rgb[..., ::-1].astype(np.uint16) * 257)
    expected = inspector.inspect(rgb).findings
    assert len(expected) == 2
    for file in tmp_path.iterdir():
        for one, other in zip(inspector.inspect(file).findings, expected, strict=True):
            assert one.kind == other.kind and iou(one.box, other.box) >= 0.7, file
            assert one.confidence == pytest.approx(other.confidence, abs=0.05), file
