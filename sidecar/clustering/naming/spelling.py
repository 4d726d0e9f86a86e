"""Write a phrase as a person would: its commonest form in the hits, in a heading's letter case."""

from sidecar.clustering.terms.phrases import Phrases
from sidecar.text.languages.language import Language, language, script_of
from sidecar.text.tokens import Tokens
from sidecar.text.words import words_of

_OCCURRENCES_READ = 7
_USUAL_ACRONYM = 4  # letters; capitals in a longer word are more likely shouting
_LONGEST_ACRONYM = 6


class Wording:
    def __init__(self, tokens: Tokens, phrases: Phrases) -> None:
        self._forms, self._code = tokens.lexicon.forms, tokens.languages[0]
        # Memory views hand out plain integers, which is quicker here than indexing arrays.
        self._rows, self._positions = tokens.rows.data, phrases.positions.data
        self._starts, self._lengths = phrases.starts.data, phrases.lengths.data

    def spellings(self, phrase: int) -> list[str]:
        """How the phrase's first occurrences are written."""
        start, rows, forms = self._starts[phrase], self._rows, self._forms
        firsts = self._positions[start : self._starts[phrase + 1]][:_OCCURRENCES_READ]
        texts = words_of(forms, list(map(rows.__getitem__, firsts)))
        for offset in range(1, self._lengths[phrase]):
            texts = [text + forms[rows[first + offset]] for text, first in zip(texts, firsts, strict=True)]
        return texts

    def label(self, phrase: int) -> str:
        return _heading(_commonest(self.spellings(phrase)), self._code)


def _commonest(spellings: list[str]) -> str:
    """The commonest wording, in the letter case that looks most deliberate."""
    if spellings.count(spellings[0]) == len(spellings):
        return spellings[0]
    wordings = list(map(str.lower, spellings))

    def preference(text: str) -> tuple[int, int]:
        is_plain = text.islower() or (text.isupper() and len(text) > _USUAL_ACRONYM)
        return wordings.count(text.lower()), spellings.count(text) * (1 if is_plain else 3)

    return max(dict.fromkeys(spellings), key=preference)


def _heading(text: str, code: str) -> str:
    text, rules = text.removesuffix("'s").removesuffix("’s"), language(code)
    first, *rest = (rules.lower(text) if _is_shouted(text) else text).split(" ")
    if code == "en":
        rest = [word.lower() if _is_minor(word, rules) else _capital(word, code) for word in rest]
    return " ".join([_capital(first, code), *rest])


def _is_minor(word: str, rules: Language) -> bool:
    return word.lower() in rules.stop_words and not word.isupper()


def _capital(word: str, code: str) -> str:
    """Names such as iPhone, node.js and read_csv have their own letter case."""
    if not word.islower() or "." in word or "_" in word or "<" in word or script_of(word) == "Han":
        return word
    return ("İ" if word[0] == "i" and code == "tr" else word[0].title()) + word[1:]


def _is_shouted(text: str) -> bool:
    if not text.isupper() or len(text) <= _LONGEST_ACRONYM or script_of(text) == "Han":
        return False
    words = text.replace("-", " ").split()
    return all(map(str.isalpha, words)) and max(map(len, words)) > _USUAL_ACRONYM
