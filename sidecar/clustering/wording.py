"""Write a phrase as a person would: its commonest form in the hits, in a heading's letter case."""

from sidecar.clustering.phrases import Phrases
from sidecar.text.languages import language, script_of
from sidecar.text.tokens import Tokens
from sidecar.text.words import word_of

_OCCURRENCES_READ = 7
_USUAL_ACRONYM = 4  # letters; capitals in a longer word are more likely shouting
_LONGEST_ACRONYM = 6


class Wording:
    def __init__(self, tokens: Tokens, phrases: Phrases) -> None:
        self._forms, self._language = tokens.lexicon.forms, language(tokens.languages[0])
        # Memory views hand out plain integers, which is quicker here than indexing arrays.
        self._rows, self._positions = tokens.rows.data, phrases.positions.data
        self._starts, self._lengths = phrases.starts.data, phrases.lengths.data

    def spellings(self, phrase: int) -> dict[str, int]:
        """How often the phrase's first occurrences are written each way."""
        start, length = self._starts[phrase], self._lengths[phrase]
        end = min(self._starts[phrase + 1], start + _OCCURRENCES_READ)
        rows, form = self._rows, self._forms.__getitem__
        texts = ["".join(map(form, rows[first : first + length])) for first in self._positions[start:end]]
        return {word_of(text): texts.count(text) for text in dict.fromkeys(texts)}

    def label(self, phrase: int) -> str:
        text = _commonest(self.spellings(phrase)).removesuffix("'s").removesuffix("’s")
        first, *rest = (self._language.lower(text) if _is_shouted(text) else text).split(" ")
        if self._language.code == "en":
            rest = [word.lower() if self._is_minor(word) else self._capital(word) for word in rest]
        return " ".join([self._capital(first), *rest])

    def _is_minor(self, word: str) -> bool:
        return word.lower() in self._language.stop_words and not word.isupper()

    def _capital(self, word: str) -> str:
        """Names such as iPhone, node.js and read_csv have their own letter case."""
        if not word.islower() or "." in word or "_" in word or "<" in word or script_of(word) == "Han":
            return word
        return ("İ" if word[0] == "i" and self._language.code == "tr" else word[0].title()) + word[1:]


def _commonest(spellings: dict[str, int]) -> str:
    """The commonest wording, in the letter case that looks most deliberate."""
    if len(spellings) == 1:
        return next(iter(spellings))
    wordings: dict[str, int] = {}
    for text, count in spellings.items():
        wordings[text.lower()] = wordings.get(text.lower(), 0) + count

    def preference(text: str) -> tuple[int, int]:
        is_plain = text.islower() or (text.isupper() and len(text) > _USUAL_ACRONYM)
        return wordings[text.lower()], spellings[text] * (1 if is_plain else 3)

    return max(spellings, key=preference)


def _is_shouted(text: str) -> bool:
    if not text.isupper() or len(text) <= _LONGEST_ACRONYM or script_of(text) == "Han":
        return False
    words = text.replace("-", " ").split()
    return all(map(str.isalpha, words)) and max(map(len, words)) > _USUAL_ACRONYM
