"""Labelled signals along their principal axes, and the linear directions that tell of targets."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from csbench.core.linalg import fix_signs
from csbench.core.targets import Coding, are_classes
from csbench.priors.folds import folds
from csbench.priors.gaussian import learn_gaussian, principal_axes

# A quantity is cut into so many equally full classes, for discriminants.
SLICES = 8
# Changes of spread are sought along so many axes. To stand out is to pass chance so many times.
LEADING, CLEAR = 32, 1.5
RIDGES = np.geomspace(1e-9, 1e2, 34)
# A ridge is judged on so many signals, after fits to at most so many.
ENOUGH, MOST = 2000, 10_000


def ridge_path(
    points: np.ndarray, table: np.ndarray, kept: np.ndarray, held: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each of RIDGES, a regression on the kept: its error on the held, weights, offsets."""
    middle, centre = points[kept].mean(axis=0), table[kept].mean(axis=0)
    centred = (points[kept] - middle).astype(float)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(kept))
    along = axes.T @ (centred.T @ table[kept]) / len(kept)
    weights = axes @ (along / (variances.clip(0) + RIDGES[:, None])[..., None])
    offsets = centre - middle[None] @ weights
    return (
        ((points[held] @ weights + offsets - table[held]) ** 2).sum(axis=(1, 2)),
        weights,
        offsets,
    )


@dataclass(frozen=True, eq=False)
class Labelled:
    """Signals less their mean are `unit` times `points` @ `axes`. The points' mean square sum is 1.

    `deviations` are theirs along the axes, and `table` holds the coded targets.
    """

    points: np.ndarray
    deviations: np.ndarray
    axes: np.ndarray
    unit: float
    targets: np.ndarray
    table: np.ndarray

    @classmethod
    def of(cls, signals: np.ndarray, targets: np.ndarray) -> "Labelled":
        points = signals - signals.mean(axis=0)
        points /= (peak := max(points.max(), -points.min()))
        if len(points) > MOST:  # Several times quicker, and faint axes matter only with few.
            variances, turns = np.linalg.eigh(points.T @ points)
            axes = turns.T[variances > 1e-12 * variances[-1]][::-1]
        else:
            axes = principal_axes(learn_gaussian(points)["factor"])[1]
        size = np.linalg.norm(points) / np.sqrt(len(points))
        points, unit = points @ (axes.T / size), float(peak * size)
        table = Coding.of(targets).table(targets)
        return cls(
            points,
            np.sqrt(np.einsum("ij,ij->j", points, points) / len(points)),
            axes,
            unit,
            targets,
            table,
        )

    def some(self, numbers: np.ndarray) -> "Labelled":
        own = self.points[numbers]
        parts = {"targets": self.targets[numbers], "table": self.table[numbers]}
        return replace(self, points=own, **parts)

    @property
    def crosses(self) -> np.ndarray:
        """The covariance of the points with the table."""
        return (
            self.points.T @ (self.table - self.table.mean(axis=0, dtype=float)) / len(self.points)
        )

    def least_squares(self, rows: int) -> np.ndarray:
        """Partial least squares: each row covaries most with what the earlier ones leave."""
        covariance, crosses, found = np.diag(self.deviations**2), self.crosses, []
        for _ in range(min(rows, len(crosses))):
            left, values, _ = np.linalg.svd(crosses, full_matrices=False)
            echo = covariance @ left[:, 0]
            if values[0] < 1e-12 or (variance := left[:, 0] @ echo) < 1e-20:
                break
            found.append(left[:, 0])
            crosses = crosses - np.outer(echo, left[:, 0] @ crosses) / variance
            covariance = covariance - np.outer(echo, echo) / variance
        return self.completed(np.reshape(found, (-1, len(crosses))), rows)

    def discriminants(self, rows: int) -> np.ndarray:
        """Fisher's, with the covariance within the classes shrunk as by Ledoit and Wolf."""
        from sklearn.covariance import ledoit_wolf

        members = self.table.astype(float) if are_classes(self.targets) else self._slices()
        members = members[:, members.any(axis=0)]
        counts = members.sum(axis=0)
        means = members.T @ self.points / counts[:, None]
        residuals = self.points - members @ means / members.sum(axis=1, keepdims=True)
        within = ledoit_wolf(residuals, assume_centered=True)[0] + 1e-12 * np.eye(len(self.axes))
        values, vectors = scipy.linalg.eigh((means.T * counts) @ means, within)
        return self.completed(vectors.T[values > 1e-9 * values[-1]][::-1], rows)

    def telling(self, rows: int, ridge: float) -> np.ndarray:
        """Rows along which the table changes with the points, if that variance blurs them.

        First come those of a regression, and then those along which the spread changes (Li's
        principal Hessian directions), each if they stand out from what shuffled targets give.
        """
        sizes, some = (
            np.sqrt(self.deviations**2 + ridge),
            slice(0, None, len(self.table) // MOST + 1),
        )
        points, table = self.points[some] / sizes, self.table[some] - self.table[some].mean(axis=0)
        shuffled = np.random.default_rng(0).permutation(table)
        left, values, _ = np.linalg.svd(self.crosses / sizes[:, None], full_matrices=False)
        is_clear = values > CLEAR * np.linalg.norm(points.T @ shuffled, 2) / len(table)
        leading = (points - points @ left[:, is_clear] @ left[:, is_clear].T)[:, :LEADING]

        def bends(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            moments = np.vstack([(leading.T * column) @ leading for column in columns.T])
            return np.linalg.svd(moments, full_matrices=False)[1:]

        strengths, bent = bends(table)
        bent = bent[strengths > CLEAR * bends(shuffled)[0][0]]
        bent = np.pad(bent, [(0, 0), (0, len(sizes) - bent.shape[1])])
        faint = left.T[~is_clear & (values > 1e-4 * values[0])]
        return self.completed(np.vstack([left.T[is_clear], bent, faint]) / sizes, rows)

    def best_ridge(self, groups: np.ndarray) -> float:
        """The one with which a linear regression of the table does best on signals left out."""
        is_grouped = len(np.unique(groups)) < len(groups)
        errors = np.zeros(len(RIDGES))
        for kept, held in folds(len(groups), None, ENOUGH, groups if is_grouped else None):
            errors += ridge_path(self.points, self.table, kept[:: len(kept) // MOST + 1], held)[0]
        # A sample's regression needs more ridge than that of all the signals.
        best = float(RIDGES[errors.argmin()]) / (len(groups) // MOST + 1)
        # Where nothing is linear the best is endless, but would hide what is not linear as well.
        return min(best, 2 / len(groups))

    def completed(self, found: np.ndarray, rows: int) -> np.ndarray:
        """Rows of length 1. If too few were found, the principal directions of the rest follow."""
        found = found[:rows] / np.linalg.norm(found[:rows], axis=1, keepdims=True)
        if len(found) < min(rows, len(self.axes)):
            free = np.linalg.svd(found)[2][len(found) :]
            turns = np.linalg.eigh((free * self.deviations**2) @ free.T)[1]
            found = np.vstack([found, turns.T[::-1] @ free])[:rows]
        return fix_signs(found)

    def _slices(self) -> np.ndarray:
        ranks = (scipy.stats.rankdata(self.table, "min", axis=0) - 1) * SLICES // len(self.table)
        members = (ranks[..., None] == np.arange(SLICES)).reshape(len(ranks), -1)
        return members.astype(float)
