"""A cell's identity: a hash of everything that its result depends on, and of nothing else."""

import dataclasses
import functools
import hashlib
import importlib.metadata
import json
from pathlib import Path
from typing import Any

import numpy as np

from csbench.cells.parts import Part
from csbench.core.types import Dataset
from csbench.experiments.cells import Cell
from csbench.runner.sources import Snapshot

PACKAGE = Path(__file__).parents[1]
NUMERICAL_LIBRARIES = ("numpy", "scipy", "cvxpy", "clarabel", "numba", "scikit-learn", "PyWavelets")
# These layers show results and compute none, so a change to them invalidates nothing.
PRESENTATION = ("cli", "report")


@functools.cache
def code_digest() -> str:
    """csbench's own computing code, and the versions of the libraries that it computes with."""
    digest = hashlib.sha256()
    for path in sorted(PACKAGE.rglob("*.py")):
        if path.relative_to(PACKAGE).parts[0] not in PRESENTATION:
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    for library in NUMERICAL_LIBRARIES:
        digest.update(importlib.metadata.version(library).encode())
    return digest.hexdigest()


class Identities:
    """Keys for the cells of one run."""

    def __init__(self, data: Dataset | None, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        # Each entry holds its object, so that no id can be reused.
        self._known: dict[int, tuple[Any, str]] = {}
        self.data = self._hash(data)

    def key(self, cell: Cell) -> str:
        return self._hash(cell)[:24]

    def _hash(self, value: Any) -> str:
        if id(value) not in self._known:
            text = json.dumps(self._content(value), sort_keys=True, default=self._hash)
            self._known[id(value)] = value, hashlib.sha256(text.encode()).hexdigest()
        return self._known[id(value)][1]

    def _content(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            content = hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
            return [value.shape, str(value.dtype), content]
        if isinstance(value, Part):
            code = self._snapshot.digest(value.module)
            return [value.target, value.settings, code]
        if isinstance(value, Cell):
            return [type(value).__name__, vars(value), self.data, code_digest()]
        return vars(value) if dataclasses.is_dataclass(value) else repr(value)
