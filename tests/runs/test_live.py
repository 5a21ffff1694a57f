import json
import os
import queue
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import av
import pytest

from linepatrol import Survey, assess, watch_into
from linepatrol.media.live.streams import without_secrets
from linepatrol.render.clips import looped

PASSWORD = "s3cret-Pw"
DEBIAN_PYTHON = Path("/usr/lib/python3/dist-packages")
ON_LOOPBACK = (
    '<General><Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces><AllowMulticast>false</AllowMulticast>'
    "</General><Discovery><ParticipantIndex>auto</ParticipantIndex>"
    '<Peers><Peer address="127.0.0.1"/></Peers></Discovery>'
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def start():
    with ExitStack() as stack:

        def started(*command, **options):
            process = stack.enter_context(subprocess.Popen(list(map(str, command)), text=True, **options))
            stack.callback(process.kill)
            return process

        yield started


class Watch:
    def __init__(self, start, source, out, more_path=""):
        program = f"import sys; sys.path.append({str(more_path)!r}); from linepatrol.cli import app; app()"
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process, self.events, self.seen = (
            start(sys.executable, "-c", program, "watch", source, "--out", out, **pipes),
            queue.Queue(),
            [],
        )
        threading.Thread(target=lambda: [self.events.put(line) for line in self.process.stdout], daemon=True).start()

    def until(self, name):
        deadline = time.monotonic() + 60
        while True:
            self.seen.append(event := json.loads(self.events.get(timeout=max(deadline - time.monotonic(), 0))))
            assert time.monotonic() < deadline, self.seen
            if event["event"] == name:
                return event

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        stopped = self.until("stopped")
        assert self.process.wait(60) == 0
        return stopped


def test_a_file_is_played_in_real_time_and_every_frame_is_accounted_for(inspector, clip, tmp_path):
    events, started = [], time.monotonic()
    assessment = watch_into(tmp_path, str(clip), inspector=inspector, on_event=events.append)
    assert time.monotonic() - started > 2.9 and events[-1]["inspected"] + events[-1]["dropped"] == 90
    assert len(assessment.flight.files) == events[-1]["inspected"]
    assert sorted(event["disc"] for event in events if event["event"] == "defect") == [4, 10]
    assert len(assessment.defects) == 2 and (tmp_path / "report.pdf").exists()


def publish(clip, url, stop):
    """In a loop, and again whenever the server is back."""
    while not stop.wait(0.2):
        with suppress(av.FFmpegError), av.open(url, "w", "rtsp", {"rtsp_transport": "tcp"}) as server:
            for packet in looped(clip, server):
                if stop.wait(1 / 30):
                    return
                server.mux(packet)


@pytest.mark.skipif(not shutil.which("mediamtx"), reason="the RTSP server mediamtx is not on PATH")
def test_rtsp_recovers_from_a_killed_server_and_its_password_is_nowhere(start, cli, clip, tmp_path):
    port, stop = free_port(), threading.Event()
    user = {"user": "pilot", "pass": PASSWORD, "permissions": [{"action": "read"}, {"action": "publish"}]}
    settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {"logLevel": "error", "rtspTransports": ["tcp"]}
    settings |= {"rtspAddress": f"127.0.0.1:{port}", "authInternalUsers": [user], "paths": {"cam": {}}}
    (config := tmp_path / "server.yml").write_text(json.dumps(settings))
    url = f"rtsp://pilot:{PASSWORD}@127.0.0.1:{port}/cam"
    watch = Watch(start, url, out := tmp_path / "out")
    assert "refused" in watch.until("disconnected")["reason"]
    server = start("mediamtx", config)
    threading.Thread(target=publish, args=(clip, url, stop), daemon=True).start()
    try:
        watch.until("defect")
        server.kill()
        watch.until("disconnected")
        start("mediamtx", config)
        assert watch.until("connected")["width"] == 640 and watch.until("status")["inspected"]
        wrong = cli("watch", url.replace(PASSWORD, "wrong-Pw"), "--out", tmp_path / "other")
        assert wrong.exit_code == 2 and "401" in wrong.output and "wrong-Pw" not in wrong.output
        assert watch.stop()["inspected"] == len(list(Survey(out).results()))
    finally:
        stop.set()
    assert f"rtsp://127.0.0.1:{port} at 0:" in (out / "report.html").read_text("utf-8")
    written = [file.read_bytes() for file in out.rglob("*") if file.is_file()]
    assert not any(
        PASSWORD.encode() in data for data in [*written, (watch.process.stderr.read() + str(watch.seen)).encode()]
    )


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://me:p@ssw#rd@cam:554/live/1", "rtsp://cam:554"),
        ("rtsp://admin:secret", "rtsp://stream"),
        ("srt://cam:9000?passphrase=secret", "srt://cam:9000"),
        ("http://cam/video?user=me&pass=se@cret", "http://stream"),
        ("rtsp://cam/user=me&password=secret/1", "rtsp://cam"),
        ("rtmp://cam/live/secret", "rtmp://cam"),
    ],
)
def test_secrets_are_cut_from_a_url(url, shown):
    assert without_secrets(url) == shown


