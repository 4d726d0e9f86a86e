"""A batch self-organising map of the reduced vectors, with its U-matrix."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.terms.embeddings import SCALE, rounded, unit_rows

_EPOCHS = 16
_SEED = 0


class SelfOrganisingMap(Struct, frozen=True):
    width: int
    height: int
    codebook: NDArray[np.float32]  # (height * width, axes), row by row

    def cells(self, coordinates: NDArray[np.float32]) -> list[tuple[int, int]]:
        """Each hit's (x, y)."""
        # Rounding makes the products exact, so a hit's cell does not depend on its batch.
        nearest = _nearest(rounded(coordinates), np.rint(self.codebook * SCALE))
        return [(cell % self.width, cell // self.width) for cell in nearest.tolist()]

    def u_matrix(self) -> list[list[float]]:
        """Each cell's mean distance to its neighbours: low inside a group, a ridge between groups."""
        grid = self.codebook.reshape(self.height, self.width, -1)
        totals, counts = np.zeros((2, self.height, self.width))
        for before, after in (np.s_[:-1, :], np.s_[1:, :]), (np.s_[:, :-1], np.s_[:, 1:]):
            distances = np.linalg.norm(grid[after] - grid[before], axis=2)
            for side in before, after:
                totals[side] += distances
                counts[side] += 1
        rows: list[list[float]] = (totals / counts).round(3).tolist()
        return rows


def train_map(coordinates: NDArray[np.float32]) -> SelfOrganisingMap:
    points = unit_rows(coordinates)
    # About two cells a hit leave empty cells for the ridges to run through.
    height = int(np.clip(np.sqrt(1.4 * len(points)), 4, 16))
    width = height * 3 // 2
    y, x = np.divmod(np.arange(height * width, dtype=np.float32), width)
    squared_distances = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2
    codebook = points[np.random.default_rng(_SEED).integers(len(points), size=height * width)]
    for radius in np.geomspace(width / 3, 0.8, _EPOCHS).tolist():
        # The floor keeps a cell far from all hits defined, and the arithmetic out of denormal numbers.
        pull = np.exp(np.maximum(squared_distances * np.float32(-0.5 / radius**2), -30))
        pull = pull[_nearest(points, codebook)]
        codebook = pull.T @ points / pull.sum(axis=0)[:, None]
    return SelfOrganisingMap(width, height, codebook)


def _nearest(points: NDArray[np.float32], codebook: NDArray[np.float32]) -> NDArray[np.intp]:
    nearest: NDArray[np.intp] = (2 * points @ codebook.T - (codebook**2).sum(axis=1)).argmax(axis=1)
    return nearest
