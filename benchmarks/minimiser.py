"""csbench's L-BFGS against SciPy's L-BFGS-B, as the inner minimiser of minimax. CPU time.

SciPy gets the same preconditioner, as a change of variables, and also twice the effort.
"""

import argparse
import time
from unittest import mock

import numpy as np
import scipy.optimize
from common import record

import csbench
from csbench.core.linalg import single_thread
from csbench.designers import Minimax
from csbench.fitting import lbfgs, ric_fit

SEEDS = range(3)


class ScipyLbfgs:
    def __init__(self, precondition):
        self._precondition = precondition

    def forget(self):
        """SciPy's keeps nothing between calls."""

    def minimise(self, objective, point, steps):
        scales = np.sqrt(self._precondition(np.ones_like(point)))

        def in_scaled_variables(flat):
            value, gradient = objective(flat.reshape(point.shape).astype(point.dtype) * scales)
            return value, (gradient * scales).ravel().astype(float)

        options = {"maxiter": steps, "maxcor": lbfgs.MEMORY, "ftol": 0, "gtol": 0}
        start = (point / scales).ravel().astype(float)
        found = scipy.optimize.minimize(
            in_scaled_variables, start, jac=True, method="L-BFGS-B", options=options
        )
        return found.x.reshape(point.shape).astype(point.dtype) * scales


def compare(name, signals, rows, energy):
    row = {"data": name, "rows": rows, "budget": energy}
    rivals = {"own": (lbfgs.Lbfgs, 1), "scipy": (ScipyLbfgs, 1), "scipy_twice": (ScipyLbfgs, 2)}
    for label, (minimiser, effort) in rivals.items():
        started = time.process_time()
        with mock.patch.object(ric_fit, "Lbfgs", minimiser):
            designs = [
                Minimax(effort).design(csbench.Secants(signals), rows, energy, s) for s in SEEDS
            ]
        row[f"{label}_seconds"] = (time.process_time() - started) / len(SEEDS)
        row[f"{label}_ric"] = np.mean([design.info["ric"] for design in designs])
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("mnist", help="the MNIST test images")
    squares = csbench.translating_squares()
    images = csbench.load_signals(parser.parse_args().mnist)[:800]
    cases = [("squares", squares, 20, None), ("squares", squares, 10, 25.0)]
    with single_thread():
        record("minimiser", [compare(*case) for case in [*cases, ("mnist800", images, 42, None)]])


if __name__ == "__main__":
    main()
