"""Decide which phrases may group hits, and how well each would serve as a label."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.phrases import Phrases
from sidecar.clustering.wording import Wording
from sidecar.text.languages import Grade
from sidecar.text.patterns import Patterns
from sidecar.text.spans import is_among, spans
from sidecar.text.tokens import Tokens

_UBIQUITOUS_SHARE = 0.9
_HITS_TO_TELL_UBIQUITY = 8
LENGTH_MERITS = np.array([0, 1, 1.1, 1.05, 0.95, 0.8])
WEAK_EDGE = 0.65
CLAUSE_MERIT = 0.3
LINK_MERIT = 0.85
CAPITAL_MERIT = 0.15
COMPOUND_MERIT = 1.35
FRAGMENT_MERIT = 0.6


@dataclass(frozen=True)
class Candidates:
    muted: NDArray[np.uint64]  # sorted keys of words that must not group hits
    usable: NDArray[np.bool_]  # (phrases,) whether one may group hits
    merits: NDArray[np.float32]  # (phrases,) as a label; 0 for never
    words: NDArray[np.uint64]  # (MAX_WORDS, phrases) keys of the words that set a label apart; else 0


def judge_phrases(
    tokens: Tokens, phrases: Phrases, query_keys: NDArray[np.uint64], excluded: Patterns
) -> Candidates:
    keys, grades = phrases.words(tokens.keys), phrases.words(tokens.grades)
    is_word = phrases.lengths == 1
    banned = _banned(tokens, phrases, excluded) if excluded else np.zeros(len(phrases), bool)
    # A word in nearly every hit tells them apart no better than the query does.
    ubiquitous = phrases.hit_counts >= max(_UBIQUITOUS_SHARE * tokens.hit_count, _HITS_TO_TELL_UBIQUITY)
    muted = np.sort(np.concatenate((query_keys, keys[0, is_word & (ubiquitous | banned)])))
    is_muted = is_among(keys, muted)

    own_grades = grades * ~is_muted
    best_grade, last_grade = own_grades.max(axis=0), grades[phrases.lengths - 1, np.arange(len(phrases))]
    usable = (best_grade > Grade.STOP) & ~banned
    # A number is a name only after a word: "Apollo 13" for the query "apollo".
    is_numbered = (grades[0] == Grade.CONTENT) & (own_grades[1] == Grade.NUMBER) & (phrases.lengths == 2)
    # A stem can join a weak word and a telling one, as with "provides" and "provider". The majority decides.
    is_content = tokens.grades[phrases.positions] == Grade.CONTENT
    mostly_content = 2 * np.bincount(phrases.owners, is_content, len(phrases)) > np.diff(phrases.starts)
    is_label = usable & np.where(is_word, mostly_content, (best_grade == Grade.CONTENT) | is_numbered)

    merits = is_label * LENGTH_MERITS[phrases.lengths] * (1 + CAPITAL_MERIT * phrases.capital_shares)
    merits[(own_grades == Grade.CONTENT).sum(axis=0) > 1] *= COMPOUND_MERIT
    # With a capital, a weak word is likely part of a name: "New York".
    has_weak_edge = ((grades[0] == Grade.WEAK) & (phrases.capital_shares < 0.9)) | (last_grade == Grade.WEAK)
    merits[has_weak_edge] *= WEAK_EDGE
    merits *= LINK_MERIT ** (grades == Grade.STOP).sum(axis=0)
    merits[phrases.is_fragment] *= FRAGMENT_MERIT
    merits[(grades == Grade.CLAUSE).any(axis=0)] *= CLAUSE_MERIT
    return Candidates(muted, usable, merits.astype(np.float32), keys * (own_grades > Grade.STOP))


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
    banned: NDArray[np.bool_] = np.bincount(phrases.owners, inside, len(phrases)) > 0.7 * np.diff(
        phrases.starts
    )
    return banned
