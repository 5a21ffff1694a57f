import json
import shutil
import sys

import av
import cv2
import numpy as np
import pytest

from linepatrol import Inspector, Survey, inspect_into, write_reports
from linepatrol.media.recordings import Recording, sampled
from linepatrol.originals import Originals
from linepatrol.render.clips import flown, write_clip
from linepatrol.runs import inspect_files, list_inputs
from linepatrol.survey.decisions import Changes, Decision


def lines_of(out):
    return list(map(json.loads, (out / "results.jsonl").read_bytes().splitlines()))


def test_a_video_gives_each_defect_once_with_its_position_and_its_best_frame(cli, clip, flight, tmp_path):
    (card := tmp_path / "card").mkdir()
    shutil.copy(clip, card)
    shutil.copy(flight[0].image, card)
    cues = (f"{n + 1}\n00:00:0{n},000 --> 00:00:0{n + 1},000\nGPS(8.2,47.0000{n + 1},18)\n\n" for n in range(3))
    (card / "DJI_0001.SRT").write_text("".join(cues))
    run = cli("inspect", card, "--out", out := tmp_path / "out", "--annotate-video")
    assert run.exit_code == 0 and "3 in the survey: 2 inspected, 1 skipped" in run.output
    frames = [line for line in lines_of(out) if line["time_s"] is not None]
    assert [int(4 * line["time_s"] + 0.01) for line in frames] == list(range(12))
    assert all(
        line["position"]["latitude"] == pytest.approx(47.00001 + int(line["time_s"]) / 1e5, abs=1e-7) for line in frames
    )
    assert sum(len(line["findings"]) for line in frames) >= 20
    assessment = write_reports(out)
    defects = [one for one in assessment.defects if one.best.photo.time_s is not None]
    assert sorted(one.best.finding.disc for one in defects) == [4, 10] and len(assessment.defects) > 2
    (site,) = (site for site in assessment.sites if site.coverage.frames)
    assert (site.coverage.strings, site.coverage.strings_assessed) == (1, 1)
    assert Originals(Survey(out)).find(defects[0].best.photo_id).frame().size_wh == (640, 480)
    assert "DJI_0001.MP4 at 0:0" in (out / "work-orders-unreviewed.csv").read_text("utf-8-sig")
    with av.open(next(out.glob("*/*-annotated.mp4"))) as film:
        assert [frame.time for frame in film.decode()] == pytest.approx([line["time_s"] for line in frames], abs=0.07)
    assert "2 of them done already" in cli("inspect", card, "--out", out).output and lines_of(out)[:12] == frames


def test_every_frame_gives_the_same_defects(inspector, clip, tmp_path):
    assert len(inspect_into(tmp_path, clip, inspector=inspector, fps=30).defects) == 2


@pytest.mark.parametrize("verdict", ["confirmed", "rejected"])
def test_a_review_outlives_a_run_at_another_rate(inspector, clip, tmp_path, verdict):
    first = inspect_into(tmp_path, clip, inspector=inspector).defects[0]
    marks = [one.mark for one in first.sightings]
    Survey(tmp_path).decide(Decision(by="QA", action="set", marks=marks, changes=Changes(verdict=verdict)))
    again = inspect_into(tmp_path, clip, inspector=inspector, fps=1)
    assert [one.id for one in again.defects if one.verdict == verdict] == [first.id] and len(again.defects) == 2
    assert "No position is known for DJI_0001.MP4" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("first", [17, 20, 23])
def test_half_a_second_is_enough(inspector, views, tmp_path, first):
    file = write_clip(tmp_path / "a.mp4", (views(number, first <= number < first + 15) for number in range(50)))
    assert len(inspect_into(tmp_path / "out", file, inspector=inspector).defects) == 1


@pytest.mark.parametrize("fps", [4, 30])
def test_a_flicker_in_the_one_sharp_frame_is_not_reported(inspector, views, tmp_path, fps):
    frames = (
        views(10) if number == 10 else cv2.GaussianBlur(views(number, False), (0, 0), 0.9) for number in range(20)
    )
    assessment = inspect_into(tmp_path / "out", write_clip(tmp_path / "a.mp4", frames), inspector=inspector, fps=fps)
    assert 0.333 in [line.time_s for line in assessment.flight.files] and inspector.inspect(views(10)).findings
    assert not assessment.defects and not any(line.findings for line in assessment.flight.files)


@pytest.mark.parametrize(("frames", "defects"), [(3, 0), (5, 1)])
def test_frames_within_a_flicker_count_as_one(inspector, views, tmp_path, frames, defects):
    file = write_clip(tmp_path / "a.mp4", (views(number, 8 <= number < 8 + frames) for number in range(20)))
    assert len(inspect_into(tmp_path / "out", file, inspector=inspector, fps=30).defects) == defects


def test_frames_that_are_equally_sharp_are_taken_evenly(clip):
    times = [sample.moment.time_s for sample in sampled(Recording(clip).moments(), 4)]
    assert len(times) == 12 and np.diff(times).max() < 0.35


def test_gaps_at_one_place_on_either_side_of_a_cut_are_two(inspector, string_photo, tmp_path):
    scenes = [string_photo([(0, 5)], "porcelain", seed=seed, size=(640, 480)).rgb for seed in (1, 3)]
    file = write_clip(tmp_path / "a.mp4", [scenes[0]] * 20 + [scenes[1]] * 20)
    assert len(inspect_into(tmp_path / "out", file, inspector=inspector).defects) == 2


