"""Every pair of a set, visited in square tiles so that memory does not grow with the pairs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from csbench.core.progress import Ticker
from csbench.secants.cloud import CLOSE, Cloud, squared_norms

TILE = 512


@dataclass(frozen=True)
class Tile:
    """The pairs (i, j), i < j, with i in `rows` and j in `columns`.

    `lengths` are squared distances between the cloud's points. They are infinite where the entry
    is no pair (i ≥ j) and at the `close` pairs, whose positions in the tile are listed.
    """

    rows: slice
    columns: slice
    lengths: np.ndarray
    close: tuple[np.ndarray, ...]

    def close_secants(self, cloud: Cloud) -> Iterator[tuple[tuple[np.ndarray, ...], np.ndarray]]:
        i, j = self.close
        for block, secants in cloud.secant_blocks(i + self.rows.start, j + self.columns.start):
            yield (i[block], j[block]), secants

    def flatten(self, values: np.ndarray) -> np.ndarray:
        """The entries of a tile-shaped array that stand for pairs."""
        if self.rows != self.columns:
            return values.ravel()
        return values[~np.tri(len(values), dtype=bool)]

    def positions(self, count: int) -> np.ndarray:
        """Where the flattened entries stand in the list of all pairs."""
        i, j = np.ogrid[self.rows, self.columns]
        return self.flatten(row_starts(i, count) + j - i - 1)


def row_starts(first: np.ndarray, count: int) -> np.ndarray:
    """The position of pair (i, i + 1) in the list (0, 1), (0, 2), …, (1, 2), …"""
    return first * (2 * count - first - 1) // 2


def pairs_at(positions: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    starts = row_starts(np.arange(count), count)
    first = np.searchsorted(starts, positions, side="right") - 1
    return first, positions - starts[first] + first + 1


def tiles(cloud: Cloud) -> Iterator[Tile]:
    count = len(cloud.points)
    cuts = [slice(start, min(start + TILE, count)) for start in range(0, count, TILE)]
    ticker = Ticker("scanning all pairs")
    for index, rows in enumerate(cuts):
        ticker.update(f"{1 - (1 - index / len(cuts)) ** 2:.0%}")
        for columns in cuts[index:]:
            lengths = _squared_distances(cloud.points, cloud.norms, rows, columns)
            if rows == columns:
                lengths[np.tri(len(lengths), dtype=bool)] = np.inf
            close: tuple[np.ndarray, ...] = (np.empty(0, np.intp),) * 2
            if lengths.min() <= CLOSE * (cloud.norms[rows].max() + cloud.norms[columns].max()):
                limits = CLOSE * (cloud.norms[rows, None] + cloud.norms[columns])
                close = np.nonzero(lengths <= limits)
                lengths[close] = np.inf
            yield Tile(rows, columns, lengths, close)


def gain_tiles(cloud: Cloud, matrix: np.ndarray) -> Iterator[tuple[Tile, np.ndarray]]:
    """Each tile with its pairs' gains; entries that are no pair hold zero."""
    images = cloud.points @ matrix.T
    norms = squared_norms(images)
    for tile in tiles(cloud):
        gains = _squared_distances(images, norms, tile.rows, tile.columns)
        gains /= tile.lengths
        for where, secants in tile.close_secants(cloud):
            gains[where] = squared_norms(secants @ matrix.T)
        yield tile, np.maximum(gains, 0, out=gains)


def total_moment(cloud: Cloud) -> np.ndarray:
    """The sum of vvᵀ over all pairs."""
    points = cloud.points
    degrees = np.zeros(len(points))
    neighbours = np.zeros_like(points)
    moment = np.zeros((points.shape[1],) * 2)
    for tile in tiles(cloud):
        edges = 1 / tile.lengths
        degrees[tile.rows] += edges.sum(axis=1)
        degrees[tile.columns] += edges.sum(axis=0)
        neighbours[tile.rows] += edges @ points[tile.columns]
        for _, secants in tile.close_secants(cloud):
            moment += secants.T @ secants
    cross = points.T @ (degrees[:, None] / 2 * points - neighbours)
    return moment + cross + cross.T


def _squared_distances(
    points: np.ndarray, norms: np.ndarray, rows: slice, columns: slice
) -> np.ndarray:
    distances = points[rows] @ points[columns].T
    distances *= -2
    distances += norms[rows, None]
    distances += norms[columns]
    return distances
