"""Find the words that mark each group best."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from sidecar.clustering.methods.grouping import Grouping
from sidecar.clustering.naming.significance import Contingency
from sidecar.clustering.terms.counts import MIN_HITS, TermCounts
from sidecar.clustering.terms.embeddings import unit_rows
from sidecar.text.spans import bounds_of, spans
from sidecar.text.tokens import Tokens
from sidecar.text.vectors import WordVectors

KEYWORDS = 5  # of each group
HALF_SALIENT = 0.6  # a hit with this count of a word is halfway to being about it
VOTE_POWER = 3  # loose members come and go when the hits change a little, so they have little say
PRECISION_POWER = 0.35
BURSTINESS_POWER = 3
NEARNESS_FLOOR = 0.3


class Keywords(Struct, frozen=True):
    """The best few words of each group, and the first use of each in each of the group's hits."""

    groups: NDArray[np.intp]  # (keywords,)
    words: NDArray[np.intp]  # (keywords,) among the shared words
    scores: NDArray[np.floating]  # (keywords,)
    starts: NDArray[np.intp]  # (keywords + 1,) where each one's uses begin
    owners: NDArray[np.intp]  # (uses,) the keyword
    positions: NDArray[np.intp]  # (uses,) the token

    @property
    def use_counts(self) -> NDArray[np.intp]:
        return self.starts[1:] - self.starts[:-1]

    def means(self, of_uses: NDArray[np.floating | np.bool_]) -> NDArray[np.float64]:
        """From a value for each use, its mean for each keyword."""
        means: NDArray[np.float64] = np.bincount(self.owners, of_uses, len(self.words)) / self.use_counts
        return means


def find_keywords(
    words: TermCounts, grouping: Grouping, table: Contingency, groups: NDArray[np.intp], has_long_texts: bool
) -> Keywords:
    scores = _score_words(words, grouping, table, groups, has_long_texts)
    if grouping.word_weights is not None:
        # The published methods take the words that lead their vectors. Our own score only settles ties.
        scores = (grouping.word_weights[groups] + scores / (1000 * table.sizes[-1])) * (scores > 0)
    count = min(KEYWORDS, scores.shape[1])
    best = np.argpartition(-scores, count - 1, axis=1)[:, :count]
    scores = scores[np.arange(len(scores))[:, None], best]
    kept = (scores > 0).nonzero()
    groups, best, scores = groups[kept[0]], best[kept], scores[kept]

    lengths = words.hit_counts[best]
    cells, owners = spans(words.starts[best], lengths), np.arange(len(best)).repeat(lengths)
    inside = table.members[words.hits[cells], groups[owners]] > 0
    starts = bounds_of(np.bincount(owners[inside], minlength=len(best)))
    return Keywords(groups, best, scores, starts, owners[inside], words.positions[cells[inside]])


def weighed_by_meaning(
    keywords: Keywords, tokens: Tokens, centres: NDArray[np.float32], model: WordVectors
) -> Keywords:
    """Favours words near the meaning of their whole group, as no passing name is, and specific words."""
    if not len(keywords.words):
        return keywords
    steps, rows, scales = tokens.vectors(keywords.positions, model)
    table = steps.astype(np.float32)
    lengths = np.sqrt(np.vecdot(table, table))[rows] + 1e-9
    cosines = (table @ unit_rows(centres).T)[rows, keywords.groups[keywords.owners]] / lengths
    nearness = np.maximum(keywords.means(cosines) + NEARNESS_FLOOR, 0.05)
    return replace(keywords, scores=keywords.scores * nearness * keywords.means(lengths * scales))


def _score_words(
    words: TermCounts, grouping: Grouping, table: Contingency, groups: NDArray[np.intp], has_long_texts: bool
) -> NDArray[np.float32]:
    """(groups, words): how much of the group is about a word, and how much of the word is in the group."""
    # A hit is the more about a word if it has it in its title or uses it again.
    salience = words.counts / (words.counts + np.float32(HALF_SALIENT))
    votes = grouping.sample.strengths[:, groups] ** VOTE_POWER
    recall = (words.by_hit(salience, len(votes)) @ votes).T
    inside = table.counts[groups]
    parents = table.parents[groups]
    around, share = table.counts[parents], table.sizes[groups] / (table.sizes[parents] + 1)
    # Hits that it has by chance do not count, or a word common everywhere would name a faint group.
    precision = (inside - around * share[:, None]) / (around + 1)
    marking = np.flatnonzero((precision > 0) & (inside >= MIN_HITS))  # few, and a power is slow
    scores = np.zeros_like(precision)
    scores.put(marking, precision.take(marking) ** PRECISION_POWER)
    scores *= recall
    if has_long_texts and len(words.keys):
        # A word that is a subject is used again wherever it is used at all, unlike "thing" or "already".
        burstiness = np.add.reduceat(salience, words.starts[:-1]) / (words.hit_counts + 1)
        scores *= burstiness**BURSTINESS_POWER
    return scores
