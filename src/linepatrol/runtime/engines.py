"""OpenVINO and ONNX Runtime behind one interface. Both are imported here and nowhere else, with telemetry off."""

import importlib
import importlib.util
import os
import platform
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from linepatrol.errors import PackError
from linepatrol.geometry import Array
from linepatrol.runtime import gpu
from linepatrol.runtime.compiled import compiled_model
from linepatrol.runtime.pack import Pack, Stage

Run = Callable[[Array], Array]
_WARM_UP_PX = 64  # The smallest square that every stage of a free size takes.


class Model:
    """One stage's network. Any number of threads may call it at once."""

    def __init__(self, run: Run, outputs: list[str], is_int8: bool = False) -> None:
        self._run, self._outputs, self.is_int8 = run, outputs, is_int8
        self.pixels_seen = 0

    def __call__(self, rgb: Array) -> dict[str, Array]:
        """Output maps by name, for uint8 pixels of shape (height, width, 3)."""
        self.pixels_seen += rgb.shape[0] * rgb.shape[1]
        return dict(zip(self._outputs, self._run(rgb[None])[0], strict=True))


def load_model(
    pack: Pack, stage: str, engine: str | None = None, callers: int = 1, device: str = "cpu", exact: bool = False
) -> Model:
    """With several `callers`, each call keeps to one core; with one, it uses them all. `exact` rules out 8 bits."""
    if device not in ("cpu", *gpu.PROVIDERS):
        raise PackError(f"unknown device {device!r}; choose from cpu, {', '.join(gpu.PROVIDERS)}")
    engine = engine or (_best_engine() if device == "cpu" else "onnxruntime")
    if engine not in ENGINES:
        raise PackError(f"unknown engine {engine!r}; choose from {', '.join(ENGINES)}")
    if device != "cpu" and engine != "onnxruntime":
        raise PackError(f"the device {device} needs the engine onnxruntime")
    if importlib.util.find_spec(engine) is None:
        if device != "cpu":
            raise PackError(f"the device {device} needs ONNX Runtime, which is not installed; {gpu.remedy()}")
        raise PackError(f"the engine {engine} is not installed; run 'pip install {engine}'")
    own = pack.manifest.stages[stage]
    side_px = own.input_px if own.fixed_size else _WARM_UP_PX
    try:
        int8 = bool(own.int8_sha256) and not exact and device == "cpu"
        model = Model(ENGINES[engine](pack.read_onnx(stage, int8), own, callers, device), own.outputs, int8)
        # OpenVINO's bindings set up statics on their first call, and deadlock if two threads make that call at once.
        model(np.zeros((side_px, side_px, 3), dtype=np.uint8))
    except PackError:
        raise
    except Exception as error:  # The engines' errors have no common base.
        cause = str(error).strip().splitlines()[-1]
        raise PackError(f"{pack.onnx_file(stage)}: cannot be run as the pack describes it ({cause})") from error
    return model


def _best_engine() -> str:
    on_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return "openvino" if on_x86 and importlib.util.find_spec("openvino") else "onnxruntime"


@cache
def _openvino_core() -> Any:
    # Importing openvino imports its model converter, which reports the import. The converter is optional to the
    # package and not needed to run ONNX files, so it is made unimportable meanwhile.
    converter = "openvino.tools.ovc"
    if converter in sys.modules:
        return importlib.import_module("openvino").Core()
    sys.modules[converter] = None  # type: ignore[assignment]
    try:
        return importlib.import_module("openvino").Core()
    finally:
        del sys.modules[converter]


def _openvino(onnx: bytes, stage: Stage, callers: int, device: str) -> Run:
    settings: dict[str, object] = {"NUM_STREAMS": callers, "INFERENCE_NUM_THREADS": callers} if callers > 1 else {}
    # OpenVINO would take bf16 where the CPU has it. That loses defects, and results would differ between machines.
    settings |= {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
    compiled = compiled_model(_openvino_core(), onnx, settings)
    local = threading.local()

    def run(batch: Array) -> Array:
        if not hasattr(local, "request"):
            local.request = compiled.create_infer_request()
        output: Array = local.request.infer([batch], share_inputs=True)[0]
        return output

    return run


def _onnxruntime(onnx: bytes, stage: Stage, callers: int, device: str) -> Run:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read as the library loads.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1 if callers > 1 else 0
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if device == "cpu":
        session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])
    else:
        session = gpu.session_on(device, onnxruntime, onnx, options, stage.sha256)
    name = session.get_inputs()[0].name
    return lambda batch: session.run(None, {name: batch})[0]


ENGINES: dict[str, Callable[[bytes, Stage, int, str], Run]] = {"openvino": _openvino, "onnxruntime": _onnxruntime}
