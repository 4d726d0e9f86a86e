"""Write a phrase as a person would: in its base form, and in a heading's letter case."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from sidecar.text.languages.codes import script_of
from sidecar.text.languages.language import Grade, Language, language
from sidecar.text.languages.stemming import ARABIC_PREFIX
from sidecar.text.tokens import Tokens

_OCCURRENCES_READ = 60
_USUAL_ACRONYM = 4  # letters; capitals in a longer word are more likely shouting
_LONGEST_ACRONYM = 6
# These decline their nouns. The base form is the subject's, which tends to open its sentence.
_WITH_CASES = frozenset(
    ["cs", "el", "et", "fi", "hr", "hu", "la", "lt", "lv", "pl", "ru", "sk", "sl", "sr", "tr", "uk"]
)
_OPENING_WEIGHT, _GOVERNED_WEIGHT = 5, 0.2
_OBLIQUE_ENDING = re.compile(r"(?:[еуюиіыu]|[оеє]м|[ая]х|ach|em)$")  # of Slavic nouns, mostly
# A longer wording must be this much commoner, so that "Car" and "Cars" do not swap when one hit goes.
_LEAD_OVER_THE_SHORTEST = 2
_DELIBERATE_CASE = 3


def spellings(tokens: Tokens, starts: NDArray[np.intp], length: int) -> list[str]:
    """The different ways in which the phrase that begins at these tokens is written."""
    return list(_weighed_spellings(tokens, starts[:_OCCURRENCES_READ], length))


def spell(tokens: Tokens, starts: NDArray[np.intp], length: int) -> str:
    """The label for the phrase that begins at these tokens."""
    starts, rules = starts[:_OCCURRENCES_READ], language(tokens.languages[0])
    if rules.code in _WITH_CASES and _follows_one_preposition(tokens, starts):
        starts, length = starts - 1, length + 1
    if rules.code != "en" and _ends_in_a_negation(tokens, starts + length):
        starts, length = starts[tokens.grades[starts + length] == Grade.NEGATION], length + 1
    text = _best(_weighed_spellings(tokens, starts, length))
    return _heading(ARABIC_PREFIX.sub("ال", text), rules)


def _follows_one_preposition(tokens: Tokens, starts: NDArray[np.intp]) -> bool:
    """Then the hits hold no base form, and "В Самаре" reads better than "Самаре"."""
    before = tokens.keys[starts - 1]
    return (
        len(starts) > 2 and tokens.grades[starts[0] - 1] == Grade.STOP and bool((before == before[0]).all())
    )


def _ends_in_a_negation(tokens: Tokens, ends: NDArray[np.intp]) -> bool:
    """As in "funktioniert nicht". One that another word follows belongs to that word."""
    negations = ends[tokens.grades[ends] == Grade.NEGATION]
    return bool(2 * np.count_nonzero(tokens.grades[negations + 1] <= Grade.STOP) > len(ends))


def _weighed_spellings(tokens: Tokens, starts: NDArray[np.intp], length: int) -> dict[str, float]:
    occurrences = list(
        zip(*[tokens.words[starts + offset].tolist() for offset in range(length)], strict=True)
    )
    weights: dict[tuple[int, ...], float] = dict(Counter(occurrences))
    if len(weights) > 1 and tokens.languages[0] in _WITH_CASES:
        for words, before in zip(occurrences, tokens.grades[starts - 1].tolist(), strict=True):
            if before <= Grade.STOP:
                weights[words] += (_OPENING_WEIGHT if before == Grade.BREAK else _GOVERNED_WEIGHT) - 1
    weighed: dict[str, float] = {}
    for words, weight in weights.items():
        text = tokens.written(starts[occurrences.index(words)], length)
        is_oblique = tokens.languages[0] in _WITH_CASES and _OBLIQUE_ENDING.search(text)
        weighed[text] = weighed.get(text, 0) + weight * (_GOVERNED_WEIGHT if is_oblique else 1)
    return weighed


def _best(weighed: dict[str, float]) -> str:
    """The best wording, in the letter case that looks most deliberate."""
    if len(weighed) == 1:
        return next(iter(weighed))
    merits = {
        text: weight * (1 if _is_plain(text, weighed) else _DELIBERATE_CASE)
        for text, weight in weighed.items()
    }
    wordings: dict[str, float] = {}
    for text in sorted(merits):
        wordings[text.lower()] = wordings.get(text.lower(), 0) + (weighed if text.isupper() else merits)[text]
    commonest = max(wordings, key=wordings.__getitem__)
    # What the commonest wording ends with is that word without a prefix, as in Hebrew.
    base_forms = [
        wording
        for wording, merit in wordings.items()
        if commonest.endswith(wording)
        or (wording[:3] == commonest[:3] and merit * _LEAD_OVER_THE_SHORTEST >= wordings[commonest])
    ]
    best = min(base_forms, key=lambda wording: (sum(map(str.isalnum, wording)), -wordings[wording]))
    return max((text for text in sorted(merits) if text.lower() == best), key=merits.__getitem__)


def _is_plain(text: str, weighed: dict[str, float]) -> bool:
    """Whether it has the letter case of any word in a sentence, or of a shout: "CAR" beside "car"."""
    return text.islower() or (text.isupper() and (len(text) > _USUAL_ACRONYM or text.lower() in weighed))


def _heading(text: str, rules: Language) -> str:
    text = text.removesuffix("'s").removesuffix("’s")
    first, *rest = (rules.lower(text) if _is_shouted(text) else text).split(" ")
    if rules.code == "en":
        rest = [word.lower() if _is_minor(word, rules) else _capital(word, rules) for word in rest]
    return " ".join([_capital(first, rules), *rest])


def _is_minor(word: str, rules: Language) -> bool:
    plain = word.lower()
    return plain in rules.stop_words and plain not in rules.same_negations and not word.isupper()


def _capital(word: str, rules: Language) -> str:
    """Names such as iPhone, node.js and read_csv have their own letter case."""
    if not word.islower() or "." in word or "_" in word or "<" in word or script_of(word) == "Han":
        return word
    return ("İ" if word[0] == "i" and rules.code == "tr" else word[0].title()) + word[1:]


def _is_shouted(text: str) -> bool:
    if not text.isupper() or len(text) <= _LONGEST_ACRONYM or script_of(text) == "Han":
        return False
    words = text.replace("-", " ").split()
    return all(map(str.isalpha, words)) and max(map(len, words)) > _USUAL_ACRONYM
