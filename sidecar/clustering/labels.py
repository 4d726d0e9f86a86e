"""Name each group by the phrases whose hits best match its own."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.candidates import Candidates
from sidecar.clustering.grouping import Grouping
from sidecar.clustering.phrases import MIN_HITS
from sidecar.clustering.wording import Wording

JOINER = ", "
SHORTLIST = 10
SECOND_SHARE = 0.5
MAX_LABEL_WORDS = 5
RECALL_WEIGHT = 0.5


def name_groups(
    grouping: Grouping,
    overlaps: NDArray[np.float32],
    hit_counts: NDArray[np.intp],
    candidates: Candidates,
    wording: Wording,
) -> list[tuple[str, ...]]:
    """One or two phrases for each group, or none if nothing fits.

    `overlaps` is (groups, phrases): how many of a group's hits hold a phrase.
    """
    if not overlaps.size:
        return [()] * len(grouping.parents)
    sizes = np.count_nonzero(grouping.sample.strengths, axis=0)
    # A subtopic's name must set it apart within its parent; the last row stands for the whole sample.
    surroundings = np.vstack((overlaps, hit_counts))[grouping.parents]
    scores = overlaps / (RECALL_WEIGHT * sizes[:, None] + (1 - RECALL_WEIGHT) * surroundings + 1e-6)
    scores *= candidates.merits * (overlaps >= MIN_HITS)
    shortlists = _best(scores)

    words = candidates.words.T
    taken: defaultdict[int, list[frozenset[int]]] = defaultdict(list)  # by parent
    names: list[tuple[str, ...]] = [()] * len(sizes)
    inherited: dict[int, frozenset[int]] = {-1: frozenset()}
    for group in _naming_order(grouping.parents, sizes.tolist()):
        parent = grouping.parents[group]
        if grouping.label_weights is None or grouping.bases is None:
            options = [(shortlists[group], SECOND_SHARE)] * 2
        else:
            induced = grouping.label_weights[grouping.bases[group], : len(words)] * (scores[group] > 0)
            options = [(shortlist, 0.0) for shortlist in _best(induced)[:2]]
        chosen: list[tuple[int, frozenset[int]]] = []
        for shortlist, least_share in options:
            for phrase, score in shortlist:
                own = frozenset(filter(None, words[phrase].tolist()))
                if own <= inherited[parent] or own in taken[parent]:
                    continue
                if not chosen:
                    chosen, first_score = [(phrase, own)], score
                    break
                if score >= least_share * first_score and own.isdisjoint(chosen[0][1]):
                    chosen.append((phrase, own))
                    break
        taken[parent] += [own for _, own in chosen[:1]]
        inherited[group] = inherited[parent].union(*(own for _, own in chosen))
        names[group] = tuple(wording.label(phrase) for phrase, _ in chosen)
    return names


def _best(scores: NDArray[np.floating]) -> list[list[tuple[int, float]]]:
    """Each row's highest positive scores, with their columns."""
    # A sliver that falls with the column settles ties the same way on every machine.
    scores = scores * np.linspace(1, 1 - 1e-6, scores.shape[1])
    columns = np.argsort(-scores, axis=1)[:, :SHORTLIST]
    values = scores[np.arange(len(scores))[:, None], columns]
    return [
        [(column, value) for column, value in zip(row, row_values, strict=True) if value > 0]
        for row, row_values in zip(columns.tolist(), values.tolist(), strict=True)
    ]


def _naming_order(parents: list[int], sizes: list[int]) -> list[int]:
    """Parents before children, and larger groups choose first."""
    depths: list[int] = []
    for parent in parents:
        depths.append(0 if parent < 0 else depths[parent] + 1)
    return sorted(range(len(parents)), key=lambda group: (depths[group], -sizes[group]))
