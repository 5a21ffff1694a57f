import os
import shutil
import subprocess
import sys
from itertools import permutations

import pytest

from linepatrol import Inspector
from linepatrol.errors import PackError
from linepatrol.geometry import iou
from linepatrol.runtime import ENGINES, SHIPPED_PACK


def test_both_engines_give_the_same_findings(flight):
    compared = 0
    for one, other in permutations(ENGINES):
        # The other engine reports 0.05 further down, for findings near the threshold.
        first = Inspector(engine=one)
        second = Inspector(engine=other, min_confidence=min(first.settings.thresholds.values()) - 0.05)
        for photo in flight:
            candidates = second.inspect(photo.image).findings
            for finding in first.inspect(photo.image).findings:
                (same,) = (candidate for candidate in candidates if iou(candidate.box, finding.box) >= 0.7)
                assert (same.kind, same.count) == (finding.kind, finding.count)
                assert same.confidence == pytest.approx(finding.confidence, abs=0.05)
                compared += 1
    assert compared >= 12


WATCHED_RUN = """
import os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto", "os.fork"):
        os._exit(9)
sys.addaudithook(watch)
from linepatrol import Inspector
assert Inspector(engine=sys.argv[1]).inspect(sys.argv[2]).strings
assert not {"torch", "openvino_telemetry"} & sys.modules.keys()
"""


@pytest.mark.parametrize("engine", ENGINES)
def test_inspecting_needs_no_torch_and_sends_and_leaves_nothing(tmp_path, flight, engine):
    # A bare environment: telemetry would switch itself off on seeing CI, and keeps its identifiers in the home folder.
    environment = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", WATCHED_RUN, engine, flight[0].image], env=environment, check=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("pack.json", None, "not a model pack"),
        ("pack.json", lambda data: data[:50], "damaged"),
        ("pack.json", lambda data: data.replace(b'"format": 1', b'"format": 2'), "newer linepatrol"),
        ("pack.json", lambda data: data.replace(b"centre-line", b"other"), "only 'centre-line' is known"),
        ("reader.onnx", None, "reader.onnx"),
        ("finder.onnx", lambda data: data[:-9] + bytes(9), "checksum"),
    ],
)
def test_a_damaged_pack_is_refused(tmp_path, file, damage, message):
    pack = shutil.copytree(SHIPPED_PACK, tmp_path / "pack")
    if damage:
        (pack / file).write_bytes(damage((pack / file).read_bytes()))
    else:
        (pack / file).unlink()
    with pytest.raises(PackError, match=message):
        Inspector(pack)


def test_a_damaged_compiled_model_is_made_anew(cli, flight, own_cache, tmp_path):
    def results(name):
        assert cli("inspect", flight[0].image, "--out", tmp_path / name, "--engine", "openvino").exit_code == 0
        return (tmp_path / name / "results.jsonl").read_bytes()

    first, kept = results("a"), list(own_cache.glob("linepatrol/openvino/*"))
    assert len(kept) >= 5 and results("b") == first
    for file in kept:
        content = file.read_bytes()
        file.write_bytes(content[: len(content) // 4] + bytes(99_999) + content[len(content) // 4 + 99_999 :])
    assert results("c") == first


def test_the_shipped_networks_are_small():
    assert 0 < sum(file.stat().st_size for file in SHIPPED_PACK.glob("*.onnx")) < 25e6


@pytest.mark.parametrize("device", ["cuda", "tensorrt"])
def test_a_device_that_is_not_there_is_an_error(cli, flight, tmp_path, device):
    import onnxruntime

    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("this onnxruntime has CUDA")
    run = cli("inspect", flight[0].image, "--out", tmp_path / "out", "--device", device)
    assert run.exit_code == 2 and f"the device {device} is not there" in run.output and not (tmp_path / "out").exists()
