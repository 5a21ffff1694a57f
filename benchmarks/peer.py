"""Time Ultralytics YOLO11n, exported to OpenVINO at 1280 px, on a folder. Runs in the peer's own environment.

    peer.py PHOTOS WORK_FOLDER

Prints photos per second. The weights are untrained, so the peer has no boxes to suppress, draw or write.
"""

import os
import sys
import time
from pathlib import Path

photos, work = (Path(argument).resolve() for argument in sys.argv[1:])
work.mkdir(parents=True, exist_ok=True)
os.chdir(work)
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false", YOLO_CONFIG_DIR=str(work))
sys.modules["openvino_telemetry"] = None  # OpenVINO then uses its own stub, which sends nothing.

from PIL import Image  # noqa: E402
from ultralytics import YOLO  # noqa: E402

# The input has the photos' shape and is not square, which saves the peer its padding.
width, height = Image.open(min(photos.iterdir())).size
size = [-(-round(1280 * side / max(width, height)) // 32) * 32 for side in (height, width)]
exported = work / "yolo11n_openvino_model"
if not exported.exists():
    YOLO("yolo11n.yaml").export(format="openvino", imgsz=size)

finished = [
    time.perf_counter() for _ in YOLO(exported, task="detect").predict(photos, imgsz=size, stream=True, verbose=False)
]
warm = finished[len(finished) // 20 :]
print((len(warm) - 1) / (warm[-1] - warm[0]))
