"""The conditions of a measurement: the noise model, its level, a converter, and flaws."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from csbench.cells.design import BankCell, DesignCell
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.signals import Signals
from csbench.core.types import TARGET, Config
from csbench.data import scale
from csbench.experiments.common import keys
from csbench.experiments.common.designs import TunableExperiment
from csbench.experiments.common.experiment import unable
from csbench.experiments.common.tuning import Candidate
from csbench.noise.converter import MAX_BITS
from csbench.pipeline.flaws import IDEAL, Flaws
from csbench.pipeline.sensing import Sensing
from csbench.pipeline.task import Trial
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


@dataclass(frozen=True, kw_only=True)
class SensingExperiment(TunableExperiment):
    """It measures test signals, under each of its conditions."""

    noise: Noises
    snr_db: keys.NoiseLevels
    bits: Bits = (math.inf,)
    flaws: Flawed = (Flaws(),)
    design_snr_db: Annotated[float | None, keys.optional(keys.snr)] = None
    test_signals: keys.CountOrAll

    def methods(self) -> dict[str, Part]:
        return self.designers | {self.noise[0].target: self.noise[0]}

    def conditions(self) -> list[Condition]:
        return conditions(self.noise, self.snr_db, self.bits, self.flaws, self.design_snr_db)

    def trial_on(self, data: Signals, number: int) -> Trial:
        """Light keeps its level, unless `zero_level` is set."""
        is_light = self.zero_level is None and self.noise[0].traits.nonnegative
        return replace(self.trial(number), zero_level=0.0 if is_light else self.zero_level)

    def pairs(self, data: Signals) -> Iterator[tuple[Config, list[Candidate]]]:
        """Each row's labels, and every combination of its methods' candidates."""
        raise NotImplementedError

    def winner(self, data: Signals, number: int, row: Config) -> Candidate:
        """Behind the table's row with this number."""
        _, candidates = next(itertools.islice(self.pairs(data), number, None))
        return next(own for own in candidates if not own.text or own.text == row.get("tuned"))

    def told(self, design: DesignCell, budget: str, condition: Condition) -> DesignCell:
        """The cell that makes a matrix or a bank under this condition."""
        design = condition.told_to(design)
        is_adaptive = design.designer.traits.policy
        return BankCell(**vars(design)) if is_adaptive else self.nested(design, budget)

    def check_conditions(self, data: Signals) -> None:
        is_per_row = self.noise[0].traits.noise_level or self.noise[0].traits.nonnegative
        if not is_per_row and (names := unable(self.designers, lambda traits: not traits.policy)):
            raise InputError(
                f"{names}: this noise depends on the whole matrix, and an adaptive design has none "
                "until it has measured. Use noise=common or noise=poisson."
            )
        if data.layout.mask is not None and any(each.has_filter for each in self.flaws):
            raise InputError(
                "A grid with holes cannot be blurred or shifted. Leave those flaws out."
            )
        if self.noise[0].traits.nonnegative and not data.is_complex:
            lowest = min(scale.ends(side)[0] for side in filter(None, (data, data.test)))
            if lowest < (self.zero_level or 0):
                raise InputError(
                    f"This noise counts light, but the signals fall to {lowest:.4g}. They must be "
                    "non-negative: set zero_level to what darkness reads."
                )
