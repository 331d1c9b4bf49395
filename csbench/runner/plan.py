"""A job checked against its data, and its distinct cells in an order that they can run in."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import cast

from csbench.cells.cell import Cell
from csbench.core.errors import InputError
from csbench.core.seeds import seed_global_generators
from csbench.core.signals import Signals
from csbench.plugins.parts import describe
from csbench.results.format import data_facts, data_hash
from csbench.runner.identity import Identities
from csbench.runner.job import Job


class Shelf:
    """Holds the latest data set only, so that a multirun's memory does not grow with its jobs."""

    def __init__(self) -> None:
        self._held: dict[str, Signals | None] = {}

    def data(self, job: Job) -> Signals:
        """None for an experiment that reads no data, and so never looks at it."""
        settings = repr(job.experiment.source())
        if settings not in self._held:
            self._held.clear()
            try:
                seed_global_generators(0)
                self._held[settings] = job.experiment.load()
            except Exception as error:
                raise InputError(f"data: {describe(error)}") from None
        return cast(Signals, self._held[settings])


class Plan:
    """`stages[i]` holds the cells, by key, whose inputs all lie in earlier stages."""

    def __init__(self, job: Job, shelf: Shelf) -> None:
        self._shelf, data = shelf, shelf.data(job)
        self.job = job = replace(job, experiment=job.experiment.suited(data))
        job.experiment.check(data)
        self.rows = job.experiment.grid(data)
        self.layout = data and job.experiment.layout(data)
        self.data_facts = self.layout and data_facts(job.data_name, data, self.layout)
        self.key = Identities((self.data_facts or {}).get("hash"), job.snapshot).key
        self.stages: list[dict[str, Cell]] = []
        self._stage_of: dict[str, int] = {}
        for row in self.rows:
            self.add((*row.cells, *(row.choice.awaits if row.choice else ())))

    def __len__(self) -> int:
        return len(self._stage_of)

    def data(self) -> Signals:
        data = self._shelf.data(self.job)
        if self.data_facts and data_hash(data) != self.data_facts["hash"]:
            raise InputError("The data changed while the run was under way. Run it again.")
        return data

    def add(self, cells: Iterable[Cell]) -> int:
        """Place cells and their inputs. Returns the first stage that comes after all of them."""
        after = 0
        for cell in cells:
            if (key := self.key(cell)) not in self._stage_of:
                self._stage_of[key] = stage = self.add(cell.inputs().values())
                if stage == len(self.stages):
                    self.stages.append({})
                self.stages[stage][key] = cell
            after = max(after, self._stage_of[key] + 1)
        return after

    def describe(self) -> str:
        kinds = Counter(cell.kind for stage in self.stages for cell in stage.values())
        counts = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
        more = ", and then the chosen ones'," if any(row.choice for row in self.rows) else ""
        return f"{len(self)} cells ({counts}){more} for a table of {len(self.rows)} rows"
