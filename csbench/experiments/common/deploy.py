"""A stored row of a run that recovers signals, as a codec."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from csbench.cells.parts import Part
from csbench.cells.trial import Trial
from csbench.core.errors import InputError
from csbench.core.types import Dataset
from csbench.results.codec import Codec
from csbench.results.folders import Folder
from csbench.results.store import load_array, unpacked


class NotBuiltInError(InputError):
    pass


def codec_of(
    row: dict[str, Any],
    folder: Folder,
    manifest: dict[str, Any],
    data: Callable[[], Any] | None = None,
) -> Codec:
    """`data` gives the run's Dataset. It is called only if the folder lacks what was learned."""
    config, matrix = manifest["config"], load_array(folder, row.get("matrix"))
    if "noise" not in config:
        raise InputError(
            "Only a run that recovers signals has a decoder and a noise level to keep."
        )
    if "block" in config:
        raise InputError(
            "A codec measures signals of one size. Make it with experiment=recommend, and "
            "data.patch or data.window for the block."
        )
    if row["status"] != "ok" or matrix is None:
        raise InputError(
            f"That row has no result: its status is {row['status']}, or its file is gone."
        )
    shape = manifest["data"]["image_shape"]
    part = _decoder(row, config)
    learned: Any = None
    if isinstance(row.get("prior"), str):
        learned = unpacked({"details": content}) if (content := folder.read(row["prior"])) else {}
        if "dictionary" in learned:  # These are the atoms, wherever they came from.
            part = replace(part, settings=part.settings | {"basis": "dictionary"})
    decoder = part.build(shape and tuple(shape))
    if manifest["csbench_format"] == 1 and hasattr(decoder, "guard"):
        decoder = replace(decoder, guard=False)  # The first release's omp had no guard.
    if learned is None and data and hasattr(decoder, "learn"):
        learned = _training_part(data(), config, row["trial"])
    is_real = not manifest["data"].get("is_complex")
    matrix = _as_decoded(matrix, config["noise"], float if is_real else complex)
    return Codec(matrix, decoder, row["sigma"], learned, real_signals=is_real)


def _training_part(data: Dataset, config: dict[str, Any], number: int) -> Dataset:
    return Trial(config["seed"], number, config["holdout"], None).split(data).train


def _decoder(row: dict[str, Any], config: dict[str, Any]) -> Part:
    by_label = {str(node.get("label") or name): node for name, node in config["decoders"].items()}
    settings = {key: value for key, value in by_label[row["decoder"]].items() if key != "label"}
    part = Part.from_config("decoder", settings)
    tuned, candidates = f" + {row.get('tuned')}", part.candidates()
    part = next(p for text, p in candidates.items() if not text or tuned.endswith(f" + {text}"))
    if not all(member.is_built_in for member in part.family()):
        raise NotBuiltInError(
            f"A codec holds no code, so it cannot hold {row['decoder']}, which is not built in."
        )
    return part


def _as_decoded(matrix: np.ndarray, node: dict[str, Any], kind: type) -> np.ndarray:
    """The matrix under which the noise is white. Noise before sensing changes the design's."""
    noise = Part.from_config("noise", node)
    ones: np.ndarray = np.ones((1, matrix.shape[1]), kind)
    if noise.target != "csbench.noise.BeforeSensing":
        return matrix
    return noise.build().measure(matrix, ones, ones, math.inf, 0).matrix
