"""Link the hits that resemble the same other hits into small, pure groups.

A hit's profile is its row of the similarities, damped and centred. That is its vector in the matrix's SVD,
rotated so that each axis stands for one sampled hit. While every axis is kept, the decomposition need not
be computed. Nothing here starts from a random point or cuts between two nearly equal singular values,
which is why one hit more or less changes so little.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import linkage
from scipy.linalg import eigh

from sidecar.clustering.methods.rotated.graph import Assignment, Graph, large_groups

# Taking away all that the hits have in common would leave nothing of a sample on one subject.
CENTRING = 0.95
_MOST_AXES = 100
_MAP_AXES = 20


def link_hits(graph: Graph, distance: float, quality: float = 1) -> tuple[Assignment, int]:
    """Each hit's group by average linkage up to this cosine distance, and the number of groups."""
    if len(graph.hits) < 2:
        return np.full(len(graph.hits), -1), 0
    cosines = _cosines(_profiles(graph), quality)
    places = np.arange(len(cosines))
    distances = 1 - cosines[places[:, None] < places]
    tree = linkage(np.maximum(distances, 0, out=distances), "average")
    return _cut(tree, distance)


def _cut(tree: NDArray[np.float64], distance: float) -> tuple[Assignment, int]:
    """What SciPy's `fcluster` gives, without its checks of the tree, which take longer than building it."""
    hit_count, merges = len(tree) + 1, int(tree[:, 2].searchsorted(distance, "right"))
    roots = np.arange(hit_count + merges)
    roots[tree[:merges, :2].astype(np.intp)] = roots[hit_count:, None].copy()
    for _ in range(merges.bit_length()):  # each step doubles the levels that are skipped
        roots = roots[roots]
    return large_groups(roots[:hit_count], len(roots))


def map_projection(graph: Graph) -> NDArray[np.float64]:
    """(sample, axes). Its product with a hit's similarities is the hit's place on the leading axes."""
    axes = _leading_axes(_profiles(graph), _MAP_AXES)[1]
    return (axes * graph.damping[:, None]).astype(np.float64)


def _cosines(profiles: NDArray[np.float32], quality: float) -> NDArray[np.float32]:
    if quality < 1:
        values, axes = _leading_axes(profiles, _MOST_AXES)
        qualities = np.sqrt(np.square(values).cumsum()) / (np.linalg.norm(profiles) + 1e-12)
        profiles = (axes * values)[:, : qualities.searchsorted(quality) + 1]
    profiles /= np.sqrt(np.vecdot(profiles, profiles))[:, None] + np.float32(1e-12)
    return profiles @ profiles.T


def _profiles(graph: Graph) -> NDArray[np.float32]:
    profiles: NDArray[np.float32] = graph.similarities * graph.damping
    profiles *= graph.damping[:, None]
    # A hit counts as its own nearest neighbour, or two hits that are like nothing else would share nothing.
    np.fill_diagonal(profiles, profiles.max(axis=1))
    totals = profiles @ np.ones(len(profiles), np.float32)
    profiles -= totals[:, None] * (totals * np.float32(CENTRING / (float(totals.sum()) + 1e-12)))
    return profiles


def _leading_axes(matrix: NDArray[np.float32], count: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The largest eigenvalues, descending and none below 0, and their vectors as columns."""
    last = len(matrix) - 1
    values, axes = eigh(matrix, subset_by_index=(max(last + 1 - count, 0), last), check_finite=False)
    return np.maximum(values[::-1], 0), axes[:, ::-1]
