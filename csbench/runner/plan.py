"""A job checked against its data, and its distinct cells in an order that they can run in."""

import logging
from collections import Counter
from collections.abc import Iterable

from csbench.cells.cell import Cell
from csbench.cells.design import seed_global_generators
from csbench.cells.parts import describe
from csbench.core import contracts
from csbench.core.errors import InputError
from csbench.core.types import Dataset
from csbench.data.split import without_duplicates
from csbench.results.format import data_facts
from csbench.runner.identity import Identities
from csbench.runner.job import Job

log = logging.getLogger("csbench")


class Shelf:
    """Holds the latest data set only, so that a multirun's memory does not grow with its jobs."""

    def __init__(self) -> None:
        self._held: dict[str, Dataset] = {}

    def data(self, job: Job) -> Dataset | None:
        if (source := job.experiment.source()) is None:
            return None
        if (settings := repr(job.config["data"])) not in self._held:
            self._held.clear()
            try:
                seed_global_generators(0)
                data = contracts.checked_dataset(source.build().load())
            except Exception as error:
                raise InputError(f"data: {describe(error)}") from None
            images = " ({} × {} images)".format(*data.image_shape) if data.image_shape else ""
            test = "" if data.test is None else f", and {len(data.test)} test signals"
            log.info("%d signals of length %d%s%s", *data.signals.shape, images, test)
            self._held[settings] = without_duplicates(data)
        return self._held[settings]


class Plan:
    """`stages[i]` holds the cells, by key, whose inputs all lie in earlier stages."""

    def __init__(self, job: Job, shelf: Shelf) -> None:
        self.job, self._shelf = job, shelf
        data = shelf.data(job)
        job.experiment.check(data)
        self.data_facts = data and data_facts(job.data_name, data)
        self.key = Identities((self.data_facts or {}).get("hash"), job.snapshot).key
        self.stages: list[dict[str, Cell]] = []
        self._stage_of: dict[str, int] = {}
        for row in job.rows:
            self.add((*row.cells, *(row.choice.awaits if row.choice else ())))

    def __len__(self) -> int:
        return len(self._stage_of)

    def data(self) -> Dataset | None:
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
        more = ", and then the chosen ones'," if any(row.choice for row in self.job.rows) else ""
        return f"{len(self)} cells ({counts}){more} for a table of {len(self.job.rows)} rows"
