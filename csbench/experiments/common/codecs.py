"""A stored row of a run that recovers signals, as a codec."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from csbench import operators
from csbench.cells.recovery import STATE
from csbench.core.errors import InputError
from csbench.core.layout import under
from csbench.core.signals import Signals
from csbench.core.types import TARGET, Config
from csbench.noise import BeforeSensing
from csbench.noise.measurement import Matrix
from csbench.pipeline import codec_file
from csbench.pipeline.codec import Codec
from csbench.pipeline.fitted import Arrays, Fitted, learned
from csbench.pipeline.task import Trial
from csbench.plugins import adapter
from csbench.plugins.parts import Part
from csbench.results.folders import Folder
from csbench.results.format import read_layout, read_manifest
from csbench.results.store import load_array


def codec_of(
    row: Config,
    folder: Folder,
    decoders: dict[str, Part] | None = None,
    data: Callable[[], Signals] | None = None,
) -> Codec:
    """With no `decoders`, they are those that the folder names, and no plug-in is imported.

    `data` gives the run's signals. A folder before format 3 may lack what was learned from them.
    """
    own = folder / row["job"] if "job" in row else folder
    manifest = read_manifest(own)
    config, is_real = manifest["config"], not (manifest["data"] or {}).get("is_complex")
    if "noise" not in config:
        raise InputError("Only a run that recovers signals or predicts has a codec.")
    if row["status"] != "ok":
        raise InputError(f"That row has no result: its status is {row['status']}.")
    layout, details = read_layout(own, manifest), under(STATE, _arrays(folder, row["details"]))
    states = {shape: under(f"{shape}/", details) for shape in (n.split("/")[0] for n in details)}
    if manifest["data"]["whole"] and not states:
        raise InputError("An earlier release made this run. For a codec, run its command again.")
    states = states or {"": codec_file.plain_state(layout, row["sigma"], row.get("zero_level", 0))}

    decoder, prior = _decoder(row, config, decoders), None
    if not np.isnan(row.get("prior_seconds") or math.nan):
        prior = _arrays(folder, row["prior"]) if isinstance(row.get("prior"), str) else {}
    if adapter.is_public(decoder.target, "decoders"):
        if prior and "dictionary" in prior:  # These are the atoms, wherever they came from.
            decoder = replace(decoder, settings=decoder.settings | {"basis": "dictionary"})
        if prior is None and data and len([*decoder.family()]) == 1 and decoder.learner:
            trial = Trial(config["seed"], row["trial"], config["holdout"], None)
            prior = learned(decoder.learner, trial.task(data()))
    elif prior is None and not any(under("fit.", state) for state in states.values()):
        raise codec_file.NotStorableError(decoder)
    return Codec.of(
        [
            Fitted.from_state(
                state, _matrix(row, folder, shape, config, is_real), decoder, prior, layout, is_real
            )
            for shape, state in states.items()
        ]
    )


def _arrays(folder: Folder, path: str) -> Arrays:
    if (arrays := load_array(folder, path)) is None:
        raise InputError(f"{folder / path} is gone or damaged. Run the command again.")
    return dict(arrays) if path.endswith(".npz") else {"matrix": arrays}


def _decoder(row: Config, config: Config, decoders: dict[str, Part] | None) -> Part:
    role = "predictor" if "predictors" in config else "decoder"
    by_label = {str(node.get("label") or name): node for name, node in config[f"{role}s"].items()}
    settings = {key: value for key, value in by_label[row[role]].items() if key != "label"}
    part = decoders[row[role]] if decoders else Part.from_config(role, settings)
    tuned, candidates = f" + {row.get('tuned')}", part.candidates()
    return next(p for text, p in candidates.items() if not text or tuned.endswith(f" + {text}"))


def _matrix(row: Config, folder: Folder, shape: str, config: Config, is_real: bool) -> Matrix:
    """The matrix under which the noise is white. Noise before sensing changes the design's."""
    matrix: Matrix
    if isinstance(row.get("matrix"), str):
        matrix = _arrays(folder, row["matrix"])["matrix"]
    elif isinstance(row.get("operators"), str):
        matrix = operators.rebuilt(under(f"{shape}/", _arrays(folder, row["operators"])))
    else:
        raise codec_file.NotStorableError(None)
    if config["noise"][TARGET] != adapter.target_of(model := BeforeSensing()):
        return matrix
    return model.fit(matrix, np.ones(1, float if is_real else complex), 1.0, math.inf)[0]
