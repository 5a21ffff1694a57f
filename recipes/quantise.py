"""Add an 8-bit copy of a stage to a pack, for CPUs: quantise.py PACK STAGE DATA...

The ranges come from samples like those that the stage was trained on. Keep the copy only if `make accuracy` holds.
"""

import hashlib
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxscript.optimizer
from onnxruntime import quantization

from linepatrol.datasets import VALIDATION_SHARE, load_dataset, split_by_group
from linepatrol.runtime import Pack
from linepatrol.training.networks import MEAN, SPREAD
from linepatrol.training.recipe_files import load_recipe

SAMPLES = 64


class Samples(quantization.CalibrationDataReader):
    def __init__(self, stage: str, folders: list[Path]) -> None:
        recipe, rng = load_recipe(stage), np.random.default_rng(0)
        photos = [photo for folder in folders for photo in split_by_group(load_dataset(folder), VALIDATION_SHARE)[0]]
        sampler = recipe.design.sampler(photos, recipe.shares)
        self._batches = ({"rgb": np.ascontiguousarray(sampler(rng).rgb[None])} for _ in range(SAMPLES))

    def get_next(self) -> dict | None:
        return next(self._batches, None)


def main(folder: str, stage: str, *data: str) -> None:
    pack = Pack.open(Path(folder))
    graph, file = onnx.load(pack.onnx_file(stage)).graph, pack.onnx_file(stage, int8=True)
    convolutions = [node for node in graph.node if node.op_type == "Conv"]
    quantization.quantize_static(
        pack.onnx_file(stage),
        file,
        Samples(stage, list(map(Path, data))),
        op_types_to_quantize=["Conv", "Relu"],
        nodes_to_exclude=[node.name for node in convolutions if "head" in node.input[1] and is_last(node, graph)],
        per_channel=True,
        reduce_range=True,  # AVX2 sums pairs of products in 16 bits, which weights of 8 would overflow.
        activation_type=quantization.QuantType.QUInt8,
        calibrate_method=quantization.CalibrationMethod.Percentile,
        extra_options={"CalibPercentile": 99.999},
    )
    # Rounded pixels are quicker, but the finder then leads to a few more missed end gaps.
    model = (fed_unrounded if stage == "finder" else fed_with_bytes)(onnx.load(file))
    onnx.save(onnxscript.optimizer.remove_unused_nodes(model) or model, file)
    pack.manifest.stages[stage].int8_sha256 = hashlib.sha256(file.read_bytes()).hexdigest()
    pack.save_manifest()


def fed_with_bytes(model: onnx.ModelProto) -> onnx.ModelProto:
    """Pixels have 8 bits already, so the first convolution's steps are their own, and rounding changes none."""
    graph, node = model.graph, onnx.helper.make_node
    turn = next(node for node in graph.node if node.op_type == "Transpose")
    first = next(node for node in graph.node if node.op_type == "Conv")
    # OpenVINO drops a rounding that is exactly the identity, and then runs that convolution in floating point.
    constants = {"mean": np.float32(MEAN), "factor": np.float32(0.999 / SPREAD), "step": np.float32(1 / SPREAD)}
    constants["zero"] = np.uint8(MEAN)
    graph.initializer.extend(onnx.numpy_helper.from_array(value, f"rgb_{name}") for name, value in constants.items())
    feed = [
        node("Cast", turn.output, ["rgb_float"], to=onnx.TensorProto.FLOAT),
        node("Sub", ["rgb_float", "rgb_mean"], ["rgb_centred"]),
        node("Mul", ["rgb_centred", "rgb_factor"], ["rgb_scaled"]),
        node("QuantizeLinear", ["rgb_scaled", "rgb_step", "rgb_zero"], ["rgb_rounded"]),
        node("DequantizeLinear", ["rgb_rounded", "rgb_step", "rgb_zero"], ["rgb_fed"]),
    ]
    first.input[0], place = "rgb_fed", list(graph.node).index(first)
    for one in reversed(feed):
        graph.node.insert(place, one)
    return model


def fed_unrounded(model: onnx.ModelProto) -> onnx.ModelProto:
    """Pixels go to the first convolution as they are, which OpenVINO then runs in floating point."""
    graph = model.graph
    turned = next(node for node in graph.node if node.op_type == "Transpose").output[0]
    first = next(node for node in graph.node if node.op_type == "Conv")
    feed = next(node for node in graph.node if node.output[0] == first.input[0])
    feed.input[:] = turned, "pixel_step", "pixel_zero"
    graph.initializer.extend(
        map(onnx.numpy_helper.from_array, (np.float32(1 / SPREAD), np.uint8(MEAN)), feed.input[1:], strict=True)
    )
    graph.node.remove(feed)
    graph.node.insert(list(graph.node).index(first), feed)
    return model


def is_last(node: onnx.NodeProto, graph: onnx.GraphProto) -> bool:
    """The outputs themselves stay in floating point."""
    return not any(other.op_type == "Relu" and node.output[0] in other.input for other in graph.node)


if __name__ == "__main__":
    main(*sys.argv[1:])
