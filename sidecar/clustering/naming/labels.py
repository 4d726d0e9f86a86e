"""Choose each group's label from its candidates: one phrase, or two where one would mislead."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from sidecar.clustering.model import Label
from sidecar.clustering.naming.candidates import Candidate
from sidecar.clustering.naming.significance import Contingency
from sidecar.clustering.naming.spelling import spell, spellings
from sidecar.clustering.result import OTHER_TOPICS
from sidecar.clustering.terms.counts import TermCounts
from sidecar.text.languages.language import Grade
from sidecar.text.patterns import Patterns
from sidecar.text.tokens import Tokens

# A second phrase is added if the first leaves out much of the group. Whole documents always have
# runners-up, which would come and go, so there a second must do much more.
SHORT_ENOUGH, LONG_ENOUGH = 0.95, 0.3  # a first keyword in this share of the group's hits needs no second
SHORT_SCORE, LONG_SCORE = 0.2, 0.8  # of the first's score, which a second needs
MAX_LABEL_WORDS = 5
_NEGATED = 0x5555_5555_5555_5555  # turns a word's key into that of its negation

Words = frozenset[int]  # the keys that set a phrase apart: no stop word, and no word of the query


class _Choice(Struct, frozen=True):
    candidate: Candidate
    text: str
    words: Words


class Labeller(Struct, frozen=True):
    tokens: Tokens
    words: TermCounts
    table: Contingency
    muted: Words
    excluded: Patterns
    has_long_texts: bool

    def label_groups(self, candidates: dict[int, list[Candidate]]) -> dict[int, Label]:
        """A group gets no label if no phrase fits it, or if its parent got none."""
        labels: dict[int, Label] = {}
        taken: defaultdict[int, list[Words]] = defaultdict(list)  # under each parent
        inherited: dict[int, Words] = {-1: frozenset()}
        parents, sizes = self.table.parents.tolist(), self.table.sizes.tolist()
        # Parents come before children, and larger groups choose first.
        for group in sorted(candidates, key=lambda group: (parents[group], -sizes[group])):
            parent = parents[group]
            if parent not in inherited:
                continue
            if chosen := self._choose(group, candidates[group], inherited[parent], taken[parent]):
                taken[parent] += [choice.words - inherited[parent] for choice in chosen]
                inherited[group] = inherited[parent].union(*(choice.words for choice in chosen))
                labels[group] = Label(tuple(choice.text for choice in chosen), chosen[0].words)
        return labels

    def excluded_words(self, candidates: dict[int, list[Candidate]]) -> list[int]:
        """The keys of the words in each excluded best label, unless they mostly stand elsewhere."""
        keys = []
        for best in (each[0] for each in candidates.values() if each and self.excluded):
            if self._is_excluded(self._with_negation(best)):
                own = self.tokens.keys[best.starts[0] : best.starts[0] + best.length]
                is_enclosed = np.isin(self.words.keys, own) & (self.words.hit_counts <= 2 * len(best.starts))
                keys += [int(self.words.keys[best.keyword]), *self.words.keys[is_enclosed].tolist()]
        return keys

    def _choose(
        self, group: int, candidates: list[Candidate], inherited: Words, taken: list[Words]
    ) -> list[_Choice]:
        first = next(self._usable(candidates, inherited, taken, frozenset()), None)
        if first is None:
            return []
        enough, least = (LONG_ENOUGH, LONG_SCORE) if self.has_long_texts else (SHORT_ENOUGH, SHORT_SCORE)
        score, keyword, length = first.candidate.score, first.candidate.keyword, first.candidate.length
        if self.table.counts[group, keyword] >= enough * self.table.sizes[group]:
            return [first]
        good = takewhile(lambda second: second.score >= least * score, candidates)
        seconds = self._usable((one for one in good if one.keyword != keyword), inherited, taken, first.words)
        second = next((one for one in seconds if length + one.candidate.length <= MAX_LABEL_WORDS), None)
        return [first, second] if second else [first]

    def _usable(
        self, candidates: Iterable[Candidate], inherited: Words, taken: list[Words], said: Words
    ) -> Iterator[_Choice]:
        """The candidates that say more than the parent's label, a sibling's, or the words already `said`."""
        # Memory views hand out plain integers, which is quicker here than indexing arrays.
        keys, grades = self.tokens.keys.data, self.tokens.grades.data
        adjoining: set[int] = set()
        for plain in candidates:
            span = range(plain.starts[0], plain.starts[0] + plain.length)
            words = frozenset([keys[at] for at in span if grades[at] > Grade.STOP]) - self.muted
            # If a keyword mostly stands beside a word that is said, naming it alone would split their phrase.
            if plain.keyword in adjoining or not said.isdisjoint(words):
                adjoining.add(plain.keyword)
                continue
            candidate = self._with_negation(plain)
            # "Not Received" has nothing in common with "Received".
            if candidate is not plain or Grade.NEGATION in grades[span.start : span.stop]:
                words = frozenset(key ^ _NEGATED for key in words)
            new = words - inherited
            # A reader could not choose between "Clipper" and "Clipper Chip".
            if new and not any(map(new.issubset, taken)) and not any(map(new.issuperset, taken)):
                text = spell(self.tokens, candidate.starts, candidate.length)
                if text.lower() != OTHER_TOPICS.lower() and not self._is_excluded(candidate):
                    yield _Choice(candidate, text, words)

    def _is_excluded(self, candidate: Candidate) -> bool:
        if not self.excluded:
            return False
        uses = self.tokens, candidate.starts, candidate.length
        return any(map(self.excluded.match, {spell(*uses), *spellings(*uses)}))

    def _with_negation(self, candidate: Candidate) -> Candidate:
        """With its negation if most uses have one, as in "not received" or "not been received"."""
        grades, starts = self.tokens.grades.data, candidate.starts
        near, far = [], []
        for start in starts:
            if (before := grades[start - 1]) == Grade.NEGATION:
                near.append(start - 1)
            elif Grade.BREAK < before <= Grade.STOP and grades[start - 2] == Grade.NEGATION:
                far.append(start - 2)
        if 2 * (len(near) + len(far)) <= len(starts):
            return candidate
        return replace(candidate, starts=near or far, length=candidate.length + (1 if near else 2))
