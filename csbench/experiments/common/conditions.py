"""The conditions of a measurement: the noise model, its level, and the converter's depth."""

import functools
import itertools
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from csbench.cells.design import DesignCell
from csbench.cells.parts import Part, declares
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.types import TARGET
from csbench.experiments.common import keys
from csbench.noise.converter import MAX_BITS

_POISSON = "csbench.noise.Poisson"
_COMMON = Part("csbench.noise.CommonVariance", {})

log = logging.getLogger("csbench")


@dataclass(frozen=True, eq=False)
class Condition:
    """`model` measures. A designer that asks is told the level of `told` at `told_snr_db`."""

    labels: dict[str, Any]
    model: Part
    snr_db: float
    told: Part
    told_snr_db: float

    def told_to(self, design: DesignCell) -> DesignCell:
        if not _designs_for(design.designer, self.told):
            return design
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
        found.append(Condition(labels, with_converter(noise, bits), snr_db, *told))
    return found


def with_converter(noise: Part, bits: float) -> Part:
    if math.isinf(bits):
        return noise
    return Part("csbench.noise.Converter", {"bits": int(bits), "noise": noise})


@functools.lru_cache(maxsize=64)
def _designs_for(designer: Part, noise: Part) -> bool:
    if not declares(designer.build().design, "sigma"):
        return False
    if not callable(getattr(noise.build(), "sigma", None)):
        raise InputError(
            f"{designer.target} designs for a noise level, but under {noise.target} the noise "
            "depends on the design. Use noise=common, or set design_snr_db to a level to assume."
        )
    if not designer.is_built_in:
        log.info("%s takes sigma, so it is given the noise's standard deviation.", designer.target)
    return True


def _noises(key: str, node: Any) -> list[Part]:
    """One model; or one for each budget of photons, which takes the place of the SNR."""
    if not isinstance(node, dict) or node.get(TARGET) != _POISSON:
        return [keys.part("measure")(key, node)]
    budgets = keys.axis(keys.number(above=0))(f"{key}.photons", node.get("photons", 1e6))
    return [keys.part("measure")(key, node | {"photons": photons}) for photons in budgets]


def _bits(key: str, value: Any) -> float:
    if value in (None, math.inf, "inf"):
        return math.inf
    return validate.whole_number(f"{key}, unless it is null (no converter),", value, 1, MAX_BITS)


Noises = Annotated[list[Part], _noises]
Bits = Annotated[Sequence[float], keys.axis(_bits)]
