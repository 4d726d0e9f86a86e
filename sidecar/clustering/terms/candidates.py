"""Decide which phrases may group hits, and how well each would serve as a label."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.naming.spelling import Wording
from sidecar.clustering.terms.phrases import MAX_WORDS, Phrases
from sidecar.text.keys import keys_of
from sidecar.text.languages.analysis import STOP_MARK
from sidecar.text.languages.language import Grade
from sidecar.text.patterns import Patterns
from sidecar.text.spans import spans
from sidecar.text.tokens import Tokens

GRADE_WEIGHTS = np.array([0, 0, 0, 0, 0.4, 0.4, 1], np.float32)
_PHRASE_WEIGHT = 0.35
_NUMBERED_WEIGHT = 1.5
_UBIQUITOUS_SHARE = 0.9
_HITS_TO_TELL_UBIQUITY = 8
_ENCLOSED_SHARE = 0.7
_ARTICLES = keys_of([STOP_MARK + "the", STOP_MARK + "a"])

# A label's merit is the product of these.
_BY_LENGTH = np.array([0, 1, 1.1, 1.05, 0.95, 0.8])
_TWO_TELLING_WORDS = 1.35  # "Desktop Search" over "Search"
_ALWAYS_CAPITALISED = 1.15
_BY_LINKS = 0.85 ** np.arange(MAX_WORDS)  # "of", "and"
_WEAK_EDGE = 0.65  # "Using Linq"
_FRAGMENT = 0.6  # "Elton"
_CLAUSE = 0.3  # "Card Was Declined"


class Candidates(Struct, frozen=True):
    muted: NDArray[np.uint64]  # the keys of words that must not group hits
    own_grades: NDArray[np.uint8]  # (tokens,)
    weights: NDArray[np.float32]  # (phrases,) for grouping hits; 0 for never
    merits: NDArray[np.float32]  # (phrases,) as a label; 0 for never
    words: NDArray[np.uint64]  # (MAX_WORDS, phrases) keys of the words that set a label apart; else 0


def judge_phrases(
    tokens: Tokens, phrases: Phrases, query_keys: NDArray[np.uint64], excluded: Patterns
) -> Candidates:
    keys, grades = tokens.keys[phrases.words], tokens.grades[phrases.words]
    banned = _banned(tokens, phrases, excluded) if excluded else np.zeros(len(phrases), bool)
    # A word in nearly every hit tells them apart no better than the query does.
    ubiquitous = phrases.hit_counts >= max(_UBIQUITOUS_SHARE * tokens.hit_count, _HITS_TO_TELL_UBIQUITY)
    muted = np.concatenate((query_keys, keys[0][(ubiquitous | banned) & (phrases.lengths == 1)]))
    token_grades = grades_without(tokens, muted)
    own_grades = token_grades[phrases.words]
    is_own, best_grades = own_grades > Grade.STOP, own_grades.max(axis=0)
    usable = (best_grades > Grade.STOP) & ~banned
    # A number is a name only after a word: "Apollo 13" for the query "apollo".
    is_numbered = (grades[0] == Grade.CONTENT) & (own_grades[1] == Grade.NUMBER) & (phrases.lengths == 2)
    merits = (_merits(tokens, phrases, grades, own_grades, is_numbered) * usable).astype(np.float32)
    # A phrase adds little to the words in it, unless it is all that makes them a name.
    weights = GRADE_WEIGHTS.take(best_grades)
    weights[phrases.word_count :] *= _PHRASE_WEIGHT
    weights[is_numbered & (own_grades[0] == 0)] = _NUMBERED_WEIGHT
    return Candidates(muted, token_grades, weights * usable, merits, keys * is_own)


def grades_without(tokens: Tokens, muted: NDArray[np.uint64]) -> NDArray[np.uint8]:
    """Each token's own grade: 0 for a muted word."""
    # This kind compares with each of a few keys in turn, which is quicker than any index.
    grades: NDArray[np.uint8] = tokens.grades * np.isin(tokens.keys, muted, invert=True, kind="sort")
    return grades


def _merits(
    tokens: Tokens,
    phrases: Phrases,
    grades: NDArray[np.uint8],
    own_grades: NDArray[np.uint8],
    is_numbered: NDArray[np.bool_],
) -> NDArray[np.float64]:
    """Both kinds of grades are (MAX_WORDS, phrases)."""
    lengths, telling_words = phrases.lengths, _count(own_grades == Grade.CONTENT)
    # A stem can join a weak word and a telling one, as with "provides" and "provider". The majority decides.
    votes = np.bincount(phrases.owners, (tokens.grades[phrases.positions] == Grade.CONTENT) - 0.5)
    is_label = np.where(lengths == 1, votes > 0, (telling_words > 0) | is_numbered)

    merits: NDArray[np.float64] = is_label * _BY_LENGTH[lengths]
    merits *= 1 + (_ALWAYS_CAPITALISED - 1) * phrases.capital_shares
    merits *= _BY_LINKS.take(_count(grades == Grade.STOP))
    merits[telling_words > 1] *= _TWO_TELLING_WORDS
    # With a capital, a weak word is likely part of a name: "New York".
    opens_weakly = (grades[0] == Grade.WEAK) & (phrases.capital_shares < 0.6)
    ends_weakly = tokens.grades[phrases.words[0] + lengths - 1] == Grade.WEAK
    # Words that hardly occur apart are one name too: "Tax Return".
    merits[(opens_weakly | ends_weakly) & (phrases.stabilities < 0.6)] *= _WEAK_EDGE
    merits[phrases.is_fragment] *= _FRAGMENT
    # A word before an article is a verb ("Guess the Extension"), unless a name follows ("Winnie the Pooh").
    seconds = tokens.keys[phrases.words[1]]
    has_article = (seconds == _ARTICLES[0]) | (seconds == _ARTICLES[1])
    is_command = has_article & ((grades[0] == Grade.WEAK) | ~tokens.capitals[phrases.words[2]])
    merits[is_command | (grades == Grade.CLAUSE).any(axis=0)] *= _CLAUSE
    return merits


def _count(marks: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Of each phrase's words."""
    counts: NDArray[np.uint8] = np.add.reduce(marks.view(np.uint8), axis=0, dtype=np.uint8)
    return counts


def _banned(tokens: Tokens, phrases: Phrases, excluded: Patterns) -> NDArray[np.bool_]:
    """Phrases that the caller excluded, and their pieces that hardly occur elsewhere."""
    wording = Wording(tokens, phrases)
    matches = np.array(
        [any(map(excluded.match, {wording.label(p), *wording.spellings(p)})) for p in range(len(phrases))],
        bool,
    )
    lengths = phrases.lengths[phrases.owners]
    covered = np.zeros(len(tokens.keys), bool)
    covered[spans(phrases.positions[matches[phrases.owners]], lengths[matches[phrases.owners]])] = True
    inside = covered[phrases.positions] & covered[phrases.positions + lengths - 1]
    return np.asarray(np.bincount(phrases.owners, inside) > _ENCLOSED_SHARE * np.diff(phrases.starts))
