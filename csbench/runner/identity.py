"""A cell's identity: a hash of everything that its result depends on, and of nothing else."""

import contextlib
import dataclasses
import functools
import hashlib
import importlib.metadata
import json
import os
import platform
import subprocess
from pathlib import Path

import numpy as np

from csbench import __version__
from csbench.cells.cell import Cell
from csbench.core.types import Config
from csbench.plugins.parts import Part
from csbench.results.format import digest
from csbench.runner.sources import Snapshot

PACKAGE = Path(__file__).parents[1]
NUMERICAL_LIBRARIES = (
    "numpy",
    "scipy",
    "cvxpy",
    "clarabel",
    "scs",
    "numba",
    "scikit-image",
    "scikit-learn",
    "PyWavelets",
)
# These layers show results and compute none, so a change to them invalidates nothing.
PRESENTATION = ("api", "cli", "report")


@functools.cache
def code_digest() -> str:
    """csbench's own computing code, and the versions of the libraries that it computes with."""
    code = hashlib.sha256()
    for path in sorted(PACKAGE.rglob("*.py")):
        if path.relative_to(PACKAGE).parts[0] not in PRESENTATION:
            code.update(path.read_bytes().replace(b"\r\n", b"\n"))
    for library in NUMERICAL_LIBRARIES:
        code.update(importlib.metadata.version(library).encode())
    return code.hexdigest()


class Identities:
    """Keys for the cells of one run."""

    def __init__(self, data_hash: str | None, snapshot: Snapshot) -> None:
        self._data_hash, self._snapshot = data_hash, snapshot
        # Each entry holds its object, so that no id can be reused.
        self._known: dict[int, tuple[object, str]] = {}

    def key(self, cell: Cell) -> str:
        return self._hash(cell)[:24]

    def _hash(self, value: object) -> str:
        if id(value) not in self._known:
            text = json.dumps(self._content(value), sort_keys=True, default=self._hash)
            self._known[id(value)] = value, hashlib.sha256(text.encode()).hexdigest()
        return self._known[id(value)][1]

    def _content(self, value: object) -> object:
        if isinstance(value, np.ndarray):
            return digest(value)
        if isinstance(value, Part):
            own = [value.target, value.settings, self._snapshot.digest_of(value)]
            trains = any(each.traits.trains for each in value.candidates().values())
            return [*own, importlib.metadata.version("torch")] if trains else own
        if isinstance(value, Cell):
            return [type(value).__name__, vars(value), self._data_hash, code_digest()]
        return vars(value) if dataclasses.is_dataclass(value) else repr(value)


def provenance() -> Config:
    versions = {name: importlib.metadata.version(name) for name in NUMERICAL_LIBRARIES}
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        versions["torch"] = importlib.metadata.version("torch")
    return {
        "versions": {"csbench": __version__, "python": platform.python_version()} | versions,
        "commit": _commit(),
        "code_hash": code_digest(),
        "machine": {
            "system": platform.platform(),
            "processor": platform.machine(),
            "cores": os.cpu_count(),
        },
    }


def _commit() -> str | None:
    """csbench's commit, if it runs from a checkout or was installed from a git URL."""
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        if (PACKAGE.parent / ".git").exists():
            command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            done = subprocess.run(command, cwd=PACKAGE, capture_output=True, text=True, check=True)
            return done.stdout.strip()
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        origin = importlib.metadata.distribution("csbench").read_text("direct_url.json")
        return json.loads(origin or "{}").get("vcs_info", {}).get("commit_id")
    return None