def test_a_far_string_is_assessed_when_the_drone_comes_closer(inspector, string_photo, tmp_path):
    scene = string_photo(material="porcelain", seed=1, size=(3000, 2300))
    frames = flown(scene.rgb, [(1500, 1150, zoom) for zoom in (0.18, 0.18, 0.4, 0.8)], 3, (640, 480))
    assessment = inspect_into(tmp_path / "out", write_clip(tmp_path / "a.mp4", frames), inspector=inspector)
    seen = [string for line in assessment.flight.files for string in line.strings]
    assert (seen[0].assessable, seen[-1].assessable, seen[0].track) == (False, True, seen[-1].track)
    assert not assessment.refly and assessment.sites[0].coverage.strings == 1


def test_h265_that_is_turned_and_has_a_variable_rate(inspector, views, tmp_path):
    times = [0, 0.03, 0.06, 1, 1.04, 1.08, 2.5, 2.53]
    frames = (np.rot90(views(number)) for number in range(8))
    file = write_clip(tmp_path / "a.mov", frames, times, "libx265", rotation_deg=-90)
    assessment = inspect_into(tmp_path / "out", file, inspector=inspector)
    lines = assessment.flight.files
    assert [line.time_s for line in lines] == pytest.approx([0.03, 1.04, 2.5], abs=0.05)
    assert lines[0].findings[0].box == pytest.approx(inspector.inspect(views(1)).findings[0].box, abs=6)
    assert (lines[0].width, len(assessment.defects)) == (640, 1)


def test_a_video_cut_short_gives_the_frames_that_it_has_and_says_so(cli, clip, tmp_path):
    (file := tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[: clip.stat().st_size * 6 // 10])
    run = cli("inspect", file, "--out", tmp_path / "out")
    *frames, last = lines_of(tmp_path / "out")
    assert run.exit_code == 1 and "1 in the survey: 0 inspected, 0 skipped, 1 failed" in run.output
    assert 4 <= len(frames) < 12 and "Defects:    2 open" in run.output
    assert last["status"] == "failed" and "cut short at 0:01" in last["reason"] and "of 0:03.0" in last["reason"]
    shutil.copy(clip, file)
    run = cli("inspect", file, "--out", tmp_path / "out")
    assert "1 in the survey: 1 inspected" in run.output and "Defects:    2 open" in run.output


def test_frames_that_h265_drops_without_a_word_are_counted(views, tmp_path):
    whole = write_clip(tmp_path / "a.mp4", (views(number)[:128, :128] for number in range(60)), codec="libx265")
    with av.open(whole) as source, av.open(tmp_path / "b.mkv", "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for number, packet in enumerate(packet for packet in source.demux() if packet.size):
            packet.stream = stream
            if number != 1:
                copy.mux(packet)
    for file, fault in ((whole, "None"), (tmp_path / "b.mkv", "frames are damaged")):
        list((recording := Recording(file)).moments())
        assert fault in str(recording.fault)


def test_a_copy_without_its_subtitles_and_a_run_that_cannot_decode_take_nothing_away(
    inspector, clip, tmp_path, monkeypatch
):
    for name in "ab":
        (tmp_path / name).mkdir()
        shutil.copy(clip, tmp_path / name)
    (tmp_path / "a/DJI_0001.SRT").write_text("1\n00:00:00,000 --> 00:00:03,000\nGPS(8.2,47.1,18)\n")
    lines = inspect_into(tmp_path / "out", tmp_path, inspector=inspector).flight.files
    *frames, copy = (line for line in lines if line.path.endswith("MP4"))
    assert all(line.position for line in frames) and copy.copy_of == "a/DJI_0001.MP4"
    monkeypatch.setitem(sys.modules, "linepatrol.media.recordings.video", None)
    assert len(inspect_into(tmp_path / "out", tmp_path, inspector=inspector, fps=2).defects) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\0\0\0\x18ftypmp42" + bytes(99), "before its index"),
        (b"ffconcat version 1.0\nfile b.mp4\n", "not a video"),
    ],
)
def test_what_is_no_video_fails_with_the_cause(inspector, clip, tmp_path, content, cause):
    shutil.copy(clip, tmp_path / "b.mp4")
    (file := tmp_path / "a.mp4").write_bytes(content)
    (line,) = inspect_into(tmp_path / "out", file, inspector=inspector).flight.files
    assert line.status == "failed" and cause in line.reason


def test_a_stopped_video_says_so_and_is_done_again(clip, tmp_path):
    def stop(done):
        if done > 0.5:
            raise KeyboardInterrupt

    survey, inspector = Survey(tmp_path), Inspector(threads=2)
    with pytest.raises(KeyboardInterrupt):
        inspect_files(list_inputs([clip], survey), inspector, survey, on_progress=stop)
    stopped = write_reports(tmp_path)
    assert (stopped.flight.not_reached, len(stopped.defects)) == (1, 2)
    whole = inspect_into(tmp_path, clip, inspector=inspector)
    assert (whole.flight.not_reached, len(whole.flight.files), len(whole.defects)) == (0, 12, 2)
