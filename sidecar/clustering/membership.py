"""Which of several sibling groups a hit joins. Sampled and folded hits go by the same rule."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

PLAINLY_ALIKE = 0.2  # a mean similarity that makes a member, whatever the other members have
SECOND_CLOSENESS = 0.45  # for a second topic: of a typical member's closeness to it,
SECOND_SUPPORT = 0.4  # and of the hit's support for its first
LEAST_FOLDED = 0.2  # strength; a small, tight group would otherwise collect hits that suit no group


@dataclass(frozen=True)
class Graph:
    similarities: NDArray[np.float32]  # (sample, sample), with zeros on the diagonal
    mean_degree: float
    damping: NDArray[np.float32]  # without it, hits that resemble everything would lead every group

    @staticmethod
    def of(similarities: NDArray[np.float32]) -> "Graph":
        """Takes the matrix over."""
        similarities.flat[:: len(similarities) + 1] = 0
        degrees = similarities.sum(axis=1)
        mean_degree = float(degrees.sum()) / len(degrees) + 1e-9
        return Graph(similarities, mean_degree, (degrees + mean_degree) ** -0.5)

    def among(self, hits: NDArray[np.intp]) -> "Graph":
        return Graph(
            self.similarities.take(hits, axis=0).take(hits, axis=1), self.mean_degree, self.damping[hits]
        )

    def regroup(self, members: NDArray[np.float32]) -> NDArray[np.float32]:
        """Move each hit to the group that pulls it most, if any does."""
        weights = members * self.damping[:, None]
        sums = self.similarities @ weights
        return strongest(sums @ _beyond_chance(weights.T @ sums))


def _beyond_chance(between: NDArray[np.float32]) -> NDArray[np.float32]:
    """The matrix that turns a hit's damped similarity to each group into how much the group pulls it.

    It takes away what chance would give: the similarity that the groups have `between` them, shared
    out by their total weight.
    """
    totals = between.sum(axis=1)
    total = max(float(totals.sum()), 1e-12)
    shares = totals / total
    chance = (total - float(between.trace())) / max(total * (1 - float(shares @ shares)), 1e-5 * total)
    matrix: NDArray[np.float32] = np.eye(len(shares), dtype=np.float32) - min(chance, 1) * shares
    return matrix


def strongest(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """(hits, groups) with a 1 at each hit's best score, if that is positive."""
    return (_is_best(scores) & (scores > 0)).astype(np.float32) if scores.size else scores


def _is_best(scores: NDArray[np.float32]) -> NDArray[np.bool_]:
    return np.asarray(scores.argmax(axis=1)[:, None] == np.arange(scores.shape[1]))


class _Measures(NamedTuple):
    """Each is (hits, groups)."""

    pulls: NDArray[np.float32]
    supports: NDArray[np.float32]  # the pull, made comparable between hits and between groups of any size
    means: NDArray[np.float32]  # the mean similarity to the members


@dataclass(frozen=True)
class Siblings:
    weights: NDArray[np.float32]  # (hits, 2 * groups + 1): for pulls, for sums over members, and ones
    sizes: NDArray[np.float32]
    mean_degree: float
    least_support: float
    outside: NDArray[np.float32]  # each group's mean similarity to its siblings' hits
    contrast: NDArray[np.float32]  # how much higher that is among its own

    def strengths(self, similarities: NDArray[np.float32]) -> NDArray[np.float32]:
        """(hits, groups) for hits outside the graph, from their similarities to those in it."""
        # Summing in double precision keeps the outcome the same however BLAS splits a batch.
        sums = (similarities.astype(np.float64) @ self.weights).astype(np.float32)
        strengths = self._judge(_measure(sums, self.sizes, self.mean_degree))
        strengths[strengths < LEAST_FOLDED] = 0
        return strengths

    def _judge(self, measures: _Measures) -> NDArray[np.float32]:
        pulls, supports, means = measures
        closeness = np.maximum((means - self.outside) / self.contrast, 0.01)
        is_first = _is_best(pulls)
        first_supports = supports[is_first][:, None]
        is_close = (closeness >= SECOND_CLOSENESS) | (means - self.outside >= PLAINLY_ALIKE)
        is_second = is_close & (supports >= SECOND_SUPPORT * first_supports)
        is_firm = (supports > self.least_support) | ((means >= PLAINLY_ALIKE) & (pulls > 0))
        # A typical member gets two thirds.
        return np.asarray(closeness / (closeness + 0.5) * ((is_first | is_second) & is_firm), np.float32)


def fit_siblings(
    graph: Graph, members: NDArray[np.float32], strength: float
) -> tuple[Siblings, NDArray[np.float32]]:
    """The rule, and the sample's strengths. A hit needs `strength` times the median member's support."""
    damped, sizes = members * graph.damping[:, None], members.sum(axis=0)
    weights = np.concatenate((damped, members, np.ones((len(members), 1), np.float32)), axis=1)
    sums = graph.similarities @ weights
    beyond_chance = _beyond_chance(damped.T @ sums[:, : len(sizes)])
    for columns in weights, sums:
        columns[:, : len(sizes)] = columns[:, : len(sizes)] @ beyond_chance
    # The graph has no diagonal, so a sampled hit is compared with the other members only.
    measures = _measure(sums, sizes - members, graph.mean_degree)
    supports = np.sort(measures.supports[members > 0])
    between = members.T @ measures.means
    inside = between.diagonal()
    outside = (between.sum(axis=0) - inside) / np.maximum(len(supports) - sizes, 1)
    least_support = max(strength * float(supports[len(supports) // 2]), 0)
    contrast = np.maximum(inside / sizes - outside, 1e-6)
    siblings = Siblings(weights, sizes, graph.mean_degree, least_support, outside, contrast)
    return siblings, siblings._judge(measures)


def _measure(sums: NDArray[np.float32], sizes: NDArray[np.float32], mean_degree: float) -> _Measures:
    """`sums` are the hits' similarities times the weights."""
    count = sizes.shape[-1]
    pulls = sums[:, :count].copy()
    return _Measures(
        pulls, pulls / ((sums[:, -1:] + mean_degree) * np.sqrt(sizes)), sums[:, count:-1] / sizes
    )
