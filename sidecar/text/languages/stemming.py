"""Stems: by a list of endings where a language has one, and else by a Snowball stemmer."""

import re
from functools import cache

import Stemmer

from sidecar.text.languages.codes import LANGUAGE_NAMES, word_list

# These inflect so much like a neighbour that its stemmer serves them too.
_NEIGHBOURS = {"af": "nl", "gl": "pt", "hr": "sr", "mr": "hi", "ms": "id"}
_SNOWBALL = frozenset(Stemmer.algorithms())

# "and", "with" or "for", written in one with the article that follows.
ARABIC_PREFIX = re.compile(r"^(?:[وف]?[بك]?ال|[وف]?لل)(?=\w{3})", re.MULTILINE)
# Snowball leaves a word without a vowel as it is: "DVDs".
_PLURAL_OF_AN_ACRONYM = re.compile(
    r"s$(?<!ss)(?<!https)(?:(?<=^[^aeiouy\n]{4})|(?<=^[^aeiouy\n]{5})|(?<=^[cp][dc]s)|(?<=^tvs))",
    re.MULTILINE,
)
# What is taken off a word before its stemmer sees it. In Arabic and Hebrew a word's own first letters
# may look like prefixes. It loses them too, so all its forms still meet.
_AFFIXES = {
    "ar": re.compile(rf"(?:{ARABIC_PREFIX.pattern}|^)(?:[وبل]+(?=\w{{4}}))?", re.MULTILINE),
    "en": _PLURAL_OF_AN_ACRONYM,
    "he": re.compile(r"^[והבלכמש]*(?=\w{4})(?:[והבל](?=\w{3}$))?", re.MULTILINE),
    "ko": re.compile(r"(?<=..)[이가과로도]$", re.MULTILINE),  # a particle, or a noun's own last syllable
    "tr": re.compile(r"'.*"),  # suffixes follow a name after an apostrophe
}
# Slavic nouns gain a vowel where they have no ending: "картка", "карток".
_FLEETING_VOWEL = re.compile(r"(?<=\w{3})[eoео](?=[kcnlкцнл]$)", re.MULTILINE)


def stemmer_of(code: str) -> str | None:
    """The name of the Snowball stemmer. After a list of endings, it would cut into the stem."""
    name = LANGUAGE_NAMES[_NEIGHBOURS.get(code, code)].lower()
    return name if name in _SNOWBALL and not _endings(code) else None


def stems(folded: list[str], code: str) -> list[str]:
    text = "\n".join(folded)
    if code in _AFFIXES:
        text = _AFFIXES[code].sub("", text)
    if endings := _endings(code):
        text = _FLEETING_VOWEL.sub("", endings.sub("", text))
    found = text.split("\n")
    if name := stemmer_of(code):
        # A Snowball stemmer must stay in one thread, and a new one costs next to nothing.
        found = Stemmer.Stemmer(name, 0).stemWords(found)
    if code == "tr":
        # Text typed without Turkish letters, and English names in Turkish text, still meet.
        found = [stem.replace("ı", "i") for stem in found]
    return found if all(found) else [stem or word for stem, word in zip(found, folded, strict=True)]


@cache
def _endings(code: str) -> re.Pattern[str] | None:
    endings = "|".join(sorted(word_list("endings", code)))
    # A stem has three letters, or two if the second is a vowel: "чай", "чаю".
    return re.compile(rf"(?:(?<=\w{{3}})|(?<=\w[аео]))(?:{endings})$", re.MULTILINE) if endings else None
