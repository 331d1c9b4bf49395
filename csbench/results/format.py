"""manifest.json: what a folder holds. Its versions, and which settings make two runs the same."""

import hashlib
import json
import math
from typing import Any

import numpy as np

from csbench.core.atomic import as_bytes
from csbench.core.errors import InputError
from csbench.core.types import TARGET, Dataset
from csbench.results.folders import Folder
from csbench.results.store import JOURNAL

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
# These say how and where to run, or how to show the results. No number depends on them.
EXECUTION_KEYS = ("out", "jobs", "scheduler", "time_limit", "dry_run")
REPORT_KEYS = ("report", "baseline", "target_ric", "x", "panels", "score")
# Keys that came after the first release, with their defaults, by the kind or the class that has
# them. At its default such a key is as good as absent, so it unpools no folder and moves none.
LATER_KEYS: dict[str, dict[str, Any]] = {
    "csbench.data.File": {"gaps": "refuse"},
    "csbench.decoders.Omp": {"guard": True},
    "csbench.designers.Minimax": {"constraint": None, "prefixes": None, "threads": None},
    "csbench.decoders.TotalVariation": {"backend": "cvxpy"},
    "decode": {
        "codec": {"path": None},
        "shape": None,
        "block": None,
        "zero_level": 0,
        "real_signals": False,
    },
    "csbench.data.Sparse": {"complex": False},
    "phase_transition": {"complex": False},
    "ric": {"validation": 0.25},
    "recovery": {"validation": 0.25, "choose_by": "mse", "bits": None, "design_snr_db": None},
}


class DamagedManifestError(InputError):
    def __init__(self, folder: Folder, fault: str) -> None:
        super().__init__(
            f"{folder / MANIFEST} {fault}. Run the command again with this folder as out: its "
            "stored cells are kept, and config.yaml has its settings."
        )


def read_manifest(folder: Folder) -> dict[str, Any]:
    """The manifest in today's format, whichever release wrote it.

    Asking it, at any depth, for a key that it lacks raises `DamagedManifestError`.
    """

    class Entries(dict[str, Any]):
        def __init__(self, entries: dict[str, Any]) -> None:
            # Text is spelled as in trials.csv, where it cannot hold surrogates.
            texts = {k: as_bytes(v).decode() for k, v in entries.items() if isinstance(v, str)}
            super().__init__(entries | texts)

        def __missing__(self, key: str) -> Any:
            raise DamagedManifestError(folder, f"is damaged: it lacks the key {key!r}")

    try:
        manifest = json.loads(folder.read(MANIFEST) or b"", object_hook=Entries)
        if (version := int(manifest["csbench_format"])) <= FORMAT_VERSION:
            _migrate(manifest, version)
            return manifest
    except (ValueError, TypeError, AttributeError) as error:
        if not _holds_cells(folder) and "csbench" not in str(folder.read(MANIFEST)):
            raise InputError(
                f"{folder} is not a csbench run: it has no {MANIFEST} of ours."
            ) from None
        if isinstance(error, DamagedManifestError):
            raise
        raise DamagedManifestError(folder, "is missing or damaged") from None
    raise InputError(f"{folder} has format {version}. Upgrade csbench to read it.")


def _holds_cells(folder: Folder) -> bool:
    is_multirun = (folder.read("trials.csv") or b"").startswith(b"job,")
    return any(folder.path.glob(f"*/{JOURNAL}" if is_multirun else JOURNAL))


def _migrate(manifest: dict[str, Any], version: int) -> None:
    if manifest["kind"] in ("multirun", "report"):
        return
    config = manifest["config"]
    if config.get("data") and not isinstance(manifest["data"], dict):
        raise TypeError("data")
    if version == 1:  # It did not say how many rows its table has.
        axes = ("rows", "energy", "snr_db", "epsilon", "undersampling", "sparsity_ratio")
        lists = [config[key] for key in axes if isinstance(config.get(key), list)]
        sizes = [len({None if value == "free" else value for value in each}) for each in lists]
        sizes += [len(config[key]) for key in ("designers", "decoders") if key in config]
        trials = 1 if manifest["kind"] == "decode" else config["trials"]
        manifest["table_rows"] = trials * math.prod(sizes)
    _fill_in(config)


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


def data_facts(name: str | None, data: Any) -> dict[str, Any]:
    """Of a Dataset, or of other data that says its own `facts`."""
    if not isinstance(data, Dataset):
        parts = {
            key: list(v.items()) if isinstance(v, dict) else v for key, v in vars(data).items()
        }
        return {"name": name, "hash": digest(parts), **data.facts()}
    fields = ["signals", "image_shape", "test", "regions"]
    if data.sources is not None:  # A later field, which must change no earlier hash.
        fields.append("sources")
    return {
        "name": name,
        "hash": digest({field: getattr(data, field) for field in fields}),
        "signals": len(data.signals),
        "length": data.signals.shape[1],
        "test_signals": None if data.test is None else len(data.test),
        "image_shape": data.image_shape,
        "cut_in_pieces": data.regions is not None,
        "is_complex": np.iscomplexobj(data.signals),
    }
