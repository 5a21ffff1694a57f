"""Put a trained network into a model pack."""

import hashlib
import logging
import shutil
import warnings
from pathlib import Path

import onnx
import torch
from pydantic import JsonValue
from safetensors.torch import save_file
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from linepatrol.files import replacing
from linepatrol.runtime import Manifest, Pack, Stage
from linepatrol.runtime.pack import MANIFEST_FILE
from linepatrol.training.networks import WithSigmoid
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
        flops_per_px=flops_per_px(network),
        provenance=provenance,
    )
    for other in others:
        for name in other.manifest.stages.keys() - stages.keys():
            stages[name] = other.manifest.stages[name]
            for file in (other.onnx_file(name), other.weights_file(name)):
                shutil.copyfile(file, folder / file.name)
    pack.save_manifest()


def flops_per_px(network: nn.Module) -> float:
    """Every network is convolutional throughout, so its cost goes with its input's area."""
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        network(torch.zeros((1, 64, 256, 3), dtype=torch.uint8))
    return float(counter.get_total_flops() / 64 / 256)


def _onnx(recipe: Recipe, network: nn.Module) -> bytes:
    design = recipe.design
    shape = [1, recipe.input_px, recipe.input_px, 3]
    sizes = {axis: step * torch.export.Dim(f"axis{axis}", min=2) for axis, step in design.size_steps.items()}
    for axis, step in design.size_steps.items():
        shape[axis] = step * (4 + axis)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            WithSigmoid(network, len(design.probabilities)).eval(),
            (torch.zeros(shape, dtype=torch.uint8),),
            input_names=["rgb"],
            output_names=["outputs"],
            dynamic_shapes=(sizes,),
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    # The exporter notes stack traces, with paths of the machine that it ran on.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
    return bytes(model.SerializeToString())
