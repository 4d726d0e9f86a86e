"""Turn new words into the records that the lexicon keeps of them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sidecar.text.keys import keys_of
from sidecar.text.languages.codes import SCRIPT_LANGUAGES, script_of
from sidecar.text.languages.language import PARTS_PER_WORD, Grade, Language, language
from sidecar.text.words import TAG, bare

STOP_MARK = "."  # keeps a stop word from sharing a key with a word that counts, as "us" would with "US"
# Padded to a power of two, which lets NumPy gather whole records quickly.
ANALYSIS = np.dtype(
    [("key", "u8"), ("spelling", "u4"), ("grade", "u1"), ("case", "u1"), ("tag", "?"), ("_", "V1")]
)

_NOT_LATIN = {code for codes in SCRIPT_LANGUAGES.values() for code in codes} - {"sr", "ku"}
_LONGEST_ACRONYM = 3  # among stop words


class Case:
    """A word's letter case. From MIXED up it has a capital."""

    LOWER = 0
    LOWER_LETTER = 1  # a letter that is no word of the language
    MIXED = 2
    UPPER = 3
    UPPER_LETTER = 4


def analyse(words: list[str], code: str) -> NDArray[Any]:
    records = np.zeros(len(words), ANALYSIS)
    records["tag"] = [word[0] == TAG for word in words]
    words = list(map(bare, words))
    records["spelling"] = keys_of([word.replace("’", "'") for word in words])
    for reader, places, own in _readers(words, code):
        folded = reader.fold(own)
        grades = reader.grades(own, folded)
        stems = zip(reader.stems(folded), folded, grades, strict=True)
        records["key"][places] = keys_of(
            [
                stem if grade > Grade.STOP else STOP_MARK + reader.same_negations.get(word, word)
                for stem, word, grade in stems
            ]
        )
        records["grade"][places] = grades
        records["case"][places] = [
            Case.LOWER if word.islower() and len(word) > 1 else _case(word, grade, reader)
            for word, grade in zip(own, grades, strict=True)
        ]
    return records


def parts_of(words: list[str], code: str) -> NDArray[np.uint64]:
    keys = np.zeros((len(words), PARTS_PER_WORD), np.uint64)
    for reader, places, own in _readers(list(map(bare, words)), code):
        parts = list(map(reader.parts, reader.fold(own)))
        owners, slots = (np.arange(PARTS_PER_WORD) < np.array([[len(each)] for each in parts])).nonzero()
        # The space keeps a part's key apart from that of a whole word.
        keys[places[owners], slots] = keys_of(f" {part}" for each in parts for part in each)
    return keys


def _case(word: str, grade: int, reader: Language) -> int:
    if word.isupper():
        if len(word) == 1:
            return Case.UPPER_LETTER
        may_be_acronym = grade > Grade.STOP or (len(word) <= _LONGEST_ACRONYM and word.isalpha())
        return Case.UPPER if may_be_acronym else Case.MIXED
    if len(word) == 1 and word.islower() and word not in reader.stop_words:
        return Case.LOWER_LETTER
    return Case.LOWER if word == word.lower() else Case.MIXED


def _readers(words: list[str], code: str) -> Iterator[tuple[Language, NDArray[np.intp], list[str]]]:
    """Which language reads which words, and their places: this one, except for words in another script."""
    by_script: defaultdict[str | None, list[int]] = defaultdict(list)
    for place, word in enumerate(words):
        by_script[None if word.isascii() else script_of(word)].append(place)
    for script, places in by_script.items():
        codes = SCRIPT_LANGUAGES[script] if script else ("en",) if code in _NOT_LATIN else (code,)
        yield language(code if code in codes else codes[0]), np.array(places), [words[n] for n in places]
