import shutil
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import simplejpeg
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from linepatrol import inspect_into
from linepatrol.media.recordings.bags import topics_of
from linepatrol.media.recordings.ros_messages import Messages

START_NS = 1_800_000_000 * 10**9


def write_bag(path, frames, cameras=("/main_camera",), compressed=False):
    """At ten frames a second, as BGR rows with padding, or as JPEG."""
    ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    kinds, serialise = store.types, store.serialize_ros1 if ros1 else store.serialize_cdr
    header = kinds["std_msgs/msg/Header"](*[0] * ros1, kinds["builtin_interfaces/msg/Time"](0, 0), "")
    plugin = rosbag2.StoragePlugin.MCAP if compressed else rosbag2.StoragePlugin.SQLITE3
    with rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=9, storage_plugin=plugin) as bag:
        image = f"sensor_msgs/msg/{'Compressed' * compressed}Image"
        gps = bag.add_connection("/gps", "sensor_msgs/msg/NavSatFix", typestore=store)
        topics = [bag.add_connection(name, image, typestore=store) for name in cameras]
        for number, rgb in enumerate(frames):
            status = kinds["sensor_msgs/msg/NavSatStatus"](0 if number > 2 else -1, 1)
            fix = kinds[gps.msgtype](header, status, 47 + number / 1e6, 8, 500, np.zeros(9), 0)
            bag.write(gps, START_NS + number * 10**8, serialise(fix, gps.msgtype))
            rows = np.pad(rgb[..., ::-1].reshape(len(rgb), -1), ((0, 0), (0, 16)))
            fields = (*rgb.shape[:2], "bgr8", 0, rows.shape[1], rows.ravel())
            fields = ("jpeg", np.frombuffer(simplejpeg.encode_jpeg(rgb), np.uint8)) if compressed else fields
            for topic in topics:
                bag.write(topic, START_NS + number * 10**8 + 1, serialise(kinds[image](header, *fields), image))
    return path


@pytest.mark.parametrize(("name", "compressed"), [("a.bag", False), ("sqlite", False), ("mcap", True)])
def test_bags_of_both_versions(inspector, views, tmp_path, name, compressed):
    (card := tmp_path / "card").mkdir()
    write_bag(card / name, map(views, range(10)), compressed=compressed)
    assessment = inspect_into(tmp_path / "out", card, inspector=inspector)
    first, *_, last = lines = assessment.flight.files
    assert [(line.path, line.status) for line in lines] == [(name, "inspected")] * 4
    assert first.position is None and last.position.latitude == pytest.approx(47 + last.time_s / 1e5, abs=1e-7)
    assert [one.best.finding.disc for one in assessment.defects] == [6]


def test_a_bag_file_without_its_folder(inspector, views, tmp_path):
    file = shutil.copy(next(write_bag(tmp_path / "b", map(views, range(5)), compressed=True).glob("*.mcap")), tmp_path)
    assert len(inspect_into(tmp_path / "out", file, inspector=inspector).defects) == 1


@pytest.mark.parametrize(
    ("written", "inner", "name"),
    [("a.bag", "", "X.BAG"), ("b", "b.db3", "X.DB3"), ("b", "", "flight #2, 100%25"), ("b", "", "ros2.bag")],
)
def test_a_bag_may_have_any_name(tmp_path, written, inner, name):
    bag = (write_bag(tmp_path / written, [RGB]) / inner).rename(tmp_path / name)
    assert topics_of(bag, ()) == ("/main_camera", "/gps")


def test_several_topics_are_listed_and_one_can_be_chosen(cli, views, tmp_path):
    bag = write_bag(tmp_path / "a.bag", map(views, range(5)), ("/fpv", "/zoom"))
    assert "with --topic: /fpv, /zoom" in cli("inspect", bag, "--out", tmp_path / "a").output
    assert "no image or position topic /wide" in cli("inspect", bag, "--out", tmp_path / "b", "--topic", "/wide").output
    run = cli("inspect", bag, "--out", tmp_path / "a", "--topic", "zoom")
    assert run.exit_code == 0 and "1 in the survey: 1 inspected" in run.output
    assert "done already" in cli("inspect", bag, "--out", tmp_path / "a", "--topic", "/zoom", "--topic", "gps").output


def test_a_damaged_bag_fails_with_the_cause(inspector, views, tmp_path):
    bag = write_bag(tmp_path / "a.bag", map(views, range(3)))
    bag.write_bytes(bag.read_bytes()[:100000])
    (line,) = inspect_into(tmp_path / "out", bag, inspector=inspector).flight.files
    assert line.status == "failed" and "the bag cannot be read" in line.reason


RGB = np.full((4, 6, 3), (200, 120, 40), np.uint8)
MOSAIC = np.tile(np.array([[200, 120], [120, 40]], np.uint8), (2, 3))


@pytest.mark.parametrize(
    ("encoding", "rows", "expected"),
    [
        ("rgb8", RGB, (200, 120, 40)),
        ("bgra8", cv2.cvtColor(RGB, cv2.COLOR_RGB2BGRA), (200, 120, 40)),
        ("yuv422", cv2.cvtColor(RGB, cv2.COLOR_RGB2YUV_UYVY), (200, 120, 40)),
        ("yuv422_yuy2", cv2.cvtColor(RGB, cv2.COLOR_RGB2YUV_YUY2), (200, 120, 40)),
        ("bayer_rggb8", MOSAIC, (200, 120, 40)),
        ("bayer_grbg8", MOSAIC[:, ::-1], (200, 120, 40)),
        ("mono16", np.full((4, 6), 200 * 256, ">u2"), (200, 200, 200)),
    ],
)
def test_encodings(encoding, rows, expected):
    data = rows.tobytes()
    image = SimpleNamespace(encoding=encoding, width=6, height=4, step=len(data) // 4, data=data, is_bigendian=1)
    assert Messages("a").moment(image, 0, None).decode(1)[1, 2] == pytest.approx(expected, abs=3)