@pytest.mark.parametrize(("source", "message"), [("camera:63", "camera:63: "), ("rtsp:/me:secret@x", "not a video")])
def test_a_source_that_is_not_there_is_an_error(cli, tmp_path, source, message):
    run = cli("watch", source, "--out", tmp_path)
    assert run.exit_code == 2 and message in run.output and "secret" not in run.output


ROS1_NODE = f"""
import sys; sys.path.append("{DEBIAN_PYTHON}")
import rospy
from sensor_msgs.msg import Image, NavSatFix
from std_msgs.msg import String
rospy.init_node("drone", disable_rosout=True)
camera, gps = rospy.Publisher("/dji/main", Image, queue_size=1), rospy.Publisher("/dji/gps", NavSatFix, queue_size=1)
rospy.Subscriber("/linepatrol/findings", String, lambda text: print(text.data, flush=True))
while True:
    gps.publish(NavSatFix(latitude=47.0, longitude=8.0))
    camera.publish(Image(height=480, width=640, encoding="rgb8", step=1920, data=open(sys.argv[1], "rb").read()))
    rospy.sleep(0.1)
"""

ROS2_NODE = """
import sys, time
from cyclonedds.domain import DomainParticipant
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from linepatrol.media.live.ros2_types import *
node, header = DomainParticipant(77), Header(Time(0, 0), "")
camera, gps = (DataWriter(node, Topic(node, *one)) for one in (("rt/dji/main", Image), ("rt/dji/gps", NavSatFix)))
findings = DataReader(node, Topic(node, "rt/linepatrol/findings", String))
while True:
    gps.write(NavSatFix(header, NavSatStatus(0, 1), 47.0, 8.0, 0.0, [0.0] * 9, 0))
    camera.write(Image(header, 480, 640, "rgb8", 0, 1920, open(sys.argv[1], "rb").read()))
    for text in findings.take():
        print(getattr(text, "data", "null"), flush=True)
    time.sleep(0.1)
"""


@pytest.mark.parametrize("version", [1, 2])
def test_a_ros_topic_is_found_by_its_type_and_the_findings_are_published(start, views, tmp_path, monkeypatch, version):
    port = free_port()
    for name, value in {
        "ROS_MASTER_URI": f"http://127.0.0.1:{port}",
        "ROS_IP": "127.0.0.1",
        "ROS_HOME": str(tmp_path),
        "ROS_DOMAIN_ID": "77",
        "CYCLONEDDS_URI": ON_LOOPBACK,
    }.items():
        monkeypatch.setenv(name, value)
    if version == 1:
        if not shutil.which("rosmaster") or not (DEBIAN_PYTHON / "sensor_msgs").exists():
            pytest.skip("Debian's ROS 1 packages are not installed")
        start("rosmaster", "--core", "-p", port, env=os.environ)
    (file := tmp_path / "frame").write_bytes(views(0).tobytes())
    watch = Watch(start, f"ros{version}:", tmp_path / "out", DEBIAN_PYTHON)
    watch.until("disconnected")
    node = start(sys.executable, "-c", (ROS1_NODE, ROS2_NODE)[version - 1], file, stdout=subprocess.PIPE)
    assert watch.until("defect")["disc"] == 6
    lines = (json.loads(line) for line in node.stdout if line.startswith("{"))
    result = next(line for line in lines if line["findings"] and line["position"])
    assert (result["findings"][0]["kind"], result["position"]["latitude"]) == ("missing_disc", 47)
    watch.stop()
    assert len(assess(Survey(tmp_path / "out")).defects) == 1
