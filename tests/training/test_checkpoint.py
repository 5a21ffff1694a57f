import psutil
import pytest
import torch

from linepatrol.training.checkpoint import RunState, resume, save_checkpoint


@pytest.mark.skipif(not hasattr(psutil.Process, "memory_maps"), reason="this system does not list mapped files")
def test_a_resumed_run_lets_go_of_the_checkpoint_that_it_will_replace(tmp_path):
    network, file = torch.nn.Linear(2, 1), tmp_path / "checkpoint.safetensors"
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    network(torch.ones(2)).backward()
    optimiser.step()
    save_checkpoint(file, RunState(fingerprint="a", step=1), network, optimiser)
    assert resume(file, "a", network, optimiser).step == 1
    assert str(file.resolve()) not in {mapped.path for mapped in psutil.Process().memory_maps()}
