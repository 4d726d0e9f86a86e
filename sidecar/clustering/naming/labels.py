"""Choose each group's label from its candidates: one phrase, or two where one would mislead."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.model import Label
from sidecar.clustering.naming.candidates import Candidate
from sidecar.clustering.naming.significance import Contingency
from sidecar.clustering.naming.spelling import spell, spellings
from sidecar.clustering.result import OTHER_TOPICS
from sidecar.clustering.terms.counts import TermCounts
from sidecar.text.languages.language import Grade
from sidecar.text.patterns import Patterns
from sidecar.text.tokens import Tokens

# A second phrase is added if the first leaves out much of the group.
# Whole documents always have runners-up, which would come and go, so there a second must do much more.
LONG_TEXT_TOKENS = 80  # in a hit, on average
SHORT_ENOUGH, LONG_ENOUGH = 0.95, 0.4  # a first keyword in this share of the group's hits needs no second
SHORT_SCORE, LONG_SCORE = 0.25, 0.8  # of the first's score, which a second needs
MAX_LABEL_WORDS = 5


class _Phrase(NamedTuple):
    text: str
    words: frozenset[int]  # the keys that set it apart: no stop word, and no word of the query


class Labeller(Struct, frozen=True):
    tokens: Tokens
    words: TermCounts
    table: Contingency
    muted: frozenset[int]
    excluded: Patterns

    def label_groups(self, candidates: dict[int, list[Candidate]]) -> dict[int, Label]:
        """A group gets no label if no phrase fits it, or if its parent got none."""
        labels: dict[int, Label] = {}
        taken: defaultdict[int, list[frozenset[int]]] = defaultdict(list)  # under each parent
        inherited: dict[int, frozenset[int]] = {-1: frozenset()}
        parents, sizes = self.table.parents.tolist(), self.table.sizes.tolist()
        # Parents come before children, and larger groups choose first.
        for group in sorted(candidates, key=lambda group: (parents[group], -sizes[group])):
            parent = parents[group]
            if parent in inherited and (
                chosen := self._choose(group, candidates[group], inherited[parent], taken[parent])
            ):
                taken[parent] += [phrase.words - inherited[parent] for phrase in chosen]
                inherited[group] = inherited[parent].union(*(phrase.words for phrase in chosen))
                labels[group] = Label(tuple(phrase.text for phrase in chosen), chosen[0].words)
        return labels

    def excluded_words(self, candidates: dict[int, list[Candidate]]) -> list[int]:
        """The keys of the words in each excluded best label, unless they mostly stand elsewhere."""
        keys = []
        for best in (each[0] for each in candidates.values() if each and self.excluded):
            if self._is_excluded(best.starts, best.length):
                own = self.tokens.keys[best.starts[0] : best.starts[0] + best.length]
                is_enclosed = np.isin(self.words.keys, own) & (self.words.hit_counts <= 2 * len(best.starts))
                keys += [int(self.words.keys[best.keyword]), *self.words.keys[is_enclosed].tolist()]
        return keys

    def _choose(
        self, group: int, candidates: list[Candidate], inherited: frozenset[int], taken: list[frozenset[int]]
    ) -> list[_Phrase]:
        for first in candidates:
            if phrase := self._phrase(first, inherited, taken):
                break
        else:
            return []
        for second in self._seconds(group, first, candidates):
            if (more := self._phrase(second, inherited, taken)) and more.words.isdisjoint(phrase.words):
                return [phrase, more]
        return [phrase]

    def _seconds(self, group: int, first: Candidate, candidates: list[Candidate]) -> list[Candidate]:
        """The candidates that may follow the first, if it leaves out much of the group."""
        is_long = len(self.tokens.keys) > LONG_TEXT_TOKENS * self.tokens.hit_count
        enough, least = (LONG_ENOUGH, LONG_SCORE) if is_long else (SHORT_ENOUGH, SHORT_SCORE)
        if self.table.counts[group, first.keyword] >= enough * self.table.sizes[group]:
            return []
        return [
            second
            for second in candidates
            if second.score >= least * first.score and first.length + second.length <= MAX_LABEL_WORDS
        ]

    def _phrase(
        self, candidate: Candidate, inherited: frozenset[int], taken: list[frozenset[int]]
    ) -> _Phrase | None:
        """None if it is excluded, or if it would say no more than its parent's label or a sibling's."""
        tokens, span = self.tokens, slice(candidate.starts[0], candidate.starts[0] + candidate.length)
        words = frozenset(tokens.keys[span][tokens.grades[span] > Grade.STOP].tolist()) - self.muted
        starts, length = _with_negation(tokens, candidate.starts, candidate.length)
        if length > candidate.length:  # "Not Received" has nothing in common with "Received"
            words = frozenset(key - 1 for key in words)
        new = words - inherited
        if (
            not new
            or any(new <= other or other <= new for other in taken)
            or self._is_excluded(starts, length)
        ):
            return None
        text = spell(tokens, starts, length)
        return None if text.lower() == OTHER_TOPICS.lower() else _Phrase(text, words)

    def _is_excluded(self, starts: NDArray[np.intp], length: int) -> bool:
        if not self.excluded:
            return False
        return any(
            map(
                self.excluded.match,
                {spell(self.tokens, starts, length), *spellings(self.tokens, starts, length)},
            )
        )


def _with_negation(tokens: Tokens, starts: NDArray[np.intp], length: int) -> tuple[NDArray[np.intp], int]:
    """The uses with their negation if most have one, as in "not received" or "not been received"."""
    before = tokens.grades[starts - 1]
    direct = starts[before == Grade.NEGATION]
    farther = starts[(before == Grade.CLAUSE) & (tokens.grades[starts - 2] == Grade.NEGATION)]
    if 2 * (len(direct) + len(farther)) <= len(starts):
        return starts, length
    return (direct - 1, length + 1) if len(direct) else (farther - 2, length + 2)
