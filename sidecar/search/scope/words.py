"""Choosing the words that tell a topic from the rest of a sample, and packing them into entries."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sidecar.text.languages.language import Grade
from sidecar.text.spans import stretches
from sidecar.text.tokens import Tokens

_LEAST_LIFT = 2.5  # how many times more frequent a word must be inside its topic than outside
_ENTRY_SHARE = 0.4  # rare words share an entry until about this much of the topic holds one of them
_MOST_SPELLINGS = 3


class Vocabulary:
    """The stems of a sample, and the documents that hold each."""

    def __init__(self, tokens: Tokens) -> None:
        positions = (tokens.grades > Grade.STOP).nonzero()[0]
        self._tokens = tokens
        self._positions = positions[tokens.keys[positions].argsort(kind="stable")]
        self._bounds = stretches(tokens.keys[self._positions])
        uses = np.ones(len(positions), bool), tokens.hits[self._positions], self._bounds
        holders = csr_array(uses, shape=(len(self._bounds) - 1, tokens.hit_count), copy=True)
        holders.sum_duplicates()
        self._holdings = holders.T.tocsr()  # (documents, stems)

    def frequencies(self, documents: NDArray[np.intp]) -> NDArray[np.intp]:
        """How many of these documents hold each stem."""
        return np.bincount(self._holdings[documents].indices, minlength=self._holdings.shape[1])

    def entries(self, members: NDArray[np.intp], among: NDArray[np.intp], most_words: int) -> list[str]:
        """Entries for a rule that picks `members` out of the documents `among`."""
        inside = self.frequencies(members)
        stems = (inside >= min(2, len(members))).nonzero()[0]
        inside, overall = inside[stems], self.frequencies(among)[stems]

        share = inside / len(members)
        lift = share * (len(among) - len(members) + 1) / (overall - inside + 1)
        precision = inside / (overall + 2)
        # A topic that is nearly the whole sample has no outside to stand out from.
        telling = (lift > _LEAST_LIFT) | (overall == inside)
        gain = telling * share * np.log1p(lift) * np.sqrt(precision)
        best = (-gain).argsort(kind="stable")[: min(most_words, np.count_nonzero(gain))]

        # The words of an entry get one weight, so they should be about equally reliable.
        best = best[(-precision[best]).argsort(kind="stable")]
        return [
            ", ".join(spelling for stem in stems[pack].tolist() for spelling in self._spellings(stem))
            for pack in _packs(best.tolist(), share)
        ]

    def _spellings(self, stem: int) -> list[str]:
        """The index may not stem, so a query names each common form of the word."""
        positions = self._positions[self._bounds[stem] : self._bounds[stem + 1]]
        _, firsts, counts = np.unique(
            self._tokens.spellings[positions], return_index=True, return_counts=True
        )
        forms: dict[str, str] = {}
        uses: Counter[str] = Counter()
        # Lower case sorts last, and so stands for all the ways to capitalise a form.
        for written, count in sorted(zip(map(self._tokens.written, positions[firsts]), counts, strict=True)):
            forms[written.lower()] = written
            uses[written.lower()] += count
        # A comma would part the entry, as in the number 1,000.
        return [forms[form] for form, _ in uses.most_common(_MOST_SPELLINGS) if "," not in form]


def _packs(words: list[int], shares: NDArray[np.float64]) -> Iterator[list[int]]:
    """The backend's work grows with the entries, and a document seldom holds two rare words anyway."""
    pack: list[int] = []
    for word in words:
        if shares[word] >= _ENTRY_SHARE:
            yield [word]
            continue
        pack.append(word)
        if shares[pack].sum() >= _ENTRY_SHARE:
            yield pack
            pack = []
    if pack:
        yield pack
