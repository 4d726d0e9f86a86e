"""Split a chunk, which is what stands between two spaces, into words.

A word that does not follow a space is led by its joiner, as in "well", "-known". Words in a row
therefore spell the original text. Punctuation that ends a phrase becomes BREAK, and so does what
only a machine would read: an address, an id, a time stamp or encoded data.
"""

import re
import unicodedata

import regex
from icu4py.breakers import WordBreaker

from sidecar.deadline import check_time

BREAK = "."
DIVIDER = "|"  # a break that may set a site's name apart in a title
FIELD_END = "\udcff"  # no valid text holds it
GLUE = "\1"  # the joiner of words with nothing between them, as in Chinese
TAG = "#"  # leads a hashtag or a piece of a file name, in which several words may run together
MAX_WORD_LENGTH = 40
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

_SPELT_JOINERS = {"-": "-", "/": "/", "\u200c": "\u200c", GLUE: "", TAG: " "}
_JOINERS = "".join(_SPELT_JOINERS)
_WHOLE_CHUNKS = {"&": "&", FIELD_END: FIELD_END} | dict.fromkeys(
    ["|", "||", "-", "--", "–", "—", "::", "·", "•", "»", "~"], DIVIDER
)
_CLOSING = '.,;:!?)"”'
# The last are the optional vowel signs of Hebrew and Arabic, and the stroke that stretches a word.
_INVISIBLE = re.compile(r"[\u00ad\u200b\u200e\u200f\u2060\ufeff\ufe0f™®©\u05b0-\u05bd\u0640\u064b-\u0652]")
# Normalising a row of marks takes quadratic time, and no language writes so many on one letter.
_EXCESS_MARKS = regex.compile(r"(?<=[\p{M}\uff9e\uff9f]{8})[\p{M}\uff9e\uff9f]++")
_LETTER = rf"[[\w\u200d]--[{UNSPACED}\u200c]]"
_PIECE = regex.compile(
    rf"""
      (?P<unspaced> [{UNSPACED}][{UNSPACED}\p{{M}}]*+ )
    | (?P<word> (?:[cdjlmnst]|\w{{0,4}}qu|Qu|dell|nell|all|dall|sull|un)['’](?=[aeiouyhàâéèêîôœ]|\p{{Lu}})
        | [CDJLMNS]['’](?=[aeiouyhàâéèêîôœ]) | L['’](?=\p{{Lu}})
        | (?:\p{{Lu}}\.){{2,}}+(?!\w) | (?:Mrs?|Ms|Dr|St|Mt|Jr|vs|e\.g|i\.e)\.
        | (?:(?<![\w.])\.(?=NET\b|[Nn]et\b))? {_LETTER}++
          (?: [.'’&]{_LETTER}++ | (?<=\d)[,:]\d++ | -\d{_LETTER}*+ | (?<=(?<!\w)\w)[-/]{_LETTER}++
            | -\p{{Lu}}(?!\w) )*+
          (?: \+\+ | (?<=\p{{L}})\#(?!\w) | <[\w,.<>\[\]]{{1,30}}> )? )
    | (?P<joiner> (?<=\w)[-/\u200c](?=\w) | (?<![\w&])\#(?=_*+\p{{L}}|\d++[_\p{{L}}]) )
    | (?P<quote> ["'’‘“”`*\u200c]++ )
    | (?P<other> \|  | [^\w|.\#]++ | . )
    """,
    regex.VERBOSE | regex.VERSION1 | regex.DOTALL,
)
_MACHINE_TEXT = re.compile(
    r"""
      (?<![\w.+-])
      (?: (?:(?:https?|ftp)://|www\.)[!-~]*+
        | [\w.+/=!%-]{0,80}+@\w[!-~]*+                                       # a mail address or a handle
        | (?:[-a-zA-Z0-9]{1,40}+\.){1,5}
          (?:com|org|net|edu|gov|info|biz|co\.[a-z]{2}|de|uk|fr|ru|cn|jp|html?|aspx|COM|ORG|Com)\b[!-~]*+
        | (?:\d{1,4}[-/]\d\d?[-/]|\d\d?\.\d\d?\.(?=\d{4}))(?:\d{4}|\d\d)(?:T[\d:.,+Z-]*+|(?!\.?\d))  # a date
        | \d\d?:\d\d(?:[\d:.,+-]*+)(?:Z|[aApP][mM])?\b
        | \d{1,3}(?:\.\d{1,3}){3}[\d:/]*+                                    # an IP address
        | (?:[A-Za-z]{1,10}+[-_:])? (?:0x)?
          (?: (?=[a-fA-F-]{0,12}+\d)(?=[\d-]{0,30}+[a-fA-F]|\d{7})[\da-fA-F]{7,}+(?:-[\da-fA-F]{4,}+)*+
            | (?:[A-Za-z]*+\d++){3}[A-Za-z\d]{3,}+ )\b )  # a hash or an id
    | ^(?=\S*?[a-z][A-Z]\S*?[a-z][A-Z])(?=\S*?\d[A-Za-z])[\w+/=-]{41,}+$     # Base64
    | ^M[!-`]{60}$                                                           # uuencode
    """,
    re.VERBOSE | re.ASCII,
)
# "node.js" and "web.config" are names of things. A document's name is a title.
_DOCUMENT_TYPES = frozenset([
    "pdf", "doc", "docx", "odt", "rtf", "txt", "md", "xls", "xlsx", "xlsm", "ods", "csv", "ppt",
    "pptx", "odp", "jpg", "jpeg", "png", "gif", "tif", "tiff", "svg", "heic", "mp3", "mp4", "mov",
    "wav", "zip", "eml", "msg", "epub",
])  # fmt: skip
_NAME_PIECE = regex.compile(r"[\p{L}\p{M}\p{N}]++")
_HANGUL_ENDING = regex.compile(
    r"(\p{Hangul}{2,}?)(에서는|에서|에게|에는|으로|부터|까지|보다|처럼|[은는을를의에와]"
    # These make a verb of a noun.
    r"|[하합했해되됩됐돼입였드]\p{Hangul}{0,4}[다요]|하는|하고|하여|되는|되어)"
    r"|(\p{Hangul}{3,}?)([이가과로도])"
)


