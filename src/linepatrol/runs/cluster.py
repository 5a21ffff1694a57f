"""Inspect photos on a Ray cluster. Its workers write the pictures, and only this process writes the store."""

import logging
import os
import pickle
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from linepatrol.errors import UsageError
from linepatrol.inspector import Inspector
from linepatrol.media.discovery import Input
from linepatrol.runs.evidence import Evidence
from linepatrol.runs.photos import Outcomes, inspect_photo
from linepatrol.survey.folder import STORE

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"  # Read as Ray starts.
os.environ.setdefault("RAY_NUM_REDIS_GET_RETRIES", "1")  # Or it tries to join for a quarter of an hour.
import ray
import ray.data

_BLOCK = 64  # Photos that a worker takes at once, and that are done again if it dies.
_CONNECTING_S = 15


@contextmanager
def joined(address: str) -> Iterator[None]:
    """A connection that the caller's program has made is used, and left open."""
    if ray.is_initialized():
        yield
        return
    _require_answer(address)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise UsageError(f"cannot join the Ray cluster at {address}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


def _require_answer(address: str) -> None:
    """Ray itself takes most of a minute to give up."""
    host, _, port = address.rpartition(":")
    if address != "auto":
        try:
            socket.create_connection((host.strip("[]"), int(port)), _CONNECTING_S).close()
        except (OSError, ValueError, OverflowError) as error:
            raise UsageError(f"no Ray cluster answers at {address}; give its head as HOST:PORT, or auto") from error


class _Worker:
    def __init__(self, make: Callable[..., Inspector], fingerprint: str, evidence: Evidence, done: Any) -> None:
        self._make, self._fingerprint, self._evidence, self._done = make, fingerprint, evidence, ray.get(done[0])
        self._inspector: Inspector | None = None

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        if not (self._evidence.folder / STORE).exists():
            raise UsageError(f"{self._evidence.folder}: a node does not see it; --out must be on shared storage")
        self._inspector = self._inspector or self._make(threads=2)  # With several callers, each keeps to one core.
        if self._inspector.fingerprint != self._fingerprint:
            raise UsageError("a node has another version of linepatrol, or other models")
        outcomes = [
            pickle.dumps(inspect_photo(pickle.loads(item), self._inspector, self._evidence, self._done))
            for item in batch["item"]
        ]
        return {"index": batch["index"], "outcome": np.array(outcomes, dtype=object)}


def on_cluster(items: Mapping[int, Input], inspector: Inspector, evidence: Evidence, done: set[str]) -> Outcomes:
    """In any order. Ray gives a dead worker's photos to another, and passes each result on once."""
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    cores = max(int(ray.cluster_resources().get("CPU", 1)), 1)
    rows = [
        {"index": index, "item": pickle.dumps(replace(item, file=item.file.absolute()))}
        for index, item in items.items()
    ]
    blocks = min(max(len(rows) // _BLOCK, 8 * cores), len(rows))
    shared = replace(evidence, folder=evidence.folder.absolute())
    inspected = ray.data.from_items(rows, override_num_blocks=blocks).map_batches(
        _Worker,
        fn_constructor_args=(inspector.twin, inspector.fingerprint, shared, [ray.put(done)]),
        batch_size=None,
        num_cpus=1,
        compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=min(cores, blocks), max_size=blocks),
    )
    try:
        for batch in inspected.iter_batches(batch_size=None):
            yield from zip(batch["index"].tolist(), map(pickle.loads, batch["outcome"]), strict=True)
    except ray.exceptions.RayError as error:
        last = str(error).strip().splitlines()[-1]
        raise UsageError(f"the Ray cluster failed: {last}. The same command goes on from here") from error
