import os
import secrets

import numpy as np
import pytest

from linepatrol.render.clips import flown, window, write_clip

SIZE = (640, 480)
# Ray reads these as it is imported. They keep its nodes on loopback, and its token out of the home folder.
os.environ.update(
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_AUTH_TOKEN=secrets.token_hex(), RAY_USAGE_STATS_ENABLED="0"
)


@pytest.fixture(scope="session")
def views(string_photo):
    """One scene with and without a gap, through a window that drifts by the frame's number."""
    scenes = {gap: string_photo([(0, 5)] * gap, "porcelain", seed=1) for gap in (False, True)}
    return lambda number, gap=True: window(scenes[gap].rgb, np.array([560 + 1.5 * number, 450]), 1, SIZE)


@pytest.fixture(scope="session")
def clip(string_photo, tmp_path_factory):
    """Three seconds of a string with two gaps."""
    scene = string_photo([(0, 3), (0, 9)], "porcelain", seed=1)
    frames = flown(scene.rgb, [(520, 420, 0.9), (680, 470, 1.15)], 3, SIZE)
    return write_clip(tmp_path_factory.mktemp("clip") / "DJI_0001.MP4", frames)
