import hashlib
import os
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import urllib.request
from contextlib import closing

import pytest
from PIL import Image

from linepatrol import Survey, write_reports
from linepatrol.runs import inspect_files, list_inputs
from linepatrol.runtime import SHIPPED_PACK, Pack

COMMAND = [sys.executable, "-m", "linepatrol"]


def command(*arguments, before=(), **options):
    run = subprocess.run([*before, *COMMAND, *map(str, arguments)], capture_output=True, errors="replace", **options)
    assert "Traceback" not in run.stderr
    return run


def statuses(out):
    return [line.status for line in Survey(out).results()]


@pytest.mark.parametrize("room", [20_000, 150_000])
def test_a_full_disk_loses_nothing_that_was_stored(cli, flight, out, tmp_path, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    before = list(Survey(out).results())
    (new := tmp_path / "new.jpg").write_bytes(flight[0].image.read_bytes() + b"more")
    run = command("inspect", new, "--out", out, preexec_fn=limit)
    assert run.returncode == 2 and str(out) in run.stderr
    assert list(Survey(out).results())[:8] == before and not list(out.rglob(".*"))
    assert cli("inspect", new, "--out", out).exit_code == 0 and statuses(out) == ["inspected"] * 9


def test_a_card_that_is_pulled_fails_the_rest_and_goes_on_when_it_is_back(cli, inspector, tmp_path):
    (card := tmp_path / "card").mkdir()
    for number in range(12):
        Image.new("RGB", (64, 48), (number,) * 3).save(card / f"{number:02}.png")
    survey = Survey(tmp_path / "out")
    inputs = list_inputs([card], survey)
    counts = inspect_files(
        inputs, inspector, survey, on_progress=lambda done: done == 1 and card.rename(tmp_path / "x")
    )
    assert counts["failed"] >= 7 and "could not be read" in cli("report", survey.folder).output
    (tmp_path / "x").rename(card)
    assert cli("inspect", card, "--out", survey.folder).exit_code == 0 and statuses(survey.folder) == ["inspected"] * 12


def test_two_runs_on_one_folder_give_one_survey(flight, inspected, tmp_path):
    arguments = [*COMMAND, "inspect", flight[0].image.parent, "--out", tmp_path, "--threads", "1"]
    runs = [subprocess.Popen(arguments, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0] and statuses(tmp_path) == ["inspected"] * 8
    assert len(write_reports(tmp_path).defects) == len(write_reports(inspected).defects)


def test_what_a_killed_run_left_is_cleared_away_and_a_user_s_file_is_not(out):
    for name in (".999999999-1-report.html", ".999999999-1-notes.txt", f".{os.getppid()}-1-report.html"):
        (out / name).touch()
    write_reports(out)
    assert {file.name for file in out.glob(".*")} == {".999999999-1-notes.txt", f".{os.getppid()}-1-report.html"}


def test_a_damaged_result_in_the_store_is_refused(cli, out):
    with closing(sqlite3.connect(out / "survey.sqlite")) as store, store:
        store.execute("UPDATE results SET result = substr(result, 1, 99)")
    before, run = (out / "results.jsonl").read_bytes(), cli("report", out)
    assert run.exit_code == 2 and "is damaged" in run.output and (out / "results.jsonl").read_bytes() == before


def test_a_pack_whose_network_is_none_is_refused(cli, flight, tmp_path):
    pack = Pack.open(shutil.copytree(SHIPPED_PACK, tmp_path / "pack"))
    pack.onnx_file("segmenter").write_bytes(b"text")
    pack.manifest.stages["segmenter"].sha256 = hashlib.sha256(b"text").hexdigest()
    pack.save_manifest()
    run = cli("inspect", flight[0].image, "--out", tmp_path / "out", "--models", pack.folder)
    assert run.exit_code == 2 and "segmenter.onnx: cannot be run" in run.output


def test_names_that_a_windows_code_page_lacks(tmp_path):
    (tmp_path / "塔 1.JPG").touch()
    run = command("inspect", tmp_path, "--out", tmp_path / "输出", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert run.returncode == 1 and "the file is empty" in run.stdout and "Report:" in run.stdout


@pytest.mark.parametrize(("module", "name", "extra"), [("av", "a.mp4", "video"), ("rosbags", "a.bag", "ros")])
def test_a_missing_extra_names_its_install(tmp_path, module, name, extra):
    (tmp_path / name).write_text("x")
    program = f"import sys; sys.modules['{module}'] = None; import linepatrol.__main__"
    arguments = [sys.executable, "-c", program, "inspect", tmp_path / name, "--out", tmp_path / "out"]
    said = subprocess.run(arguments, capture_output=True, text=True).stdout
    assert re.search(f'{extra} extra; run pip install .*"{module}>=', said)


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not on PATH")
def test_no_command_reaches_past_loopback(flight, tmp_path):
    # A bare environment: the engines' telemetry would switch itself off on seeing CI.
    bare, out = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}, tmp_path / "out"
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=connect,bind,sendto,sendmsg,sendmmsg",
        "-A",
        "-o",
        tmp_path / "log",
    ]
    for engine in ("openvino", "onnxruntime"):
        assert not command(
            "inspect", flight[0].image, "--out", out, "--engine", engine, before=trace, env=bare
        ).returncode
    assert not command("report", out, before=trace, env=bare).returncode
    arguments = [*trace, *COMMAND, "review", out, "--port", "0", "--no-browser"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, env=bare, start_new_session=True) as server:
        try:
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert direct.open(server.stdout.readline().split()[-1]).status == 200
        finally:
            os.killpg(server.pid, signal.SIGINT)
    addresses = re.findall(r'inet_addr\("([^"]+)"|inet_pton\(AF_INET6, "([^"]+)"', (tmp_path / "log").read_text())
    assert "127.0.0.1" in (found := {"".join(pair) for pair in addresses}) and found <= {"127.0.0.1", "::1"}
