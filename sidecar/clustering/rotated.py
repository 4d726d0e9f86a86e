"""The default method: SHOC's frame, with axes rotated so that each stands for one group.

docs/method.md says where and why it departs from the paper.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.axes import leading_axes, varimax
from sidecar.clustering.features import Features
from sidecar.clustering.grouping import Grouping, Placement
from sidecar.clustering.membership import Siblings, fit_siblings, regroup, strongest
from sidecar.clustering.merging import merge_groups
from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.similarity import Similarity

STRENGTH = 0.33
MERGE_THRESHOLD = 0.16
CHILD_THRESHOLD = 0.5  # groups more alike than this do not really differ
MIN_PARENT = 10
MIN_SUBTOPIC = 3
AXES = 1.6


def group(features: Features, options: ClusterOptions) -> Grouping:
    similarity = Similarity.to(features)
    matrix = similarity.of(features)
    np.fill_diagonal(matrix, 0)
    degrees = matrix.sum(axis=1)
    mean_degree = float(degrees.mean()) + 1e-9
    # Without this, hits that resemble everything would take the leading axes.
    damping = (degrees + mean_degree) ** -0.5
    axes = _axes(matrix * damping * damping[:, None], options)

    fine = regroup(matrix, strongest(varimax(axes)), damping)
    levels = merge_groups(fine.T @ matrix @ fine, fine.sum(axis=0), _thresholds(options))
    top = regroup(matrix, fine @ levels.pop(), damping)

    families: list[tuple[int, Siblings]] = []
    parents: list[int] = []
    columns = [np.zeros((len(matrix), 0), np.float32)]
    pending = [(-1, np.ones(len(matrix), bool), top, levels)] if top.size else []
    for parent, inside, members, finer in pending:
        siblings, strengths = fit_siblings(
            matrix, members, damping, mean_degree, options.strength or STRENGTH
        )
        strengths *= inside[:, None]
        pending += _subtopics(len(parents), strengths, members, fine, finer)
        families.append((parent, siblings))
        parents += [parent] * members.shape[1]
        columns.append(strengths)
    projection = (axes * damping[:, None]).astype(np.float64)

    def coordinates(similarities: NDArray[np.float32]) -> NDArray[np.float32]:
        return (similarities @ projection).astype(np.float32)

    def place(hits: Features) -> Placement:
        similarities = similarity.of(hits)
        strengths, start = np.zeros((len(similarities), len(parents)), np.float32), 0
        for parent, siblings in families:
            rows = slice(None) if parent < 0 else strengths[:, parent] > 0
            strengths[rows, start : start + len(siblings.sizes)] = siblings.strengths(similarities[rows])
            start += len(siblings.sizes)
        return Placement(strengths, coordinates(similarities))

    sample = Placement(np.concatenate(columns, axis=1), coordinates(matrix))
    return Grouping(parents, sample, place, evidence=_evidence(matrix, sample.strengths, parents))


def _axes(normalised: NDArray[np.float32], options: ClusterOptions) -> NDArray[np.float32]:
    hits = len(normalised)
    count = min(max(int(AXES * min(hits, 625) ** 0.5), options.size + 1), hits // 2)
    values, axes = leading_axes(normalised, count)
    if options.quality and len(values):
        qualities = np.sqrt((values**2).cumsum() / (values**2).sum())
        axes = axes[:, : qualities.searchsorted(options.quality) + 1]
    return axes


def _thresholds(options: ClusterOptions) -> list[float]:
    """One for each level, from the deepest to the top."""
    top = options.merge_threshold or MERGE_THRESHOLD
    deepest = max(options.child_threshold or CHILD_THRESHOLD, top)
    return [
        top + (deepest - top) * level / max(options.depth - 1, 1) for level in reversed(range(options.depth))
    ]


def _subtopics(
    first_column: int,
    strengths: NDArray[np.float32],
    members: NDArray[np.float32],
    fine: NDArray[np.float32],
    levels: list[NDArray[np.float32]],
) -> Iterator[tuple[int, NDArray[np.bool_], NDArray[np.float32], list[NDArray[np.float32]]]]:
    """A large group's parts are the groups that merged into it, at the first level that has several."""
    for column in (members.sum(axis=0) >= MIN_PARENT).nonzero()[0].tolist():
        for depth in reversed(range(len(levels))):
            parts = fine @ levels[depth]
            own = parts * members[:, column, None]
            sizes = own.sum(axis=0)
            own = own[:, (sizes >= MIN_SUBTOPIC) & (2 * sizes > parts.sum(axis=0))]
            if own.shape[1] > 1:
                yield first_column + column, strengths[:, column] > 0, own, levels[:depth]
                break


def _evidence(
    matrix: NDArray[np.float32], strengths: NDArray[np.float32], parents: list[int]
) -> NDArray[np.float32]:
    """How far each group stands out from what chance makes of similarities as scattered as these.

    A group of n hits adds n - 1 times its excess similarity to an eigenvalue, and random noise
    makes eigenvalues in proportion to its spread times the root of the number of hits.
    """
    evidence = np.zeros(len(parents), np.float32)
    everyone = (strengths > 0).astype(np.float32)
    squares = matrix * matrix
    for parent in set(parents):
        columns = [column for column, own in enumerate(parents) if own == parent]
        members = everyone[:, columns]
        inside = np.ones(len(matrix), np.float32) if parent < 0 else everyone[:, parent]
        apart = (members @ members.T == 0) * inside * inside[:, None]
        np.fill_diagonal(apart, 0)
        pairs = max(float(apart.sum()), 1)
        mean = float(np.vdot(apart, matrix)) / pairs
        spread = max(float(np.vdot(apart, squares)) / pairs - mean**2, 1e-6) ** 0.5
        sizes = members.sum(axis=0)
        excess = ((matrix @ members) * members).sum(axis=0) / np.maximum(sizes, 1) - (sizes - 1) * mean
        evidence[columns] = excess / (spread * inside.sum() ** 0.5 + 1e-9)
    return evidence
