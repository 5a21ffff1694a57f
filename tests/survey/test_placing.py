import numpy as np
import pytest

from linepatrol import assess
from linepatrol.render.simulation import Errors, SimulatedFlight
from linepatrol.results import ConductorResult, Finding, Laser, PhotoResult, Pose, Row, StringResult
from linepatrol.survey.earth import Camera, distance_m, moved


def towers_of(found, flight):
    return [
        (defect.place, flight.truth[one.photo_id, one.finding.box].tower)
        for defect in found.defects
        for one in defect.sightings
    ]


def photo(at, name="a", heading=0, focal=3000, radius=None, reason=None, **more):
    """A disc of 27 px is 15 m away."""
    string = StringResult(
        box=(1900, 1300, 2100, 1700),
        confidence=1,
        assessable=not reason,
        reason=reason,
        rows=[Row(discs=14, assessable=not reason)],
        axis=[(2000, 1300), (2000, 1700)],
        radii_px=[radius or 1] * 2,
    )
    pose = Pose(heading_deg=heading, pitch_deg=0, focal_px=focal, height_m=20)
    fields = {
        "strings": [string] * bool(radius),
        "pose": pose,
        "checked": ["missing_disc"],
        "taken": "2026-05-01T10:00",
    }
    return PhotoResult(path=name, photo_id=name.replace("/", ""), width=4000, height=3000, position=at, **fields | more)


@pytest.fixture
def line(simulated):
    return simulated(range(4), shots=0)[0]


@pytest.fixture
def placed(line, tmp_path):
    return lambda *photos: assess(SimulatedFlight(list(photos)).store(tmp_path, line))


def test_strings_go_to_their_own_tower_though_the_line_behind_shows(simulated, tmp_path):
    line, flight = simulated(errors=Errors(), zoomed=0.4, shots=12)
    pairs = towers_of(assess(flight.store(tmp_path, line)), flight)
    assert {place.line for place, _ in pairs} == {"A", "B"}
    assert np.mean([place == line.towers[true] for place, true in pairs]) >= 0.98


def test_without_a_list_each_tower_gets_one_provisional_name(simulated, tmp_path):
    line, flight = simulated(errors=Errors())
    found = assess(flight.store(tmp_path, None))
    flown = {(place, true) for place, true in towers_of(found, flight) if true < 3}
    assert len(flown) == 3 and all(distance_m(place.position, line.towers[true].position) < 10 for place, true in flown)
    assert all(place.name.startswith("Provisional") for place, _ in flown)


def test_a_line_that_is_not_on_the_list_keeps_its_defects(simulated, tmp_path):
    line, flight = simulated()
    (survey := flight.store(tmp_path, line)).set_towers(line.towers[:3])
    assert {(place.source == "list", true < 3) for place, true in towers_of(assess(survey), flight)} == {
        (True, True),
        (False, False),
    }


@pytest.mark.parametrize(
    ("view", "laser_m", "expected"),
    [
        ({"heading": 90, "radius": 16}, None, ("B", "ray")),
        ({"heading": 270, "radius": 40}, None, ("A", "ray")),
        ({"heading": 90, "radius": 16}, 24, ("B", "ray and laser")),
        ({"heading": 270, "radius": 40}, 90, ("A", "ray")),
        ({"pose": None, "radius": 16}, 25, ("B", "laser spot")),
        ({"pose": None, "radius": 16}, None, ("A", "nearest tower")),
    ],
)
def test_how_a_string_was_placed_is_recorded(line, placed, view, laser_m, expected):
    at = moved(line.towers[0].position, 10, 0)
    laser = laser_m and Laser(**moved(at, laser_m, 0).model_dump(), distance_m=laser_m)
    (spot,) = placed(photo(at, laser=laser, **view)).flight.photos["a"].strings
    assert (spot.place.line, spot.how) == expected


def test_photos_with_no_position_group_by_folder(placed):
    found = placed(*(photo(None, name, radius=27) for name in ("t14/a", "t14/b", "t15/a")))
    assert [(site.place.title, site.coverage.photos) for site in found.sites] == [("Folder t14", 2), ("Folder t15", 1)]


@pytest.mark.parametrize(("north_m", "name", "position_of"), [(120, "Span 2 to 3", "drone"), (5, "2", "tower")])
def test_conductor_damage_away_from_a_tower_is_on_a_span(line, placed, north_m, name, position_of):
    wire = ConductorResult(axis=[(0, 1500), (4000, 1500)], width_px=30, confidence=1, assessable=True, assessed_share=1)
    finding = Finding(kind="broken_strand", box=(1950, 1450, 2050, 1550), confidence=0.9, conductor=0)
    (defect,) = placed(
        photo(moved(line.towers[1].position, -10, north_m), "a", 90, 12000, conductors=[wire], findings=[finding])
    ).defects
    assert (defect.place.line, defect.place.name, defect.position[1]) == ("A", name, position_of)


def test_what_must_be_flown_again_and_what_need_not(line, placed):
    thin = ConductorResult(
        axis=[(0, 0), (9, 9)], width_px=3, confidence=1, assessable=False, reason="too thin", assessed_share=0
    )
    south = [moved(tower.position, 0, -15) for tower in line.towers]
    behind = photo(None, radius=1.5, reason="too small").strings
    found = placed(
        photo(south[0], "a", conductors=[thin], strings=photo(None, radius=27).strings + behind),
        photo(moved(south[1], 0, -60), "wide", focal=2000, radius=3.6, reason="too small", taken="2026-05-01T10:05"),
        photo(moved(south[1], 0, -60), "zoom", focal=20000, radius=36, taken="2026-05-01T10:05"),
        photo(south[3], "d", radius=27, reason="blurred"),
        photo(moved(south[0], 0, 130), "e", conductors=[thin]),
    )
    assert {site.place.title: site.coverage.refly for site in found.refly} == {
        "Tower 3, A": ["no photo of it"],
        "Tower 4, A": ["1 × string: blurred"],
        "Span 1 to 2, A": ["no conductor could be assessed: too thin"],
    }


def test_a_camera_that_looks_down_has_the_same_rays_however_its_turn_is_written(line):
    def ray(heading, roll):
        pose = Pose(heading_deg=heading, pitch_deg=-90, roll_deg=roll, focal_px=2000, height_m=0)
        return Camera.of(photo(line.towers[0].position, pose=pose)).rays(np.array([2000, 500]))

    assert ray(90, 0) == pytest.approx((0.5, 0, -1)) and ray(270, 180) == pytest.approx(ray(90, 0))
