"""manifest.json: what a folder holds. Its versions, and which settings make two runs the same."""

import hashlib
import json

import numpy as np

from csbench.core.atomic import as_bytes
from csbench.core.errors import InputError
from csbench.core.layout import Layout
from csbench.core.signals import Signals
from csbench.core.types import Config
from csbench.results.folders import Folder
from csbench.results.migration import migrate
from csbench.results.store import JOURNAL, load_array

FORMAT_VERSION = 3
MANIFEST, LAYOUT = "manifest.json", "layout.npz"
# These say how and where to run, or how to show the results. No number depends on them.
EXECUTION_KEYS = ("out", "jobs", "scheduler", "time_limit", "dry_run")
REPORT_KEYS = ("report", "baseline", "target_ric", "x", "panels", "score")


class DamagedManifestError(InputError):
    def __init__(self, folder: Folder, fault: str) -> None:
        super().__init__(
            f"{folder / MANIFEST} {fault}. Run the command again with this folder as out: its "
            "stored cells are kept, and config.yaml has its settings."
        )


def read_manifest(folder: Folder) -> Config:
    """The manifest in today's format, whichever release wrote it.

    Asking it, at any depth, for a key that it lacks raises `DamagedManifestError`.
    """

    class Entries(dict[str, object]):
        def __init__(self, entries: Config) -> None:
            # Text is spelled as in trials.csv, where it cannot hold surrogates.
            texts = {k: as_bytes(v).decode() for k, v in entries.items() if isinstance(v, str)}
            super().__init__(entries | texts)

        def __missing__(self, key: str) -> object:
            raise DamagedManifestError(folder, f"is damaged: it lacks the key {key!r}")

    try:
        manifest = json.loads(folder.read(MANIFEST) or b"", object_hook=Entries)
        if (version := int(manifest["csbench_format"])) <= FORMAT_VERSION:
            migrate(manifest, version)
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


def read_layout(folder: Folder, manifest: Config) -> Layout:
    """Of what the run's matrices measure."""
    arrays = load_array(folder, LAYOUT)
    return implied_layout(manifest) if arrays is None else Layout.from_arrays(dict(arrays))


def implied_layout(manifest: Config) -> Layout:
    """Of a run that stored none: one from before format 3, or one that read no data."""
    data = manifest["data"] or {}
    if data.get("length"):
        return Layout.of(data["image_shape"], data["length"])
    sides = 2 if data.get("has_images") else np.size(manifest["config"].get("shape") or 1)
    return Layout(None, sides > 1, -1 if sides > 2 else None)


def write_manifest(folder: Folder, content: Config) -> None:
    # JSON has no infinity, which snr_db can be: it is stored as the text "inf".
    strict = json.loads(
        json.dumps({"csbench_format": FORMAT_VERSION, **content}, default=repr),
        parse_constant=lambda name: str(float(name)),
    )
    folder.write(MANIFEST, json.dumps(strict, indent=2) + "\n")


def settings(config: Config) -> Config:
    """What a run's numbers depend on."""
    return {key: value for key, value in config.items() if key not in EXECUTION_KEYS + REPORT_KEYS}


def digest(value: object) -> str:
    """The SHA-256 of an array, or of JSON values and arrays. Manifests hold it, so it is fixed."""
    if isinstance(value, np.ndarray):
        content = hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
        value = [value.shape, str(value.dtype), content]
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=digest).encode()).hexdigest()


def data_hash(data: Signals) -> str:
    """Equal hashes pool, so what later releases added counts only where it is present."""
    sides, layout = [data] if data.test is None else [data, data.test], data.layout
    values = [list(side.named().items()) if side.is_whole else side.vectors for side in sides]
    fields = {"signals": values[0], "test": values[1] if len(sides) > 1 else None}
    added: Config = {"sources": data.sources, "mask": layout.mask}
    added |= {f"groups {at}": side.groups for at, side in enumerate(sides)}
    added |= {f"targets {at}": side.targets for at, side in enumerate(sides)}
    if data.is_whole:
        added["full_scale"] = layout.full_scale
    present = {name: value for name, value in added.items() if value is not None}
    return digest(fields | present | {"image_shape": layout.image_shape, "regions": data.regions})


def data_facts(name: str | None, data: Signals, layout: Layout) -> Config:
    """`layout` is that of what a matrix measures."""
    return {
        "name": name,
        "hash": data_hash(data),
        "signals": len(data),
        "length": layout.shape and layout.length,
        "test_signals": None if data.test is None else len(data.test),
        "image_shape": layout.image_shape,
        "cut_in_pieces": data.regions is not None,
        "is_complex": data.is_complex,
        "whole": data.is_whole,
        "has_images": layout.is_image,
        "channels": data.channels,
        "groups": None if data.groups is None else len(np.unique(data.groups)),
    }
