"""Grow each keyword into the phrase that the group's hits use it in: "chip" into "Clipper chip"."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.naming.keywords import Keywords
from sidecar.clustering.terms.counts import MIN_HITS, TermCounts, find_keys
from sidecar.clustering.terms.phrases import MAX_WORDS, WORD_OFFSETS, Phrases, find_phrases
from sidecar.text.keys import keys_of
from sidecar.text.languages.analysis import STOP_MARK
from sidecar.text.languages.language import Grade
from sidecar.text.spans import bounds_of, stretches
from sidecar.text.tokens import Tokens

# The keyword alone has a merit of 1. A phrase's is its share of the keyword's uses, times these.
BY_WORDS = np.array([0, 0, 2.5, 2.4, 1.9, 1.5])  # stop words aside
SHARE_POWER = 1.3  # a phrase that only half of the uses have would mislead about the others
LINK = 0.85  # for each "of" or "and"
INCOMPLETE = 0.75  # "Disk Quota", where "Exceeded" always follows
WEAK_EDGE = 0.4  # "Using Linq"
BOUND_SHARE = 0.6  # a weak word with this share of its hits in the phrase is part of a name: "Tax Return"
EXCLUSIVITY_POWER = 0.05
MERIT_POWER = 0.6  # how much a phrase's merit counts beside its keyword's score

_ARTICLES = keys_of([STOP_MARK + "the", STOP_MARK + "a"])
_REACH = MAX_WORDS - 1  # of an excerpt, to each side of its keyword
_EXCERPT = np.arange(-_REACH, _REACH + 2)  # its places, of which the last is for a closing break


class Candidate(Struct, frozen=True, order=True):
    score: float
    keyword: int  # among the shared words
    starts: list[int]  # the tokens at which the group's hits use it
    length: int


Found = Iterator[tuple[int, Candidate]]  # each after its group


def find_candidates(tokens: Tokens, words: TermCounts, keywords: Keywords) -> dict[int, list[Candidate]]:
    """Each group's possible labels, best first: every keyword's best phrase, and the keyword alone."""
    if not len(keywords.words):
        return {}
    found: dict[int, list[Candidate]] = {group: [] for group in keywords.groups.tolist()}
    for group, candidate in chain(_alone(tokens, keywords), _best_phrases(tokens, words, keywords)):
        found[group].append(candidate)
    # A word's place among the shared words follows its key, so it settles a tie alike in every sample.
    return {group: sorted(each, reverse=True) for group, each in found.items()}


def _alone(tokens: Tokens, keywords: Keywords) -> Found:
    # A stem can join a weak word and a specific one, as with "provides" and "provider". The majority decides.
    numbers = (keywords.means(tokens.grades[keywords.positions] == Grade.CONTENT) > 0.5).nonzero()[0]
    starts, ones = _pieces(keywords.positions, keywords.starts, numbers), np.ones_like(numbers)
    return _candidates(keywords, numbers, ones, starts, ones)


def _pieces(values: NDArray[np.intp], bounds: NDArray[np.intp], wanted: NDArray[np.intp]) -> list[list[int]]:
    plain, at = values.tolist(), bounds.tolist()
    return [plain[at[piece] : at[piece + 1]] for piece in wanted.tolist()]


def _candidates(
    keywords: Keywords,
    numbers: NDArray[np.intp],
    merits: NDArray[np.float64 | np.intp],
    starts: list[list[int]],
    lengths: NDArray[np.intp],
) -> Found:
    """One candidate for each of the keywords with these numbers."""
    scores = keywords.scores[numbers] * merits**MERIT_POWER
    candidates = map(Candidate, scores.tolist(), keywords.words[numbers].tolist(), starts, lengths.tolist())
    return zip(keywords.groups[numbers].tolist(), candidates, strict=True)


def _best_phrases(tokens: Tokens, words: TermCounts, keywords: Keywords) -> Found:
    # Only the text around the keywords is searched, which is a tenth of a sample of whole documents.
    places = np.minimum(np.maximum(keywords.positions[:, None] + _EXCERPT, -1), len(tokens.keys) - 1)
    places[:, -1] = -1  # the last token is a break
    # Each keyword's excerpts get keys of their own, so that one suffix array serves all without mixing them.
    keys = tokens.keys[places] * (2 * keywords.owners[:, None] + 1).astype(np.uint64)
    phrases = find_phrases(keys.ravel(), tokens.grades[places].ravel())

    owners = np.arange(len(phrases.lengths)).repeat(phrases.starts[1:] - phrases.starts[:-1])
    excerpts, offsets = np.divmod(phrases.positions, len(_EXCERPT))
    has_keyword = (offsets <= _REACH) & (offsets + phrases.lengths[owners] > _REACH)
    uses, starts = (
        np.bincount(owners[has_keyword], minlength=len(phrases.lengths)),
        places.take(phrases.positions),
    )
    begins, numbers = starts[phrases.starts[:-1]], keywords.owners[excerpts[phrases.starts[:-1]]]
    shares: NDArray[np.float64] = np.where(uses >= MIN_HITS, uses / keywords.use_counts[numbers], 0)
    merits = shares**SHARE_POWER * _merits(tokens, words, phrases, begins, uses)

    ranked = np.lexsort((tokens.keys[begins], -merits, numbers))
    best = ranked[stretches(numbers[ranked])[:-1]]
    best = best[merits[best] > 0]
    own_starts = _pieces(starts[has_keyword], bounds_of(uses), best)
    return _candidates(keywords, numbers[best], merits[best], own_starts, phrases.lengths[best])


def _merits(
    tokens: Tokens, words: TermCounts, phrases: Phrases, begins: NDArray[np.intp], uses: NDArray[np.intp]
) -> NDArray[np.float64]:
    """How well each phrase reads as a label."""
    lengths, lasts = phrases.lengths, begins + phrases.lengths - 1
    places = np.where(lengths > WORD_OFFSETS, begins + WORD_OFFSETS, -1)  # (MAX_WORDS, phrases)
    grades, columns = tokens.grades[places], find_keys(words.keys, tokens.keys[places])
    word_counts = (grades > Grade.STOP).sum(axis=0)
    merits: NDArray[np.float64] = BY_WORDS[word_counts] * LINK ** (lengths - word_counts)
    merits[~phrases.is_complete] *= INCOMPLETE

    # A label needs a word that is not the query's, or a number that makes a name of one: "Apollo 13".
    is_content, is_numbered = grades == Grade.CONTENT, grades[1] == Grade.NUMBER
    merits *= (is_content & ((columns >= 0) | is_numbered)).any(axis=0)
    # "Card Was Declined" and "Guess the extension" are pieces of sentences, but "Winnie the Pooh" is a name.
    merits *= ~(grades == Grade.CLAUSE).any(axis=0)
    has_article = (tokens.keys[places[1]] == _ARTICLES[:, None]).any(axis=0)
    merits *= ~has_article | (is_content[0] & tokens.capitals[places[2]])

    # Between equals, "Memory Leak" is better than "Leak Problems", since other groups have problems too.
    hit_counts = words.hit_counts[columns] * (columns >= 0)
    merits *= (uses / np.maximum(hit_counts.max(axis=0), uses + 1)) ** EXCLUSIVITY_POWER

    # Inside a sentence, capitals show that a weak word is part of a name: "New York".
    is_name = is_numbered | (tokens.capitals[begins] & tokens.capitals[lasts] & ~tokens.in_title[begins])
    edges = np.array([np.zeros_like(lengths), lengths - 1]), np.arange(len(lengths))
    is_bound = (hit_counts[edges] > 0) & (uses >= BOUND_SHARE * hit_counts[edges])
    merits *= WEAK_EDGE ** ((grades[edges] == Grade.WEAK) & ~is_bound & ~is_name).sum(axis=0)
    return merits
