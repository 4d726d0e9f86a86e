"""Split a chunk, which is what stands between two spaces, into words.

A word that does not follow a space is led by its joiner, as in "well", "-known". Words in a row
therefore spell the original text. Punctuation that ends a phrase becomes BREAK, and so does what
only a machine would read: an address, an id, a time stamp or encoded data.
"""

import re
import unicodedata
from collections.abc import Iterator

import regex
from icu4py.breakers import WordBreaker

from sidecar.deadline import check_time

BREAK = "."
DIVIDER = "|"  # a break that may set a site's name apart in a title
FIELD_END = "\0"
GLUE = "\1"  # the joiner of words with nothing between them, as in Chinese
TAG = "#"  # leads a hashtag or a piece of a file name, in which several words may run together
MAX_WORD_LENGTH = 40
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

_SPELT_JOINERS = {"-": "-", "/": "/", "\u200c": "\u200c", GLUE: "", TAG: " "}
_JOINERS = "".join(_SPELT_JOINERS)
_DIVIDERS = frozenset(["|", "||", "-", "--", "–", "—", "::", "·", "•", "»", "~"])
_QUOTES = "\"'’‘“”`*"
_OPENING, _CLOSING = "(>" + _QUOTES, ".,;:!?)" + _QUOTES
# The last are the optional vowel signs of Hebrew and Arabic, and the stroke that stretches a word.
_INVISIBLE = re.compile(r"[\u00ad\u200b\u200e\u200f\u2060\ufeff\ufe0f™®©\u05b0-\u05bd\u0640\u064b-\u0652]")
# Python's own engine is three times as quick as `regex` here, but its \w lacks the marks of Indic scripts.
_MARKS = "".join(regex.findall(r"\p{M}", "".join(map(chr, range(0x300, 0x3100)))))
_LETTER, _CAPITAL, _VOWEL = rf"[\w\u200d{_MARKS}]", "[A-ZÀ-ÞА-Я]", "[aeiouyhàâéèêîôœ]"
# Normalising a row of marks takes quadratic time, and no language writes so many on one letter.
_EXCESS_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{8})[\p{M}\uff9e\uff9f]++")
_UNSPACED_TEXT = regex.compile(rf"([{UNSPACED}][{UNSPACED}\p{{M}}]*+)")
_PIECE = re.compile(
    rf"""
      (?P<joiner> (?<={_LETTER})[-/\u200c] | (?<![\w&])\#(?=[\d_]*+[^\W\d_]) )?
      (?P<word> (?=\w{{1,6}}['’])
          (?: (?:[cdjlmnstL]|\w{{0,4}}qu|Qu|dell|nell|all|dall|sull|un)['’](?={_VOWEL}|{_CAPITAL})
            | [CDJMNS]['’](?={_VOWEL}) )
        | (?:{_CAPITAL}\.){{2,}}+(?!\w) | (?:Mrs?|Ms|Dr|St|Mt|Jr|vs|e\.g|i\.e)\.
        | (?:(?<![\w.])\.(?=NET\b|[Nn]et\b))? {_LETTER}++
          (?: [.'’&]{_LETTER}++ | (?<=\d)[,:]\d++ | -\d{_LETTER}*+ | (?<=(?<!{_LETTER})\w)[-/]{_LETTER}++
            | -{_CAPITAL}(?!\w) )*+
          (?: \+\+ | (?<=[^\W\d])\#(?!\w) | <[\w,.<>\[\]]{{1,30}}> )? )
    | [{_QUOTES}\u200c]++
    | (?P<other> \| | .[^\w|.\#]*+ )
    """,
    re.VERBOSE | re.DOTALL,
)
_SIGN_OF_MACHINE_TEXT = re.compile(r"[\d@]|[.:][\w/]")
_MACHINE_TEXT = re.compile(
    r"""
      (?<![\w.+-])
      (?: (?:(?:https?|ftp)://|www\.)[!-~]*+
        | [\w.+/=!%-]{0,80}+@\w[!-~]*+                                       # a mail address or a handle
        | (?:[-a-zA-Z0-9]{1,40}+\.){1,5}
          (?:com|org|net|edu|gov|info|biz|co\.[a-z]{2}|de|uk|fr|ru|cn|jp|html?|aspx|COM|ORG|Com)\b[!-~]*+
        | (?:\d{1,4}[-/]\d\d?[-/]|\d\d?\.\d\d?\.(?=\d{4}))(?:\d{4}|\d\d)(?:T[\d:.,+Z-]*+|(?!\.?\d))  # a date
        | \d\d?:\d\d(?:[:.,+-]\d++)*+(?:Z|[aApP][mM])?\b | (?:[AP]M|GMT|UTC)[+-]\d\d?:\d\d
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
    # Most chunks are one word of an alphabet, with perhaps some punctuation around it.
    opened = chunk.rstrip(_CLOSING)
    word = opened.lstrip(_OPENING)
    is_plain = word.isalpha() and len(word) <= MAX_WORD_LENGTH and (word.isascii() or max(word) < "\u0590")
    if is_plain and word is chunk:
        return [word]
    if is_plain and len(word) > len("Mrs"):
        before = [BREAK] if opened[: -len(word)].strip(_QUOTES) else []
        return [*before, word, BREAK] if chunk[len(opened) :].strip(_QUOTES) else [*before, word]
    if chunk.isascii():
        return _words(chunk)
    check_time()
    normal = unicodedata.normalize("NFKC", _EXCESS_MARKS.sub(r"\1", _INVISIBLE.sub("", chunk)))
    return [word for part in normal.split() for word in _words_of_any_script(part)]


def bare(word: str) -> str:
    """Without its joiner."""
    return word.lstrip(_JOINERS)


def spelt(words: Iterator[str]) -> str:
    """The text that these words were split from."""
    text = bare(next(words))
    for word in words:
        text += _SPELT_JOINERS.get(word[0], " " + word[0]) + word[1:]
    return text


def _words_of_any_script(chunk: str) -> list[str]:
    name = document_name(chunk)
    if name:
        return _words_of_name(name)
    words: list[str] = []
    # Text that is written without spaces takes turns with other text.
    for turn, text in enumerate(_UNSPACED_TEXT.split(chunk)):
        found = _segments(text) if turn % 2 else _words(text)
        if found and words and found[0] not in (BREAK, DIVIDER) and found[0][0] not in _JOINERS:
            found[0] = GLUE + found[0]
        words += found
    return words


def _words(chunk: str) -> list[str]:
    if chunk in _DIVIDERS or chunk == "&":
        return [chunk if chunk == "&" else DIVIDER]
    if _SIGN_OF_MACHINE_TEXT.search(chunk):
        if name := document_name(chunk):
            return _words_of_name(name)
        chunk = _MACHINE_TEXT.sub(";", chunk)
    words: list[str] = []
    glue = ""
    for joiner, word, other in _PIECE.findall(chunk):
        if joiner == TAG:
            words += _words_of_name(word)
        elif 0 < len(word) <= MAX_WORD_LENGTH and word.strip("_"):
            if word[-1] >= "가" and (parts := _HANGUL_ENDING.fullmatch(word)):
                word, ending = filter(None, parts.groups())
                words += [(joiner or glue) + word, GLUE + ending]
            else:
                words.append((joiner or glue) + word)
            glue = GLUE
        elif word or other:
            words.append(DIVIDER if other == "|" else BREAK)
            glue = ""
    return words


def document_name(chunk: str) -> str:
    """The name of a file without its folder and type, if the chunk is one."""
    path, _, extension = chunk.rstrip(_CLOSING).rpartition(".")
    return path.replace("\\", "/").rpartition("/")[2] if extension.lower() in _DOCUMENT_TYPES else ""


def _words_of_name(name: str) -> list[str]:
    pieces = _NAME_PIECE.findall(_MACHINE_TEXT.sub(";", name.replace("_", " ")))
    words = [word for piece in pieces for word in split_chunk(piece)]
    return [TAG + word if word.isalnum() else word for word in words]


def _segments(text: str) -> list[str]:
    # ICU's dictionaries cover these scripts whatever the locale. Slices keep its work linear.
    slices = (text[start : start + 500] for start in range(0, len(text), 500))
    first, *rest = [word[:MAX_WORD_LENGTH] for part in slices for word in WordBreaker(part, "zh")]
    return [first, *[GLUE + word for word in rest]]
