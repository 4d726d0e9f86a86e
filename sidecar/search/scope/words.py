"""Choosing the words that tell a topic from the rest of a sample, and packing them into entries."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sidecar.clustering.terms.counts import order_by_key
from sidecar.text.languages.language import Grade
from sidecar.text.spans import stretches
from sidecar.text.tokens import Tokens

_LEAST_LIFT = 4  # how many times more frequent a word must be inside its topic than outside
_ENTRY_SHARE = 0.4  # rare words share an entry until about this much of the topic holds one of them
_LEAST_SPELLING_SHARE = 0.15  # of the uses of a stem


class Frequencies(NamedTuple):
    documents: int
    of_stems: NDArray[np.intp]  # how many of those hold each stem


class Vocabulary:
    """The stems of a sample, and the documents that hold each."""

    def __init__(self, tokens: Tokens) -> None:
        positions = (tokens.grades > Grade.STOP).nonzero()[0]
        self._tokens = tokens
        self._positions = positions[order_by_key(tokens.keys[positions])]
        self._bounds = stretches(tokens.keys[self._positions])
        uses = np.ones(len(positions), bool), tokens.hits[self._positions], self._bounds
        holders = csr_array(uses, shape=(len(self._bounds) - 1, tokens.hit_count), copy=True)
        holders.sum_duplicates()
        self._holdings = holders.T.tocsr()  # (documents, stems)

    def frequencies(self, documents: NDArray[np.intp]) -> Frequencies:
        stems = self._holdings[documents].indices
        return Frequencies(len(documents), np.bincount(stems, minlength=self._holdings.shape[1]))

    def entries(self, topic: Frequencies, among: Frequencies, most_words: int) -> list[str]:
        """Entries for a rule that picks a topic's documents out of a larger group."""
        # A word of one document may be a name or a number, and rules are saved and shared.
        stems = (topic.of_stems >= min(2, topic.documents)).nonzero()[0]
        inside, overall = topic.of_stems[stems], among.of_stems[stems]

        share = inside / topic.documents
        lift = share * (among.documents - topic.documents + 1) / (overall - inside + 1)
        precision = inside / (overall + 2)
        # A topic that is nearly the whole sample has no outside to stand out from.
        telling = (lift > _LEAST_LIFT) | (overall == inside)
        gain = telling * share * np.log1p(lift) * precision
        best = (-gain).argsort(kind="stable")[: min(most_words, np.count_nonzero(gain))]

        # The words of an entry get one weight, so they should be about equally reliable.
        best = best[(-precision[best]).argsort(kind="stable")]
        entries = (
            ", ".join(spelling for stem in stems[pack].tolist() for spelling in self._spellings(stem))
            for pack in _packs(best.tolist(), share.tolist())
        )
        return list(filter(None, entries))

    def _spellings(self, stem: int) -> list[str]:
        """The index may not stem, so a query names each common form of the word."""
        positions = self._positions[self._bounds[stem] : self._bounds[stem + 1]]
        spellings = self._tokens.spellings[positions].tolist()
        places = dict(zip(spellings, positions.tolist(), strict=True))
        written = [(self._tokens.written(places[each]), count) for each, count in Counter(spellings).items()]
        forms: dict[str, str] = {}
        uses: Counter[str] = Counter()
        # Lower case sorts last, and so stands for all the ways to capitalise a form.
        for spelling, count in sorted(written):
            forms[spelling.lower()] = spelling
            uses[spelling.lower()] += count
        common = uses.most_common()
        least = min(_LEAST_SPELLING_SHARE * len(positions), common[0][1])
        # A comma would part the entry, as in the number 1,000.
        return [forms[form] for form, count in common if count >= least and "," not in form]


def _packs(words: list[int], shares: list[float]) -> Iterator[list[int]]:
    """The backend's work grows with the entries, and a document seldom holds two rare words anyway."""
    pack: list[int] = []
    for word in words:
        if shares[word] >= _ENTRY_SHARE:
            yield [word]
            continue
        pack.append(word)
        if sum(shares[each] for each in pack) >= _ENTRY_SHARE:
            yield pack
            pack = []
    if pack:
        yield pack
