"""Put a trained network into a model pack."""

import hashlib
import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
import torchvision  # noqa: F401 - It registers roi_pool.
from onnxscript import opset18
from pydantic import JsonValue
from safetensors.torch import save_file
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from linepatrol.files import replacing
from linepatrol.runtime import Manifest, Pack, Stage
from linepatrol.runtime.pack import MANIFEST_FILE
from linepatrol.training.recipe import Recipe


def write_stage(
    folder: Path, recipe: Recipe, network: nn.Module, provenance: dict[str, JsonValue], others: list[Pack]
) -> None:
    """Add or replace one stage. Stages that the folder lacks are copied from `others`, so that the pack runs."""
    pack = Pack.open(folder) if (folder / MANIFEST_FILE).exists() else Pack(folder, Manifest())
    stages, network = pack.manifest.stages, network.cpu().eval()
    content = _onnx(recipe, network)
    with replacing(pack.onnx_file(recipe.stage)) as draft:
        draft.write_bytes(content)
    with replacing(pack.weights_file(recipe.stage)) as draft:
        save_file({name: value.contiguous() for name, value in network.state_dict().items()}, draft)
    stages[recipe.stage] = Stage(
        implementation=recipe.design.implementation,
        outputs=list(recipe.design.outputs),
        input_px=recipe.input_px,
        thresholds=recipe.thresholds,
        sha256=hashlib.sha256(content).hexdigest(),
        fixed_size=not recipe.design.size_steps,
        settings=recipe.stage_settings,
        flops_per_px=flops_per_px(network, (64, 256) if recipe.design.size_steps else (recipe.input_px,) * 2),
        provenance=provenance,
    )
    for other in others:
        for name in other.manifest.stages.keys() - stages.keys():
            pack.copy_stage(name, other)
    pack.save_manifest()


def flops_per_px(network: nn.Module, shape_hw: tuple[int, ...]) -> float:
    """A network that takes any size is convolutional throughout, so its cost goes with its input's area."""
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        network(torch.zeros((1, *shape_hw, 3), dtype=torch.uint8))
    return float(counter.get_total_flops() / shape_hw[0] / shape_hw[1])


def _roi_pool(features: Any, rois: Any, scale: float, height: int, width: int) -> Any:
    """The exporter's own translation takes other arguments than torchvision passes."""
    return opset18.MaxRoiPool(features, rois, pooled_shape=(height, width), spatial_scale=scale), opset18.Constant(
        value_int=0
    )


def _onnx(recipe: Recipe, network: nn.Module) -> bytes:
    design = recipe.design
    shape = [1, recipe.input_px, recipe.input_px, 3]
    sizes = {axis: step * torch.export.Dim(f"axis{axis}", min=2) for axis, step in design.size_steps.items()}
    for axis, step in design.size_steps.items():
        shape[axis] = step * (4 + axis)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            design.exported(network).eval(),
            (torch.zeros(shape, dtype=torch.uint8),),
            input_names=["rgb"],
            output_names=["outputs"],
            dynamic_shapes=(sizes,) if sizes else None,
            custom_translation_table={torch.ops.torchvision.roi_pool.default: _roi_pool},
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    # The exporter notes stack traces, with paths of the machine that it ran on.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
    return bytes(model.SerializeToString())
