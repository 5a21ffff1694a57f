"""Everything that a killed run needs to go on, in one safetensors file."""

from collections import defaultdict
from pathlib import Path

from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn, optim

from linepatrol.errors import UsageError
from linepatrol.files import replacing


class Losses(BaseModel):
    step: int
    training: dict[str, float]
    validation: dict[str, float]


class RunState(BaseModel):
    fingerprint: str
    """Of the recipe and the data, so that one run is never continued as another."""
    step: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    history: list[Losses] = []


def save_checkpoint(file: Path, state: RunState, network: nn.Module, optimiser: optim.Optimizer) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in moments.items()}
    with replacing(file) as draft:
        save_file(
            {name: value.contiguous() for name, value in tensors.items()}, draft, {"state": state.model_dump_json()}
        )


def resume(file: Path, fingerprint: str, network: nn.Module, optimiser: optim.Optimizer) -> RunState:
    """Restore the network and the optimiser, if there is a checkpoint."""
    if not file.exists():
        return RunState(fingerprint=fingerprint)
    try:
        with safe_open(file, "pt") as opened:
            state = RunState.model_validate_json(opened.metadata()["state"])
    except SafetensorError as error:
        raise UsageError(f"{file}: damaged ({error}); delete it to start again") from error
    if state.fingerprint != fingerprint:
        raise UsageError(f"{file}: is from a run with other data or settings; choose another --out, or delete it")
    parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, value in load_file(file).items():
        owner, name = key.split("/")
        parts[owner][name] = value.clone()  # Or the file stays mapped, and Windows will not replace it.
    network.load_state_dict(parts.pop("network"))
    for index, parameter in enumerate(network.parameters()):
        # Fused optimisers need moments laid out in memory like their parameter.
        moments = parts[str(index)]
        for name in moments.keys() - {"step"}:
            moments[name] = parameter.detach().clone().copy_(moments[name])
    moments_by_index = {int(index): moments for index, moments in parts.items() if moments}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments_by_index})
    return state
