"""The conditions of a measurement: the noise model, its level, and the converter's depth."""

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
from csbench.pipeline.sensing import Sensing
from csbench.plugins.parts import Part

_POISSON = "csbench.noise.Poisson"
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
    noises: list[Part], levels: list[float], depths: Sequence[float], design_snr_db: float | None
) -> list[Condition]:
    found, has_converter = [], any(map(math.isfinite, depths))
    is_light = noises[0].target == _POISSON
    for noise, snr_db, bits in itertools.product(
        noises, [math.inf] if is_light else levels, depths
    ):
        labels = {"photons": noise.settings["photons"]} if is_light else {"snr_db": snr_db}
        labels |= {"bits": bits} if has_converter else {}
        told = (noise, snr_db) if design_snr_db is None else (_COMMON, design_snr_db)
        found.append(Condition(labels, Sensing(noise, snr_db, bits), *told))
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


Noises = Annotated[list[Part], _noises]
Bits = Annotated[Sequence[float], keys.axis(_bits)]
