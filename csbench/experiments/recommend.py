"""What to deploy: the designer and decoder that do best on validation signals, as a codec."""

from __future__ import annotations

import contextlib
import functools
import itertools
import warnings
from collections.abc import Callable, Collection, Sized
from dataclasses import dataclass, replace
from typing import Annotated, Self, cast

from csbench.cells.cell import Cell, Choice, Row
from csbench.cells.recovery import RecoveryCell
from csbench.core.errors import InputError
from csbench.core.signals import Signals
from csbench.core.types import Config
from csbench.experiments.common.codecs import codec_of
from csbench.experiments.common.fewest_rows import FewestRowsCell
from csbench.experiments.common.tuning import Candidate, Ending
from csbench.experiments.recovery import Recovery
from csbench.pipeline.codec import Codec
from csbench.pipeline.codec_file import NotStorableError
from csbench.plugins.parts import Part
from csbench.report.kinds.recommend import RecommendReport
from csbench.results.folders import Folder

CODEC = "codec.npz"


@dataclass(frozen=True, kw_only=True)
class Recommend(Recovery):
    presentation = RecommendReport()

    # A sentence for the report, which only `suited` sets.
    left_out: Annotated[str, lambda key, value: ""] = ""

    def __post_init__(self) -> None:
        axes: dict[str, Sized] = {"rows": self.ratios() or self.rows or (), "energy": self.energy}
        axes |= {"the target": self.targets()}
        for key, values in (
            axes | {"snr_db, photons, bits and each flaw": self.conditions()}
        ).items():
            if len(values) > 1:
                raise InputError(
                    f"A codec is for one value of {key}. Give one, or sweep them with --multirun."
                )

    @classmethod
    def from_config(cls, config: Config, name: str, given: Collection[str] = ()) -> Self:
        """A target takes the place of the rows, and its score chooses."""
        found = super().from_config(config, name, given)
        if not found.targets():
            return found
        if "rows" in given or found.ratio:
            raise InputError("With a target, recommend finds the rows. Leave out rows and ratio.")
        config["choose_by"] = found.targets()[0].score
        return replace(found, choose_by=config["choose_by"], rows=[1])

    def suited(self, data: Signals) -> Self:
        """Without the methods that cannot take the signals. If none can, `check` says why."""
        sides = self.designers, self.decoders
        causes = [{label: self._cause(part, data) for label, part in s.items()} for s in sides]
        designers, decoders = (
            {label: part for label, part in side.items() if not own[label]}
            for side, own in zip(sides, causes, strict=True)
        )
        notes = [f"{label}, which {why}" for own in causes for label, why in own.items() if why]
        if not (notes and designers and decoders):
            return self
        warnings.warn(note := f"Left out of the shortlist: {'; '.join(notes)}.", stacklevel=2)
        return replace(self, designers=designers, decoders=decoders, left_out=note)

    def _cause(self, method: Part, data: Signals) -> str:
        layout = self.layout(data)
        for traits in (each.traits for each in method.candidates().values()):
            if data.is_complex and not traits.complex:
                return "takes only real signals"
            if layout.shape is None and not traits.operators:
                return "needs a block for these signals"
            if traits.longest and layout.length > traits.longest:
                return f"takes at most {traits.longest:,} values"
            if traits.targets:
                return "designs for targets"
        return ""

    def facts(self) -> Config:
        return super().facts() | {"left_out": self.left_out}

    def check(self, data: Signals) -> None:
        if self.targets() and data.is_whole and not self._block(data):
            raise InputError("The search for the fewest rows needs blocks. Set block.")
        super().check(data)

    def validates(self) -> bool:
        return True

    def grid(self, data: Signals) -> list[Row]:
        table = []
        for number, trial in itertools.groupby(self.pairs(data), lambda pair: pair[0]["trial"]):
            if not self.targets():
                table += self._rows(list(trial))
                continue
            search = FewestRowsCell(self, number, self.targets()[0], self.layout(data).length)
            at = functools.cache(functools.partial(self._rows_at, data, number))
            for place, (labels, _) in enumerate(trial):
                unknown = {key: None for key in ("rows", "ratio", "energy") if key in labels}
                decide = functools.partial(_after_search, search, at, place)
                table.append(Row(labels | unknown, (), Choice((search,), decide)))
        return self.with_originals(data, table)

    def at(self, rows: int) -> Recommend:
        """With a fixed count, at which an adaptive design does not stop early."""
        return replace(self, rows=[rows], target_mse=None, target_psnr_db=None, target_prd=None)

    def rehearsals(self, data: Signals, trial: int, rows: int) -> tuple[Cell, ...]:
        return cast(Choice, self._rows_at(data, trial, rows)[0].choice).awaits

    def with_error_bars(self, codec: Codec, data: Signals, number: int, row: Config) -> Codec:
        own = self.at(int(row["rows"])) if self.targets() else self
        return Recovery.with_error_bars(own, codec, data, number, row)

    def _rows_at(self, data: Signals, trial: int, rows: int) -> list[Row]:
        return self._rows([pair for pair in self.at(rows).pairs(data) if pair[0]["trial"] == trial])

    def _rows(self, pairs: list[tuple[Config, list[Candidate]]]) -> list[Row]:
        """Of one trial."""
        rehearsals = tuple(each.rehearsal for _, candidates in pairs for each in candidates)
        starts = itertools.accumulate((len(candidates) for _, candidates in pairs), initial=0)
        return [
            Row(labels, (), Choice(rehearsals, functools.partial(self._decide, candidates, start)))
            for (labels, candidates), start in zip(pairs, starts, strict=False)
        ]

    def _decide(
        self, candidates: list[Candidate], start: int, endings: list[Ending]
    ) -> tuple[Config, tuple[Cell, ...]]:
        """`endings` are those of the whole trial, among which this pair's begin at `start`."""
        criterion, own = self.criterion(), range(start, start + len(candidates))
        values, cells = criterion.decide(candidates, endings[own.start : own.stop])
        if (is_chosen := criterion.best(endings) in own) and isinstance(cells[-1], RecoveryCell):
            cells = (*cells[:-1], replace(cells[-1], forecasts=True))
        return values | {"chosen": is_chosen}, cells

    def publish(self, rows: list[Config], folder: Folder) -> None:
        """A codec is only ever replaced by another, so a rerun that fails loses none."""
        for row in rows:
            if row.get("chosen") and row["trial"] == 0 and row["status"] == "ok":
                with contextlib.suppress(NotStorableError):
                    folder.write(CODEC, bytes(codec_of(row, folder, self.decoders)))
                    row["codec"] = CODEC
                    return
        if all(row["status"] != "pending" for row in rows) and (folder.path / CODEC).is_file():
            message = f"This run made no codec. {folder / CODEC} is still that of an earlier one."
            warnings.warn(message, stacklevel=1)


def _after_search(
    search: Cell, at: Callable[[int], list[Row]], place: int, endings: list[Ending]
) -> tuple[Config, tuple[Cell, ...] | Choice]:
    """The row goes on as that of a run with the count that was found."""
    if isinstance(found := endings[0], str):
        return {}, (search,)
    row = at(found["rows"])[place]
    return row.labels, cast(Choice, row.choice)
