"""Bringing an earlier release's manifest to today's format, as it is read."""

import math

from csbench.core.types import TARGET, Config
from csbench.pipeline.flaws import Flaws

_DESIGNS: Config = {"zero_level": "auto", "measure_channels": "auto"}
_COILS: Config = {"coils": {"path": None, "variable": None}}
_RECOVERY = _DESIGNS | _COILS | {"flaws": vars(Flaws())}
_RECOVERY |= {"validation": 0.25, "choose_by": "mse", "pieces": 20_000, "peak": "auto"}
_RECOVERY |= dict.fromkeys(("bits", "design_snr_db", "ratio", "block"))
_RECOVERY |= dict.fromkeys(("target_mse", "target_psnr_db", "target_prd"))
_FILE_KEYS = (
    "channel_axis",
    "target_column",
    "group_column",
    "target_path",
    "test_target_path",
    "target_variable",
    "test_target_variable",
)
# Keys that came after the first release, by the kind or the class that has them.
LATER_KEYS: dict[str, Config] = {
    "csbench.data.File": {"gaps": "refuse", "channels": False, **dict.fromkeys(_FILE_KEYS)},
    "csbench.data.Sparse": {"complex": False},
    "csbench.decoders.Omp": {"guard": False},
    "csbench.decoders.TotalVariation": {"backend": "cvxpy"},
    "csbench.designers.Fourier": {"sampling": "points", "centre": None, "axis": 0},
    "csbench.designers.Minimax": {"constraint": None, "prefixes": None, "threads": None},
    "decode": {
        "codec": {"path": None},
        "shape": None,
        "block": None,
        "zero_level": "auto",
        "real_signals": False,
        "mask": {"path": None, "variable": None, "centred": "auto", "origin": "auto"},
        **_COILS,
    },
    "phase_transition": {"complex": False},
    "theory": _DESIGNS,
    "ric": _DESIGNS | {"validation": 0.25, "choose_by": "ric_test"},
    **dict.fromkeys(("recovery", "recommend", "reconstruct"), _RECOVERY),
}


def migrate(manifest: Config, version: int) -> None:
    if manifest["kind"] in ("multirun", "report"):
        return
    config, data = manifest["config"], manifest["data"]
    if config.get("data") and not isinstance(data, dict):
        raise TypeError("data")
    if version == 1:  # It did not say how many rows its table has.
        axes = ("rows", "energy", "snr_db", "epsilon", "undersampling", "sparsity_ratio")
        lists = [config[key] for key in axes if isinstance(config.get(key), list)]
        sizes = [len({None if value == "free" else value for value in each}) for each in lists]
        sizes += [len(config[key]) for key in ("designers", "decoders") if key in config]
        trials = 1 if manifest["kind"] == "decode" else config["trials"]
        manifest["table_rows"] = trials * math.prod(sizes)
    if version < 3:
        _fill_in(config)
        if manifest["kind"] != "ric":  # It had no effect there, and is now refused.
            config["target_ric"] = 0.2
    if version < 3 and data:
        facts = {"whole": "has_images" in data, "has_images": bool(data["image_shape"])}
        data.update(facts | {"channels": 1, "groups": None, "is_complex": False} | data)


def _fill_in(node: object) -> None:
    if isinstance(node, dict):
        later = LATER_KEYS.get(str(node.get(TARGET, node.get("kind"))), {})
        node.update({key: value for key, value in later.items() if key not in node})
        for value in node.values():
            _fill_in(value)
