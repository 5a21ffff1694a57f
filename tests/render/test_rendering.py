import cv2
import numpy as np
import pytest
from PIL import Image

from linepatrol.datasets import BoxLabel, LabelledPhoto, load_dataset
from linepatrol.render.backgrounds import Backgrounds


@pytest.mark.parametrize("view", ["tiles", "close"])
def test_a_seed_fixes_the_pictures_and_the_masks_fit_the_labels(cli, tmp_path, view):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert cli("dataset", "render", view, "--out", tmp_path / name, "--count", 12, "--seed", seed).exit_code == 0
    a, b, c = ([photo.image.read_bytes() for photo in load_dataset(tmp_path / name)] for name in "abc")
    assert a == b and not set(a) & set(c)
    strings = [
        (photo.read_mask() == number, string)
        for photo in load_dataset(tmp_path / "a")
        for number, string in enumerate(photo.strings, 1)
    ]
    assert len(strings) > 6
    for mask, string in strings:
        across = string.band.locate(np.argwhere(mask)[:, ::-1] + 0.5)[1]
        assert np.abs(across).max() < 1.1 * max(string.radii_px) + 2


@pytest.mark.parametrize("kind", ["burn", "corrosion", "abrasion", "scratch"])
def test_a_damage_mask_covers_what_was_changed(conductor_photo, kind):
    def painted(dress):
        canvases = []
        scene = conductor_photo(
            lambda conductor, rng, at: (dress(conductor, rng, at), canvases.append(conductor.canvas)), width=60, seed=2
        )
        return scene, canvases[0].rgb.astype(int)

    (scene, damaged), (_, sound) = (
        painted(lambda conductor, rng, at: conductor.damage_surface(rng, at, kind)),
        painted(lambda *_: None),
    )
    change, mask = np.abs(damaged - sound).mean(axis=2), scene.mask == 1
    assert change[mask].sum() > 0.85 * change.sum()
    assert [label.box for label in scene.boxes] == [Image.fromarray(mask).getbbox()]


def test_wires_are_painted_out_of_backgrounds(tmp_path):
    pixels = np.full((600, 800, 3), 90, np.uint8)
    Image.fromarray(cv2.line(pixels, (0, 100), (800, 500), (255, 0, 255), 5, cv2.LINE_AA)).save(
        file := tmp_path / "a.png"
    )
    picks = [
        Backgrounds([LabelledPhoto(image=file)]).pick(np.random.default_rng(seed), (400, 300)) for seed in range(8)
    ]
    assert not any((pick[..., 0] > 2.0 * pick[..., 1] + 20).any() for pick in picks)


def test_a_missing_disc_loses_its_shell_and_keeps_its_cap(string_photo):
    scene = string_photo([(0, 6)], "porcelain", angle_deg=0, tilt_deg=0, radius=30)
    sound, missing = (
        scene.mask[:, int(disc.x) - 8 : int(disc.x) + 8].sum(axis=0, dtype=int)
        for disc in scene.strings[0].rows[0][5:7]
    )
    assert sound.max() == pytest.approx(60, abs=3)
    assert missing.min() > 0 and 12 < missing.max() < 36


def test_discs_behind_a_bar_are_labelled_hidden(string_photo):
    row = string_photo(bar_px=50, angle_deg=0).strings[0].rows[0]
    assert {disc.hidden_share for disc in row if abs(disc.x - 600) < 20} == {1}
    assert max(disc.hidden_share for disc in row if abs(disc.x - 600) > 40) < 0.1


def test_backgrounds_avoid_labelled_strings(tmp_path):
    pixels = np.zeros((600, 800, 3), np.uint8)
    pixels[200:400, 300:500] = (255, 0, 255)
    Image.fromarray(pixels).save(file := tmp_path / "a.png")
    backgrounds = Backgrounds([LabelledPhoto(image=file, boxes=[BoxLabel(kind="string", box=(300, 200, 500, 400))])])
    picks = [backgrounds.pick(np.random.default_rng(seed), (200, 150)) for seed in range(40)]
    assert sum(not pick.any() for pick in picks) > 20
    assert not any(((pick[..., 0] > 100) & (pick[..., 1] == 0)).any() for pick in picks)


def test_a_folder_in_use_is_not_overwritten(cli, tmp_path):
    (tmp_path / "mine.txt").touch()
    run = cli("dataset", "render", "tiles", "--out", tmp_path)
    assert run.exit_code == 2 and "not empty" in run.output
