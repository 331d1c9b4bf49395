"""Random streams named by their purpose, so that no result depends on the order of work."""

import contextlib
import hashlib
import random
import sys
from collections.abc import Iterator

import numpy as np


def derive_seed(seed: int, trial: int, purpose: str) -> int:
    """A seed below 2³², which every library accepts."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{trial}/{purpose}".encode()).digest()[:4])


def seed_global_generators(seed: int) -> None:
    """Make a plug-in that draws from the global generators independent of the order of cells."""
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


@contextlib.contextmanager
def global_generators_kept() -> Iterator[None]:
    """A run leaves its caller's own random streams where they were."""
    states = np.random.get_state(), random.getstate()  # noqa: NPY002
    torch = sys.modules.get("torch")
    try:
        with torch.random.fork_rng(devices=[]) if torch else contextlib.nullcontext():
            yield
    finally:
        np.random.set_state(states[0])  # noqa: NPY002
        random.setstate(states[1])
