"""Write a phrase as a person would: in its base form, and in a heading's letter case."""

import re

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
_WEIGHT_AFTER = {
    Grade.BREAK: _OPENING_WEIGHT,
    **dict.fromkeys((Grade.CLAUSE, Grade.NEGATION, Grade.STOP), _GOVERNED_WEIGHT),
}
_OBLIQUE_ENDING = re.compile(r"(?:[еуюиіыu]|[оеє]м|[ая]х|ach|em)$")  # of Slavic nouns, mostly
# A longer wording must be this much commoner, so that "Car" and "Cars" do not swap when one hit goes.
_LEAD_OVER_THE_SHORTEST = 2
_DELIBERATE_CASE = 3


def spellings(tokens: Tokens, starts: list[int], length: int) -> list[str]:
    """The different ways in which the phrase that begins at these tokens is written."""
    return list(_weighed_spellings(tokens, starts[:_OCCURRENCES_READ], length))


def spell(tokens: Tokens, starts: list[int], length: int) -> str:
    """The label for the phrase that begins at these tokens."""
    starts, rules = starts[:_OCCURRENCES_READ], language(tokens.languages[0])
    if rules.code in _WITH_CASES and _follows_one_preposition(tokens, starts):
        starts, length = [start - 1 for start in starts], length + 1
    if rules.code != "en" and (negated := _before_a_negation(tokens, starts, length)):
        starts, length = negated, length + 1
    text = _best(_weighed_spellings(tokens, starts, length))
    return _heading(ARABIC_PREFIX.sub("ال", text), rules)


def _follows_one_preposition(tokens: Tokens, starts: list[int]) -> bool:
    """Then the hits hold no base form, and "В Самаре" reads better than "Самаре"."""
    before = {tokens.keys.item(start - 1) for start in starts}
    return len(starts) > 2 and len(before) == 1 and tokens.grades.item(starts[0] - 1) == Grade.STOP


def _before_a_negation(tokens: Tokens, starts: list[int], length: int) -> list[int]:
    """The uses such as "funktioniert nicht", if most are. A negation before a word belongs to that word."""
    grades = tokens.grades.data
    negated = [start for start in starts if grades[start + length] == Grade.NEGATION]
    closing = sum(grades[start + length + 1] <= Grade.STOP for start in negated)
    return negated if 2 * closing > len(starts) else []


def _weighed_spellings(tokens: Tokens, starts: list[int], length: int) -> dict[str, float]:
    words, has_cases = tokens.words.data, tokens.languages[0] in _WITH_CASES
    alike: dict[bytes, list[int]] = {}
    for start in starts:
        alike.setdefault(words[start : start + length].tobytes(), []).append(start)
    weighed: dict[str, float] = {}
    for uses in alike.values():
        text = tokens.written(uses[0], length)
        weighed[text] = weighed.get(text, 0) + (_as_base_form(tokens, uses, text) if has_cases else len(uses))
    return weighed


def _as_base_form(tokens: Tokens, uses: list[int], text: str) -> float:
    """How much these uses speak for a spelling, in a language that declines its nouns."""
    weight = sum(_WEIGHT_AFTER.get(tokens.grades.item(start - 1), 1) for start in uses)
    return weight * (_GOVERNED_WEIGHT if _OBLIQUE_ENDING.search(text) else 1)


def _best(weighed: dict[str, float]) -> str:
    """The best wording, in the letter case that looks most deliberate."""
    if len(weighed) == 1:
        return next(iter(weighed))
    wordings: dict[str, float] = {}
    cased: dict[str, tuple[float, str]] = {}  # each wording's best letter case, after its merit
    for text, weight in sorted(weighed.items()):
        wording, merit = text.lower(), weight * (1 if _is_plain(text, weighed) else _DELIBERATE_CASE)
        wordings[wording] = wordings.get(wording, 0) + (weight if text.isupper() else merit)
        if wording not in cased or merit > cased[wording][0]:
            cased[wording] = merit, text
    return cased[_base_form(wordings)][1]


def _base_form(wordings: dict[str, float]) -> str:
    if len(wordings) == 1:
        return next(iter(wordings))
    commonest = max(wordings, key=wordings.__getitem__)
    # What the commonest wording ends with is that word without a prefix, as in Hebrew.
    base_forms = [
        wording
        for wording, merit in wordings.items()
        if commonest.endswith(wording)
        or (wording[:3] == commonest[:3] and merit * _LEAD_OVER_THE_SHORTEST >= wordings[commonest])
    ]
    return min(base_forms, key=lambda wording: (sum(map(str.isalnum, wording)), -wordings[wording]))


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
