"""Keep networks as OpenVINO has compiled them. Compiling takes longer than inspecting a photo."""

import hashlib
import io
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from linepatrol.files import replacing

folder: Path | None = None
"""The commands set it. A library must not write where it was not asked to."""
_LARGEST_BYTES = 20e6
_OF_THE_CPU = ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES", "INFERENCE_PRECISION_HINT")


def compiled_model(core: Any, onnx: bytes, settings: dict[str, object]) -> Any:
    """A kept one starts with its own checksum: OpenVINO's own cache would run damaged weights."""
    if folder is None or len(onnx) > _LARGEST_BYTES:
        return core.compile_model(core.read_model(onnx), "CPU", settings)
    made_for = version("openvino"), settings, [str(core.get_property("CPU", name)) for name in _OF_THE_CPU]
    file = folder / hashlib.sha256(onnx + repr(made_for).encode()).hexdigest()[:32]
    with suppress(OSError, RuntimeError):
        if hashlib.sha256((kept := file.read_bytes())[32:]).digest() == kept[:32]:
            return core.import_model(io.BytesIO(kept[32:]), "CPU", settings)
    compiled = core.compile_model(core.read_model(onnx), "CPU", settings)
    compiled.export_model(content := io.BytesIO())
    with suppress(OSError), replacing(file) as draft:
        draft.write_bytes(hashlib.sha256(content.getvalue()).digest() + content.getvalue())
    return compiled
