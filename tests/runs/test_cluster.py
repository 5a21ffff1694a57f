import shutil
import signal

import psutil
import pytest
from ray.cluster_utils import Cluster

from linepatrol import Inspector, Survey, inspect_into
from linepatrol.runs import RunOptions, inspect_files, list_inputs


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    # A head that finds no such file asks the cloud providers' metadata addresses where it is.
    ((home := tmp_path_factory.mktemp("home")) / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    node = {"num_cpus": 1, "object_store_memory": 10**8, "node_ip_address": "127.0.0.1", "include_dashboard": False}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        cluster = Cluster(initialize_head=True, head_node_args=node)
    cluster.add_node(**node)
    yield cluster
    cluster.shutdown()


def test_two_nodes_give_the_local_results_though_a_worker_is_killed(cluster, flight, tmp_path):
    (card := tmp_path / "card").mkdir()
    for number in range(24):
        (card / f"{number:02}.jpg").write_bytes(flight[number % 8].image.read_bytes() + bytes(number))
    (card / "cut.jpg").write_bytes(b"\xff\xd8")
    shutil.copy(card / "00.jpg", card / "copy.jpg")
    inspector, survey, killed = Inspector(threads=2), Survey(tmp_path / "cluster"), []

    def kill_a_worker(done):
        if done == 6:
            family = psutil.Process().children(recursive=True)
            killed.extend(one for one in family if one.status() != "zombie" and "MapWorker" in " ".join(one.cmdline()))
            killed[0].send_signal(signal.SIGKILL)

    options = RunOptions(ray=cluster.address)
    counts = inspect_files(list_inputs([card], survey), inspector, survey, options, kill_a_worker)
    assert len(killed) == 2 and counts.total() == 26
    inspect_into(tmp_path / "local", card, inspector=inspector)
    assert list(survey.results()) == list(Survey(tmp_path / "local").results())
    assert all((survey.folder / one.preview).exists() for one in survey.results() if one.preview)


def test_a_cluster_that_is_not_there_is_an_error(cli, flight, tmp_path):
    run = cli("inspect", flight[0].image, "--out", tmp_path, "--ray", "127.0.0.1:1")
    assert run.exit_code == 2 and "no Ray cluster answers" in run.output
