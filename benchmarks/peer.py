"""Time Ultralytics YOLO11n in OpenVINO. Runs in the peer's own environment.

    peer.py photos|sahi|track|command INPUT WORK_FOLDER

Prints pictures per second, or for `command` the seconds that its command line takes on one photo. The weights are
untrained, so the peer has no boxes to suppress, track or draw.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

mode, (source, work) = sys.argv[1], (Path(argument).resolve() for argument in sys.argv[2:])
work.mkdir(parents=True, exist_ok=True)
os.chdir(work)
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false", YOLO_CONFIG_DIR=str(work))
SET_UP = "import sys; sys.modules['openvino_telemetry'] = None"  # OpenVINO then uses its own stub, which sends nothing.
if os.environ.get("ONEDNN_MAX_CPU_ISA") == "AVX2":  # OpenVINO would still choose bf16, and find no kernels for it.
    SET_UP += """
import openvino
compile_model = openvino.Core.compile_model
openvino.Core.compile_model = lambda *given, config, **named: compile_model(
    *given, config=config | {"INFERENCE_PRECISION_HINT": "f32"}, **named
)"""
exec(SET_UP)

from ultralytics import YOLO  # noqa: E402

WIDE = [736, 1280]  # The pictures' own shape, which saves the peer its padding.


def exported(name, size):
    if not (folder := work / f"{name}-{size[0]}_openvino_model").exists():
        Path(YOLO(f"{name}.yaml").export(format="openvino", imgsz=size)).rename(folder)
    return folder


def rate(results):
    finished = [time.perf_counter() for _ in results]
    warm = finished[len(finished) // 20 :]
    return (len(warm) - 1) / (warm[-1] - warm[0])


if mode == "photos":
    print(rate(YOLO(exported("yolo11n", WIDE), task="detect").predict(source, imgsz=WIDE, stream=True, verbose=False)))
elif mode == "track":
    model = YOLO(exported("yolo11n-seg", WIDE), task="segment")
    frames = model.track(source, imgsz=WIDE, stream=True, verbose=False)
    print(rate(frame for frame, _ in zip(frames, range(100), strict=False)))
elif mode == "sahi":
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction

    model = AutoDetectionModel.from_pretrained("ultralytics", model_path=str(exported("yolo11n", [640, 640])))
    slices = {"slice_height": 640, "slice_width": 640, "verbose": 0}
    print(rate(get_sliced_prediction(str(file), model, **slices) for file in sorted(source.iterdir())[:4]))
else:
    options = [f"model={exported('yolo11n', WIDE)}", f"source={source}", f"imgsz={WIDE}".replace(" ", "")]
    program, started = f"{SET_UP}; from ultralytics.cfg import entrypoint; entrypoint()", time.perf_counter()
    subprocess.run([sys.executable, "-c", program, "detect", "predict", *options], check=True)
    print(time.perf_counter() - started)
