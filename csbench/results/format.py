"""manifest.json: what a folder holds. Its versions, and which settings make two runs the same."""

import hashlib
import json
from typing import Any

import numpy as np

from csbench.core.errors import InputError
from csbench.core.types import TARGET, Dataset
from csbench.results.folders import Folder

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
# These say how and where to run, or how to show the results. No number depends on them.
EXECUTION_KEYS = ("out", "jobs", "scheduler", "time_limit", "dry_run")
REPORT_KEYS = ("report", "baseline", "target_ric", "x", "panels")
# Keys that came after the first release, with their defaults, by the kind or the class that has
# them. At its default such a key is as good as absent, so it unpools no folder and moves none.
LATER_KEYS: dict[str, dict[str, Any]] = {}


def read_manifest(folder: Folder) -> dict[str, Any]:
    """The manifest in today's format, whichever release wrote it."""
    try:
        manifest = json.loads(folder.read(MANIFEST) or b"")
        version = int(manifest["csbench_format"])
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{folder} is not a csbench run: it has no {MANIFEST} of ours.") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{folder} has format {version}. Upgrade csbench to read it.")
    _fill_in(manifest.get("config"))
    return manifest


def write_manifest(folder: Folder, content: dict[str, Any]) -> None:
    # JSON has no infinity, which snr_db can be: it is stored as the text "inf".
    strict = json.loads(
        json.dumps({"csbench_format": FORMAT_VERSION, **content}, default=repr),
        parse_constant=lambda name: str(float(name)),
    )
    folder.write(MANIFEST, json.dumps(strict, indent=2) + "\n")


def settings(config: dict[str, Any]) -> dict[str, Any]:
    """What a run's numbers depend on, in a form that no later release changes."""
    shown = EXECUTION_KEYS + REPORT_KEYS
    return {key: value for key, value in without_later_keys(config).items() if key not in shown}


def without_later_keys(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    later = _later_keys(node)
    kept = (key for key in node if key not in later or node[key] != later[key])
    return {key: without_later_keys(node[key]) for key in kept}


def _fill_in(node: Any) -> None:
    if isinstance(node, dict):
        node.update({key: value for key, value in _later_keys(node).items() if key not in node})
        for value in node.values():
            _fill_in(value)


def _later_keys(node: dict[str, Any]) -> dict[str, Any]:
    return LATER_KEYS.get(str(node.get(TARGET, node.get("kind"))), {})


def digest(value: Any) -> str:
    """The SHA-256 of an array, or of JSON values and arrays. Manifests hold it, so it is fixed."""
    if isinstance(value, np.ndarray):
        content = hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
        value = [value.shape, str(value.dtype), content]
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=digest).encode()).hexdigest()


def data_facts(name: str | None, data: Dataset) -> dict[str, Any]:
    fields = ("signals", "image_shape", "test", "regions")
    return {
        "name": name,
        "hash": digest({field: getattr(data, field) for field in fields}),
        "signals": len(data.signals),
        "length": data.signals.shape[1],
        "test_signals": None if data.test is None else len(data.test),
        "image_shape": data.image_shape,
        "cut_in_pieces": data.regions is not None,
    }
