"""What each language makes of a word: its stem, its parts and how much it says."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property

import stopwordsiso
from icu4py.messageformat import MessageFormat

from sidecar.text.languages.codes import script_of, word_list
from sidecar.text.languages.stemming import stems

PARTS_PER_WORD = 3
WELL_STEMMED = frozenset(["en", "es", "fr", "it", "pt"])  # and write few compounds, so parts add only noise


class Grade:
    """In rising order of meaning. Plain integers, since NumPy is slow to compare with an enum."""

    BREAK = 0  # no word: a phrase ends here
    CLAUSE = 1  # a stop word such as "is" or "my", which makes a phrase read as part of a sentence
    NEGATION = 2  # a stop word such as "not" or "without", which turns the meaning of what follows
    STOP = 3  # counts for nothing, but may stand inside a label
    NUMBER = 4  # may end a phrase, as in "Apollo 13" and "Vitamin A"
    WEAK = 5  # counts for little, and is no label by itself
    CONTENT = 6


_ENGLISH_LINKS = frozenset(
    ["a", "and", "at", "by", "for", "from", "in", "of", "on", "the", "to", "vs", "with"]
)
# English is quoted in every language, and is often tagged as another.
_STOP_WORDS_EVERYWHERE = frozenset([
    "the", "and", "of", "with", "for", "from", "that", "this", "you", "your", "have", "are", "was",
    "were",
])  # fmt: skip
# These languages inflect a verb in so many ways that no list could hold its forms.
_VERBS = {
    "tr": re.compile(r"..(?:maktadır|mektedir|[ıiuü]yor)(?:lar|ler)?$"),
    "ko": re.compile(
        r"(?:니다|니까|[어아여해세예에네나까데돼고지]요|[했됐었았였겠한된는있없않]다|지만|는데)$|^[하되][는고여어]$"
    ),
    # Japanese writes its endings and particles in hiragana, and few nouns.
    "ja": re.compile(
        r"^[ぁ-ゖ]{1,2}$|^[ぁ-ゖ]*(?:ま[すせし]|で[すしき]|[てで][いおく]|[あなお][りるっ]|ない|なか|ください|られ|[っしれ][たて]$)[ぁ-ゖ]*$"
    ),
}
# In letters, of a word from a public list; elsewhere 4. Scripts without vowels have shorter words.
_LONGEST_STOP_WORD = {"ar": 2, "fa": 2, "he": 2, "th": 40}
_OPENING_LENGTHS = (4, 6)


@dataclass(frozen=True)
class Language:
    code: str
    stop_words: frozenset[str]
    weak_words: frozenset[str]

    def lower(self, word: str) -> str:
        if self.code == "tr":
            word = word.replace("I", "ı")
        return word.replace("İ", "i").lower()  # Python lowers İ to two characters

    def fold(self, words: list[str]) -> list[str]:
        """The words without the differences that do not matter. None may hold a line break."""
        text = self.lower("\n".join(words) + "\n").replace("’", "'").replace("-", "")
        if self.code in ("fa", "ur"):
            text = text.replace("ي", "ی").replace("ك", "ک")  # as typed on an Arabic keyboard
        return text.replace(".\n", "\n").split("\n")[:-1]

    def grades(self, words: list[str], folded: list[str]) -> list[int]:
        listed, verbs = self._listed_grades, _VERBS.get(self.code)
        grades = [
            listed.get(plain) or (Grade.CONTENT if len(word) > 2 and word.isalpha() else _grade(word, plain))
            for word, plain in zip(words, folded, strict=True)
        ]
        if verbs:
            pairs = zip(grades, folded, strict=True)
            return [
                Grade.CLAUSE if grade > Grade.STOP and verbs.search(word) else grade for grade, word in pairs
            ]
        return grades

    def stems(self, folded: list[str]) -> list[str]:
        return stems(folded, self.code)

    def parts(self, folded: str) -> list[str]:
        """Pieces that related words share where no stemmer finds them: characters, or the opening letters."""
        if script_of(folded) == "Han":
            return list(folded[-PARTS_PER_WORD:])
        if self.code in WELL_STEMMED:
            return []
        # Hebrew and Arabic words open with an article or a preposition.
        word = self.stems([folded])[0] if self.code in ("he", "ar") else folded.replace("ı", "i")
        return list(dict.fromkeys(word[:length] for length in _OPENING_LENGTHS if len(folded) >= length))

    @cached_property
    def same_negations(self) -> dict[str, str]:
        """So that "never arrived" and "hasn't arrived" are the phrase "not arrived"."""
        negations = word_list("negations", self.code) if self.code == "en" else ()
        return {word: "not" for word in negations if word not in ("no", "without")}

    @cached_property
    def _listed_grades(self) -> dict[str, int]:
        grades = dict.fromkeys(self.weak_words | _calendar_words(self.code), Grade.WEAK)
        grades |= dict.fromkeys(self.stop_words | _STOP_WORDS_EVERYWHERE, Grade.STOP)
        if self.code == "en":
            grades |= dict.fromkeys(self.stop_words - _ENGLISH_LINKS, Grade.CLAUSE)
        return grades | dict.fromkeys(word_list("negations", self.code), Grade.NEGATION)


@cache
def language(code: str) -> Language:
    stop_words, weak_words = word_list("stop", code), word_list("weak", code)
    if code != "en":
        # The public lists hold real topics too, mostly among their longer words.
        listed = stopwordsiso.stopwords(code)
        short = {word for word in listed if len(word) <= _LONGEST_STOP_WORD.get(code, 4)}
        stop_words, weak_words = stop_words | short, weak_words | (listed - short)
    return Language(code, stop_words, weak_words)


def _grade(word: str, folded: str) -> int:
    """Of a word on no list that is short or has more than letters."""
    if not any(map(str.isalpha, word)):
        return Grade.NUMBER if word[0].isdigit() else Grade.STOP
    # An elided article, or a Chinese particle that the segmenter left attached.
    if folded.endswith("'") or (len(folded) == 2 and folded[1] in "的了"):
        return Grade.STOP
    if len(folded) == 1:
        return Grade.WEAK if script_of(word) == "Han" or word.isupper() else Grade.STOP
    is_scrap = len(word) == 2 and word.isascii() and word.isalpha() and word.islower()
    is_title = word[-1] == "." and not word.isupper()  # Dr.
    return Grade.WEAK if is_scrap or is_title else Grade.CONTENT


def _calendar_words(code: str) -> set[str]:
    """The names of the days and months, which tell when something happened and not what."""
    days = [date(2001, month, day) for month in range(1, 13) for day in (1, 2)]
    names = MessageFormat("{day,date,EEEE|MMMM|LLLL}", code)
    return {name.lower() for day in days for name in names.format({"day": day}).split("|")}
