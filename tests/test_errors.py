import importlib.metadata

import pytest

from linepatrol.errors import install_command

REQUIREMENTS = [
    "numpy>=2.0",
    "ray[data]>=2.50; extra == 'ray'",
    "cyclonedds>=11.0; (python_version < '3.14') and extra == 'ros'",
    "rosbags>=0.11; extra == 'ros'",
]


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("video", 'pip install ".[video]"'),
        ("ray", 'pip install "ray[data]>=2.50"'),
        ("ros", """pip install "cyclonedds>=11.0; (python_version < '3.14')" "rosbags>=0.11\""""),
    ],
)
def test_an_extra_is_installed_by_the_names_of_its_packages(monkeypatch, extra, command):
    monkeypatch.setattr(importlib.metadata, "requires", lambda name: REQUIREMENTS)
    assert install_command(extra) == command
