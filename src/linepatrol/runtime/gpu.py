"""CUDA and TensorRT through ONNX Runtime, which would fall back to the CPU without a word."""

from typing import Any

from platformdirs import user_cache_path

from linepatrol.errors import PackError, install_command

PROVIDERS = {"cuda": ["CUDAExecutionProvider"], "tensorrt": ["TensorrtExecutionProvider", "CUDAExecutionProvider"]}


def remedy() -> str:
    return f"run {install_command('gpu')}, with no other onnxruntime installed; for a Jetson, see docs/jetson.md"


def session_on(device: str, onnxruntime: Any, onnx: bytes, options: Any, sha256: str) -> Any:
    wanted = PROVIDERS[device]
    if wanted[0] not in onnxruntime.get_available_providers():
        raise PackError(f"the device {device} is not there: this onnxruntime was built without it; {remedy()}")
    onnxruntime.preload_dlls()  # CUDA and cuDNN may have been installed with pip.
    # Strips come in many widths, and cuDNN would try all its algorithms on each.
    settings: list[dict[str, str]] = [{"cudnn_conv_algo_search": "HEURISTIC"}]
    if device == "tensorrt":
        settings.insert(0, _engine_cache(onnxruntime.__version__, sha256))
    try:
        session = onnxruntime.InferenceSession(onnx, options, wanted, settings, enable_fallback=False)
    except Exception as error:  # Its own errors have no common base.
        raise PackError(f"the device {device} cannot be used: {error}") from error
    if session.get_providers()[0] != wanted[0]:
        raise PackError(f"the device {device} is not there: check the GPU, its driver and NVIDIA's libraries")
    return session


def _engine_cache(version: str, sha256: str) -> dict[str, str]:
    """A folder for each network: TensorRT tells engines apart by their graphs, and not by their weights."""
    (folder := user_cache_path("linepatrol") / f"tensorrt-{version}" / sha256[:16]).mkdir(parents=True, exist_ok=True)
    return {"trt_engine_cache_enable": "True", "trt_timing_cache_enable": "True", "trt_engine_cache_path": str(folder)}
