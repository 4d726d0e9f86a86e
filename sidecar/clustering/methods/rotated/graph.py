"""The sampled hits as a graph of similarities, and the groups that pull them."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.text.sparse_product import sum_rows

Labels = NDArray[np.intp]  # each hit's group, counted from 1; 0 for none


class Graph(Struct, frozen=True):
    similarities: NDArray[np.float32]  # (hits, hits), with zeros on the diagonal
    hits: NDArray[np.intp]  # their places in the sample
    mean_degree: float
    damping: NDArray[np.float32]  # without it, hits that resemble everything would lead every group

    @staticmethod
    def of(similarities: NDArray[np.float32]) -> "Graph":
        """Takes the sample's matrix over."""
        count = len(similarities)
        similarities.ravel()[:: count + 1] = 0
        degrees = similarities @ np.ones(count, np.float32)
        mean_degree = float(degrees.sum()) / count + 1e-9
        return Graph(similarities, np.arange(count), mean_degree, (degrees + mean_degree) ** -0.5)

    def among(self, hits: NDArray[np.intp]) -> "Graph":
        similarities = self.similarities.take(hits, axis=0).take(hits, axis=1)
        return Graph(similarities, hits, self.mean_degree, self.damping[hits])

    def regroup(self, labels: Labels, count: int) -> Labels:
        """Move each hit to the one of `count` groups that pulls it most, if any does."""
        places, weights = np.arange(len(labels)), self.damping * (labels > 0)
        sums = sum_rows(self.similarities, places, weights, labels, count + 1)
        pulls = sums - chance_shares(sums, labels, places, weights) * np.add.reduce(sums)
        # Row 0 is all zeros, so it wins where no pull is positive.
        strongest: Labels = pulls.argmax(axis=0)
        return strongest

    def between(self, labels: Labels, count: int) -> NDArray[np.float32]:
        """The total similarity of each two groups' hits."""
        places, ones = np.arange(len(labels)), np.ones(len(labels), np.float32)
        sums = sum_rows(self.similarities, places, ones, labels, count + 1)
        return sum_rows(sums[1:].T.copy(), places, ones, labels, count + 1)[1:]


def chance_shares(
    sums: NDArray[np.float32], labels: Labels, places: NDArray[np.intp], weights: NDArray[np.float32]
) -> NDArray[np.float32]:
    """(labels, 1): the share of any hit's damped similarity that each group would get by chance.

    That is the similarity which the groups have between them, shared out by their total weight.
    """
    totals = sums.dot(weights)
    total, within = sum(totals.tolist()) + 1e-12, float(sums[labels, places].dot(weights))
    chance = (total - within) / max(total - float(totals.dot(totals)) / total, 1e-5 * total)
    shares: NDArray[np.float32] = totals[:, None] * (min(chance, 1) / total)
    return shares


def large_groups(labels: Labels, count: int, least: int) -> tuple[Labels, list[int]]:
    """The labels without the groups of fewer hits, and which groups remain, counted from 0."""
    sizes = np.bincount(labels, minlength=count + 1).tolist()
    kept = [group for group in range(count) if sizes[group + 1] >= least]
    if len(kept) < count:
        renumbered = np.zeros(count + 1, np.intp)
        renumbered[1:][kept] = range(1, len(kept) + 1)
        labels = renumbered[labels]
    return labels, kept
