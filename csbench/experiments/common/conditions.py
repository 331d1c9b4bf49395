"""The conditions of a measurement: the noise model, its level, a converter, and flaws."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from csbench.cells.design import DesignCell
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.types import TARGET, Config
from csbench.experiments.common import keys
from csbench.noise.converter import MAX_BITS
from csbench.pipeline.flaws import IDEAL, Flaws
from csbench.pipeline.sensing import Sensing
from csbench.plugins.parts import Part

_POISSON = "csbench.noise.Poisson"
_BEFORE_SENSING = "csbench.noise.BeforeSensing"
_FLAW_LIMITS: dict[str, dict[str, float]] = {
    "gain": {"above": 0, "maximum": 1000},
    "offset": {"minimum": 0, "maximum": 1000},
    "drift": {"above": -2, "below": 2},
    "blur": {"minimum": 0, "maximum": 100},
    "shift": {"minimum": -100, "maximum": 100},
}
_COMMON = Part("csbench.noise.CommonVariance", {})


@dataclass(frozen=True, eq=False)
class Condition:
    """A designer that asks is told the level of `told` at `told_snr_db`."""

    labels: Config
    sensing: Sensing
    told: Part
    told_snr_db: float

    def told_to(self, design: DesignCell) -> DesignCell:
        if not design.designer.traits.noise_level:
            return design
        if not self.told.traits.noise_level:
            raise InputError(
                f"{design.designer.target} designs for a noise level, but under {self.told.target} "
                "the noise depends on the design. Use noise=common, or set design_snr_db to a "
                "level to assume."
            )
        return replace(design, noise=self.told, snr_db=self.told_snr_db)


def conditions(
    noises: list[Part],
    levels: list[float],
    depths: Sequence[float],
    flawed: Sequence[Flaws],
    design_snr_db: float | None,
) -> list[Condition]:
    found, has_converter = [], any(map(math.isfinite, depths))
    is_light = noises[0].target == _POISSON
    if noises[0].target == _BEFORE_SENSING and any(each.has_row_flaws for each in flawed):
        raise InputError(
            "Under noise=before_sensing a decoder gets mixtures of the rows, and a row's gain, "
            "offset and drift have no place. Use noise=common."
        )
    for noise, snr_db, bits, flaws in itertools.product(
        noises, [math.inf] if is_light else levels, depths, flawed
    ):
        labels = {"photons": noise.settings["photons"]} if is_light else {"snr_db": snr_db}
        labels |= {"bits": bits} if has_converter else {}
        for (key, ideal), (name, value) in zip(IDEAL.items(), vars(flaws).items(), strict=True):
            labels |= {key: value} if any(vars(each)[name] != ideal for each in flawed) else {}
        told = (noise, snr_db) if design_snr_db is None else (_COMMON, design_snr_db)
        found.append(Condition(labels, Sensing(noise, snr_db, bits, flaws), *told))
    return found


def _noises(key: str, node: object) -> list[Part]:
    """One model; or one for each budget of photons, which takes the place of the SNR."""
    if not isinstance(node, dict) or node.get(TARGET) != _POISSON:
        return [keys.part("measure")(key, node)]
    budgets = keys.axis(keys.number(above=0))(f"{key}.photons", node.get("photons", 1e6))
    return [keys.part("measure")(key, node | {"photons": photons}) for photons in budgets]


def _bits(key: str, value: object) -> float:
    if value in (None, math.inf, "inf"):
        return math.inf
    return validate.whole_number(f"{key}, unless it is null (no converter),", value, 1, MAX_BITS)


def _flaws(key: str, node: object) -> list[Flaws]:
    """Every combination."""
    if not isinstance(node, dict) or not node.keys() <= _FLAW_LIMITS.keys():
        raise InputError(f"Set {key}.NAME, where the names are {', '.join(_FLAW_LIMITS)}.")
    axes = [keys.axis(keys.number(**_FLAW_LIMITS[n]))(f"{key}.{n}", v) for n, v in node.items()]
    return [Flaws(**dict(zip(node, each, strict=True))) for each in itertools.product(*axes)]


Flawed = Annotated[Sequence[Flaws], _flaws]
Noises = Annotated[list[Part], _noises]
Bits = Annotated[Sequence[float], keys.axis(_bits)]
