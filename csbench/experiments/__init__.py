"""Experiments: each module reads a config, lists its cells, and computes one.

`rows(options)` checks the config at once, and returns the table's rows with the cells behind them.
"""

from collections.abc import Callable

from csbench.experiments import decode, phase_transition, recovery, ric, theory
from csbench.experiments.cells import Row
from csbench.experiments.options import Options

KINDS: dict[str, Callable[[Options], list[Row]]] = {
    "ric": ric.rows,
    "recovery": recovery.rows,
    "theory": theory.rows,
    "phase_transition": phase_transition.rows,
    "decode": decode.rows,
}
