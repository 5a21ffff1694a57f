from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from linepatrol.media.recordings.telemetry import Telemetry

H20T = """1
00:00:00,000 --> 00:00:01,000
<font size="28">FrameCnt: 1
2023-04-05 10:00:00,123,456

0
[dzoom_ratio: 10000, delta:0],[latitude : 47.5] [longtitude : -8.25] [gb_yaw: 3.1 gb_pitch: 0]</font>

2
00:00:01,000 --> 00:00:02,000
[latitude : 47.6] [longtitude : -8.26]

3
00:00:02,000 --> 00:00:03,000
[latitude : 47.7] [longtitude : -8.2"""


def place(telemetry, time_s):
    position = telemetry.at(time_s).position
    return position and (position.latitude, position.longitude)


@pytest.mark.parametrize(
    ("name", "time_s", "expected"),
    [
        ("Mini5PRO_clip.SRT", 0, (53.365108, 6.460719)),
        ("air2s.srt", 0.04, (41.424725, 2.234147)),
        ("broken_empty.SRT", 0, None),
        ("broken_incomplete.SRT", 20.5, (-34.7383, -58.4563)),
        ("matrice_300.srt", 0.5, (36.6146, -6.112)),
        ("mavic_air.SRT", 0, None),
        ("mavic_pro.SRT", 0, (-20.2533, 149.0251)),
        ("neo2_clip.SRT", 0, (45.607181, 13.75386)),
        ("neo2_clip_nogps.SRT", 0, None),
        ("p4p_sample.SRT", 1.5, (47.4692, 8.209)),
    ],
)
def test_real_files(shared, name, time_s, expected):
    assert place(Telemetry(shared / "data/dji/srt" / name), time_s) == expected


@pytest.mark.parametrize(("end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_the_position_follows_the_time_and_a_cut_number_is_not_used(tmp_path, end, encoding):
    (file := tmp_path / "a.SRT").write_bytes(H20T.replace("\n", end).encode(encoding))
    telemetry = Telemetry(file)
    assert [place(telemetry, time_s) for time_s in (0.9, 1, 2.5, 9)] == [(47.5, -8.25), *[(47.6, -8.26)] * 2, None]
    assert telemetry.at(61).taken == datetime(2023, 4, 5, 10, 1, 1)


@given(
    st.integers(0, len(H20T)), st.integers(0, 9), st.binary(max_size=9) | st.sampled_from([b"9" * 400, b"nan", b"-"])
)
def test_any_damage_gives_a_place_on_earth_or_none(tmp_path_factory, at, length, other):
    (file := tmp_path_factory.mktemp("srt") / "a.SRT").write_bytes(
        H20T[:at].encode() + other + H20T[at + length :].encode()
    )
    for found in filter(None, (place(Telemetry(file), time_s) for time_s in (0, 1.5))):
        assert abs(found[0]) <= 90 and abs(found[1]) <= 180
