"""A job checked against its data, and its distinct cells in an order that they can run in."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from csbench.cells.cell import Cell
from csbench.cells.design import seed_global_generators
from csbench.cells.parts import describe
from csbench.core.errors import InputError
from csbench.results.format import data_facts
from csbench.runner.identity import Identities
from csbench.runner.job import Job


class Shelf:
    """Holds the latest data set only, so that a multirun's memory does not grow with its jobs."""

    def __init__(self) -> None:
        self._held: dict[str, Any] = {}

    def data(self, job: Job) -> Any:
        settings = repr([job.config.get("data"), job.experiment.loading()])
        if settings not in self._held:
            self._held.clear()
            try:
                seed_global_generators(0)
                self._held[settings] = job.experiment.load()
            except Exception as error:
                raise InputError(f"data: {describe(error)}") from None
        return self._held[settings]


class Plan:
    """`stages[i]` holds the cells, by key, whose inputs all lie in earlier stages."""

    def __init__(self, job: Job, shelf: Shelf) -> None:
        self.job, self._shelf = job, shelf
        data = shelf.data(job)
        job.experiment.check(data)
        self.rows = job.experiment.grid(data)
        self.data_facts = data and data_facts(job.data_name, data)
        self.key = Identities((self.data_facts or {}).get("hash"), job.snapshot).key
        self.stages: list[dict[str, Cell]] = []
        self._stage_of: dict[str, int] = {}
        for row in self.rows:
            self.add((*row.cells, *(row.choice.awaits if row.choice else ())))

    def __len__(self) -> int:
        return len(self._stage_of)

    def data(self) -> Any:
        data = self._shelf.data(self.job)
        if data and data_facts(self.job.data_name, data) != self.data_facts:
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
        counts = counts.replace("floor", "lower bound")  # Stored cells keep the older name.
        more = ", and then the chosen ones'," if any(row.choice for row in self.rows) else ""
        return f"{len(self)} cells ({counts}){more} for a table of {len(self.rows)} rows"
