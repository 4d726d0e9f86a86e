"""Name each group by the phrases whose hits best match its own."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.candidates import Candidates
from sidecar.clustering.evidence import Counts
from sidecar.clustering.grouping import Grouping
from sidecar.clustering.wording import Wording

JOINER = ", "
SHORTLIST = 8
SECOND_SHARE = 0.42  # of the first phrase's score
MAX_LABEL_WORDS = 7
_NEARNESS_FLOOR = 0.3
_SAME_ROOT = 5  # letters

# From (groups, shortlist) phrases to the cosine of each with its group's meaning.
Nearness = Callable[[NDArray[np.intp]], NDArray[np.float32]]


class _Choice(NamedTuple):
    score: float
    phrase: int
    words: frozenset[int]  # those that set it apart: no stop word, and none of the query


def name_groups(
    grouping: Grouping,
    counts: Counts,
    believed: list[bool],
    candidates: Candidates,
    wording: Wording,
    nearness: Nearness | None,
) -> list[tuple[str, ...]]:
    """One or two phrases for each believed group, or none if nothing fits."""
    names: list[tuple[str, ...]] = [()] * len(believed)
    if not counts.fits.size:
        return names
    ranked = _Ranking(grouping, counts.fits * candidates.merits, candidates, nearness)
    taken: defaultdict[int, list[frozenset[int]]] = defaultdict(list)  # under each parent
    inherited: dict[int, frozenset[int]] = {-1: frozenset()}
    for group in _naming_order(grouping.parents, counts.sizes.ravel().tolist()):
        parent = grouping.parents[group]
        if not believed[group] or parent not in inherited:
            continue
        firsts, seconds = (
            (choice for choice in choices if _is_new(choice.words, inherited[parent], taken[parent], parent))
            for choices in ranked.choices(group)
        )
        chosen = _choose(firsts, seconds, wording)
        taken[parent] += chosen.values()
        inherited[group] = inherited[parent].union(*chosen.values())
        names[group] = tuple(chosen)
    return names


class _Ranking:
    """Each group's best phrases for the first place in its label, and for the second."""

    def __init__(
        self,
        grouping: Grouping,
        scores: NDArray[np.float32],
        candidates: Candidates,
        nearness: Nearness | None,
    ) -> None:
        self._words = candidates.words.T
        self._has_second = len(scores) * [True]
        if grouping.label_weights is not None and grouping.bases is not None:
            # Figure 14: each merged group brings its own strongest term. Merit only settles ties.
            bases = [base for merged in grouping.bases for base in (merged[0], merged[:2][-1])]
            induced = grouping.label_weights[bases, : scores.shape[1]] * (1 + 1e-3 * candidates.merits)
            scores = (
                induced
                / np.maximum(induced.max(axis=1, keepdims=True), 1e-9)
                * (scores > 0).repeat(2, axis=0)
            )
            self._has_second = [len(merged) > 1 for merged in grouping.bases]
        phrases, values = _shortlists(scores)
        if nearness:
            values *= np.maximum(nearness(phrases) + _NEARNESS_FLOOR, 0.05)
        order = np.argsort(-values, axis=1, kind="stable")
        rows = np.arange(len(order))[:, None]
        self._lists = list(zip(values[rows, order].tolist(), phrases[rows, order].tolist(), strict=True))
        self._step = len(scores) // len(self._has_second)

    def choices(self, group: int) -> tuple[Iterable[_Choice], Iterable[_Choice]]:
        first = group * self._step
        return self._row(first), self._row(first + self._step - 1) if self._has_second[group] else ()

    def _row(self, row: int) -> Iterable[_Choice]:
        for score, phrase in zip(*self._lists[row], strict=True):
            if score > 0:
                yield _Choice(score, phrase, frozenset(self._words[phrase].tolist()) - {0})


def _shortlists(scores: NDArray[np.floating]) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """The columns of each row's highest scores, and those scores."""
    # The bits of a positive float sort as it does. The column beside them settles ties, for later ones.
    bits = np.maximum(scores, 0, dtype=np.float32).view(np.int32).astype(np.int64)
    best = np.sort(bits << 32 | np.arange(scores.shape[1]), axis=1)[:, : -SHORTLIST - 1 : -1]
    return best & 0xFFFFFFFF, (best >> 32).astype(np.int32).view(np.float32)


def _is_new(
    words: frozenset[int], inherited: frozenset[int], taken: list[frozenset[int]], parent: int
) -> bool:
    if parent < 0:
        return words not in taken
    return not words <= inherited and not any(words <= inherited | other for other in taken)


def _choose(
    firsts: Iterable[_Choice], seconds: Iterable[_Choice], wording: Wording
) -> dict[str, frozenset[int]]:
    first = next(iter(firsts), None)
    if first is None:
        return {}
    text = wording.label(first.phrase)
    for second in seconds:
        if second.score < SECOND_SHARE * first.score:
            break
        if first.words.isdisjoint(second.words) and _adds_to(text, more := wording.label(second.phrase)):
            return {text: first.words, more: second.words}
    return {text: first.words}


def _adds_to(first: str, second: str) -> bool:
    """Whether a second phrase is short enough, and more than the first in a form that the stemmer missed."""
    firsts, seconds = first.lower().split(), second.lower().split()
    if len(firsts) + len(seconds) > MAX_LABEL_WORDS:
        return False
    return not any(
        len(words) == 1 and words[0][:_SAME_ROOT] in other.lower()
        for words, other in ((firsts, second), (seconds, first))
    )


def _naming_order(parents: list[int], sizes: list[int]) -> list[int]:
    """Parents before children, and larger groups choose first."""
    depths: list[int] = []
    for parent in parents:
        depths.append(0 if parent < 0 else depths[parent] + 1)
    return sorted(range(len(parents)), key=lambda group: (depths[group], -sizes[group]))