def split_chunk(chunk: str) -> list[str]:
    # Four chunks in five are a word of an alphabet, with perhaps some punctuation around it.
    word = chunk.rstrip(_CLOSING)
    if 3 < len(word) <= MAX_WORD_LENGTH and word.isalpha() and (word.isascii() or max(word) < "\u0590"):
        return [word, BREAK] if chunk[len(word) :].strip('"”') else [word]
    check_time()
    if chunk.isascii() or chunk == FIELD_END:
        return _words(chunk)
    normal = unicodedata.normalize("NFKC", _EXCESS_MARKS.sub("", _INVISIBLE.sub("", chunk)))
    return [word for part in normal.split() for word in _words(part)]


def bare(word: str) -> str:
    """Without its joiner."""
    return word.lstrip(_JOINERS)


def spelt(words: list[str]) -> str:
    """The text that these words were split from."""
    text = bare(words[0])
    for word in words[1:]:
        text += _SPELT_JOINERS.get(word[0], " " + word[0]) + word[1:]
    return text


def _words(chunk: str) -> list[str]:
    if chunk in _WHOLE_CHUNKS:
        return [_WHOLE_CHUNKS[chunk]]
    name, _, extension = chunk.rstrip(_CLOSING).rpartition(".")
    if name and extension.lower() in _DOCUMENT_TYPES:
        return [*_words_of_name(name.replace("\\", "/").rpartition("/")[2]), BREAK]
    words: list[str] = []
    joiner = ""
    for piece in _PIECE.finditer(_MACHINE_TEXT.sub(";", chunk) if len(chunk) > 3 else chunk):
        kind, text = piece.lastgroup, piece[0]
        if kind == "joiner":
            joiner = text
        elif kind == "word" and joiner == TAG:
            words += _words_of_name(text)
            joiner = GLUE
        elif kind == "unspaced" or (kind == "word" and len(text) <= MAX_WORD_LENGTH and text.strip("_")):
            first, *rest = _segments(text) if kind == "unspaced" else _without_ending(text)
            words += [joiner + first, *[GLUE + word for word in rest]]
            joiner = GLUE
        elif text == "|":
            words.append(DIVIDER)
        elif kind != "quote":
            words += [] if words[-1:] == [BREAK] else [BREAK]
            joiner = ""
    return words


def _words_of_name(name: str) -> list[str]:
    pieces = _NAME_PIECE.findall(_MACHINE_TEXT.sub(";", name.replace("_", " ")))
    return [TAG + word if word.isalnum() else word for piece in pieces for word in _words(piece)]


def _segments(text: str) -> list[str]:
    # ICU's dictionaries cover these scripts whatever the locale. Slices keep its work linear.
    slices = (text[start : start + 500] for start in range(0, len(text), 500))
    return [word[:MAX_WORD_LENGTH] for part in slices for word in WordBreaker(part, "zh")]


def _without_ending(word: str) -> list[str]:
    match = _HANGUL_ENDING.fullmatch(word) if word[-1] >= "가" else None
    return [part for part in match.groups() if part] if match else [word]
