"""Write a phrase as a person would: its commonest form in the hits, in a heading's letter case."""

from collections import Counter

from sidecar.clustering.phrases import Phrases
from sidecar.text.languages import language, script_of
from sidecar.text.tokens import Tokens
from sidecar.text.words import word_of

_OCCURRENCES_READ = 16
_LONGEST_ACRONYM = 6


class Wording:
    def __init__(self, tokens: Tokens, phrases: Phrases) -> None:
        self._forms, self._rows = tokens.lexicon.forms, tokens.rows
        self._phrases, self._language = phrases, language(tokens.languages[0])

    def spellings(self, phrase: int, most: int | None = None) -> list[str]:
        """The text of the phrase's occurrences."""
        phrases, forms = self._phrases, self._forms
        positions = phrases.positions[phrases.starts[phrase] : phrases.starts[phrase + 1]][:most]
        columns = [self._rows[positions + offset].tolist() for offset in range(phrases.lengths[phrase])]
        return [word_of("".join([forms[row] for row in rows])) for rows in zip(*columns, strict=True)]

    def label(self, phrase: int) -> str:
        spellings = self.spellings(phrase, _OCCURRENCES_READ)
        text = spellings[0] if len(set(spellings)) == 1 else _commonest(spellings)
        text = text.removesuffix("'s").removesuffix("’s")
        if (
            text.isupper()
            and script_of(text) != "Han"
            and len(text) > _LONGEST_ACRONYM
            and text.replace(" ", "").isalpha()
        ):
            words = text.split(" ")
            if max(map(len, words)) > 4:
                text = " ".join(self._language.lower(word) for word in words)
        first, *rest = text.split(" ")
        if self._language.code == "en":
            stop_words = self._language.stop_words
            rest = [word.lower() if _is_minor(word, stop_words) else self._capital(word) for word in rest]
        return " ".join([self._capital(first), *rest])

    def _capital(self, word: str) -> str:
        """Names such as iPhone, node.js and read_csv have their own letter case."""
        if not word.islower() or any(mark in word for mark in "._<") or script_of(word) == "Han":
            return word
        return ("İ" if word[0] == "i" and self._language.code == "tr" else word[0].title()) + word[1:]


def _commonest(spellings: list[str]) -> str:
    """The commonest wording, and of its letter cases the commonest, though capitals beat none."""
    lowered = [spelling.lower() for spelling in spellings]
    wording = max(dict.fromkeys(lowered), key=lowered.count)
    cases = Counter(spelling for spelling, low in zip(spellings, lowered, strict=True) if low == wording)
    # Capitals in a word longer than most acronyms are more likely shouting.
    is_plain = str.islower if len(wording) <= 4 else lambda case: case.islower() or case.isupper()
    return max(cases, key=lambda case: cases[case] * (1 if is_plain(case) else 3))


def _is_minor(word: str, stop_words: frozenset[str]) -> bool:
    return word.lower() in stop_words and not word.isupper()
