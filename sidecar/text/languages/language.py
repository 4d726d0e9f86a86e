"""What each language makes of a word: its stem, its parts and how much it says."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import regex
import Stemmer
import stopwordsiso

from sidecar.text.languages.codes import LANGUAGE_NAMES


class Grade:
    """In rising order of meaning. Plain integers, since NumPy is slow to compare with an enum."""

    BREAK = 0  # no word: a phrase ends here
    CLAUSE = 1  # a stop word such as "is" or "my", which makes a phrase read as part of a sentence
    NEGATION = 2  # a stop word such as "not" or "without", which turns the meaning of what follows
    STOP = 3  # counts for nothing, but may stand inside a label
    NUMBER = 4  # may end a phrase, as in "Apollo 13" and "Vitamin A"
    WEAK = 5  # counts for little, and is no label by itself
    CONTENT = 6


# The first language of a script reads that script's words inside any other script's text.
SCRIPT_LANGUAGES = {
    "Han": ("zh", "ja"), "Hiragana": ("ja",), "Katakana": ("ja",), "Hangul": ("ko",), "Thai": ("th",),
    "Cyrillic": ("ru", "uk", "bg", "sr"), "Greek": ("el",), "Arabic": ("ar", "fa", "ur", "ku"),
    "Hebrew": ("he", "yi"), "Devanagari": ("hi", "mr", "ne"), "Tamil": ("ta",), "Armenian": ("hy",),
    "Bengali": ("bn",), "Gujarati": ("gu",),
}  # fmt: skip
_NOT_LATIN = {code for codes in SCRIPT_LANGUAGES.values() for code in codes} - {"sr", "ku"}
_SCRIPT = regex.compile("|".join(rf"(?P<{name}>\p{{{name}}})" for name in SCRIPT_LANGUAGES))
_ACRONYMS = regex.compile(
    r"(?!https)[^aeiouy]{2,}[^aeiouys]s|[cp][dc]s|tvs|djs"
)  # plurals with no vowel: DVDs
_ENGLISH_LINKS = frozenset(
    ["a", "and", "at", "by", "for", "from", "in", "of", "on", "the", "to", "vs", "with"]
)
_TURKISH_VERB = regex.compile(r"..(?:maktadır|mektedir|[ıiuü]yor)(?:lar|ler)?$")
_LETTER = regex.compile(r"\p{L}")
_LONGEST_LISTED_STOP_WORD = 4
_PREFIX_LENGTH = 4
PARTS_PER_WORD = 3
_SNOWBALL = frozenset(Stemmer.algorithms())


def script_of(word: str) -> str | None:
    """None for Latin and for scripts of no known language."""
    match = None if word.isascii() else _SCRIPT.search(word)
    return match.lastgroup if match else None


@dataclass(frozen=True)
class Language:
    code: str
    stop_words: frozenset[str]
    weak_words: frozenset[str]

    def readers(self, words: list[str]) -> Iterator[tuple["Language", list[int]]]:
        """Which language reads the words at which places: this one, except for words in another script."""
        by_script: defaultdict[str | None, list[int]] = defaultdict(list)
        for place, word in enumerate(words):
            by_script[script_of(word)].append(place)
        for script, places in by_script.items():
            codes = (
                SCRIPT_LANGUAGES[script] if script else ("en",) if self.code in _NOT_LATIN else (self.code,)
            )
            yield self if self.code in codes else language(codes[0]), places

    def lower(self, word: str) -> str:
        if self.code == "tr":
            word = word.replace("I", "ı")
        return word.replace("İ", "i").lower()  # Python lowers İ to two characters

    def fold(self, words: list[str]) -> list[str]:
        """The words without the differences that do not matter. None may hold a line break."""
        text = self.lower("\n".join(words) + "\n").replace("’", "'").replace("-", "")
        return text.replace(".\n", "\n").split("\n")[:-1]

    def grade(self, word: str, folded: str) -> int:
        if not word.isalpha() and not _LETTER.search(word):
            return Grade.NUMBER if word[0].isdigit() else Grade.STOP
        if folded in self.stop_words or folded.endswith("'"):
            # US, IT and WHO are names, though a word in a shouted title looks the same.
            if 1 < len(word) < 4 and word.isupper():
                return Grade.WEAK
            return Grade.CLAUSE if self.code == "en" and folded not in _ENGLISH_LINKS else Grade.STOP
        if self.code == "tr" and _TURKISH_VERB.search(folded):
            return Grade.CLAUSE
        if len(folded) == 2 and folded[1] in "的了":  # particles that the segmenter leaves attached
            return Grade.STOP
        if len(folded) == 1:
            script = script_of(word)
            return Grade.WEAK if script == "Han" or word.isupper() else Grade.STOP
        is_scrap = len(word) == 2 and word.isascii() and word.isalpha() and word.islower()
        is_title = word[-1] == "." and not word.isupper()  # Dr.
        return Grade.WEAK if is_scrap or is_title or folded in self.weak_words else Grade.CONTENT

    def stems(self, folded: list[str]) -> list[str]:
        if self.code == "tr":
            # Suffixes follow a name after an apostrophe.
            folded = [word.partition("'")[0] for word in folded]
        elif self.code == "en":
            folded = [
                word[:-1] if word[-1:] == "s" and _ACRONYMS.fullmatch(word) else word for word in folded
            ]
        name = LANGUAGE_NAMES[self.code].lower()
        # A Snowball stemmer must stay in one thread, and a new one costs next to nothing.
        stems = Stemmer.Stemmer(name, 0).stemWords(folded) if name in _SNOWBALL else folded
        # Text typed without Turkish letters, and English names in Turkish text, still meet.
        return [(stem or word).replace("ı", "i") for stem, word in zip(stems, folded, strict=True)]

    def parts(self, folded: str) -> list[str]:
        """Pieces that related words share where no stemmer finds them: characters, or the opening letters."""
        if script_of(folded) == "Han":
            return list(folded[-PARTS_PER_WORD:])
        if self.code == "en" or len(folded) < _PREFIX_LENGTH:
            return []
        return [folded.replace("ı", "i")[:_PREFIX_LENGTH]]


@cache
def language(code: str) -> Language:
    stop_words, weak_words = _own_list(f"{code}.stop"), _own_list(f"{code}.weak")
    if code != "en":
        # The public lists hold real topics too, mostly among their longer words.
        listed = stopwordsiso.stopwords(code)
        short = {word for word in listed if len(word) <= _LONGEST_LISTED_STOP_WORD or code == "th"}
        stop_words, weak_words = stop_words | short, weak_words | (listed - short)
    return Language(code, stop_words, weak_words)


def _own_list(name: str) -> frozenset[str]:
    path = files("sidecar.text.languages") / "lists" / name
    return frozenset(path.read_text(encoding="utf-8").split() if path.is_file() else ())
