"""A job with its data read, and its distinct cells in the order in which they can be computed."""

import logging
from collections import Counter
from typing import Any

from csbench.cells.parts import describe
from csbench.core import contracts
from csbench.core.errors import InputError
from csbench.core.linalg import energy_of
from csbench.core.types import Dataset
from csbench.data.split import without_duplicates
from csbench.experiments.cells import Cell
from csbench.experiments.design import seed_global_generators
from csbench.runner.identity import Identities
from csbench.runner.job import Job

log = logging.getLogger("csbench")


class Plan:
    """`stages[i]` holds the cells, by key, whose inputs all lie in earlier stages."""

    def __init__(self, job: Job, loaded: dict[str, Dataset | None]) -> None:
        """`loaded` keeps the data sets by their settings, for a multirun's other jobs."""
        self.job = job
        if (settings := repr(job.config.get("data"))) not in loaded:
            loaded[settings] = _load(job)
        self.data = loaded[settings]
        self._identities = Identities(self.data, job.snapshot)
        self.key = self._identities.key
        self.stages: list[dict[str, Cell]] = []
        self._stage_of: dict[str, int] = {}
        for row in job.rows:
            for cell in row.cells:
                self._place(cell)

    def __len__(self) -> int:
        return len(self._stage_of)

    def _place(self, cell: Cell) -> int:
        key = self.key(cell)
        if key not in self._stage_of:
            cell.check(self.data)
            stage = max((self._place(source) + 1 for source in cell.inputs().values()), default=0)
            if stage == len(self.stages):
                self.stages.append({})
            self.stages[stage][key] = cell
            self._stage_of[key] = stage
        return self._stage_of[key]

    def describe(self) -> str:
        kinds = Counter(cell.kind for stage in self.stages for cell in stage.values())
        counts = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
        return f"{len(self)} cells ({counts}) for a table of {len(self.job.rows)} rows"

    def data_facts(self) -> dict[str, Any] | None:
        if self.data is None:
            return None
        return {
            "name": self.job.data_name,
            "hash": self._identities.data,
            "signals": len(self.data.signals),
            "length": self.data.signals.shape[1],
            "test_signals": None if self.data.test is None else len(self.data.test),
            "image_shape": self.data.image_shape,
            "cut_in_pieces": self.data.regions is not None,
        }


def _load(job: Job) -> Dataset | None:
    if job.data is None:
        return None
    try:
        seed_global_generators(0)
        data = contracts.checked_dataset(job.data.build().load())
    except Exception as error:
        raise InputError(f"data: {describe(error)}") from None
    images = " ({} × {} images)".format(*data.image_shape) if data.image_shape else ""
    test = "" if data.test is None else f", and {len(data.test)} test signals"
    log.info("%d signals of length %d%s%s", *data.signals.shape, images, test)
    data = without_duplicates(data)
    if job.config["kind"] == "recovery":
        offset, power = data.signals.mean() ** 2, energy_of(data.signals) / data.signals.size
        if offset > 0.9 * power:
            log.info("An offset is %.1f%% of their power; snr_db counts it.", 100 * offset / power)
    return data
