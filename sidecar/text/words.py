"""Split what stands between two spaces into forms.

A form is a word as written, led by what joins it to the word before: " well", "-known", "手机".
Forms in a row therefore spell the original text. Punctuation that ends a phrase is the form BREAK,
or DIVIDER where it may set a site's name apart in a title.
"""

import unicodedata

import regex
from icu4py.breakers import WordBreaker

from sidecar.deadline import check_time

BREAK = "."
DIVIDER = "|"
FIELD_END = "\0"
MAX_WORD_LENGTH = 40
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

_JOINERS = " -/"
_DIVIDERS = frozenset(["|", "||", "-", "--", "–", "—", "::", "·", "•", "»", "~"])
_INVISIBLE = regex.compile(r"[\u00ad\u200b\u200e\u200f\u2060\ufeff\ufe0f™®©]")
_LETTER = rf"[[\w\u200c\u200d]--[{UNSPACED}]]"
_PIECE = regex.compile(
    rf"""
      (?P<address> (?:(?:https?|ftp)://|www\.)[!-~]*+
        | [a-zA-Z0-9][-.+a-zA-Z0-9_]{{0,60}}+@[-a-zA-Z0-9]++\.[!-~]*+
        | (?:[-a-zA-Z0-9]{{1,40}}+\.){{1,5}}
          (?:com|org|net|edu|gov|info|biz|co\.[a-z]{{2}}|de|uk|fr|ru|cn|jp|html?|aspx|COM|ORG|Com)\b[!-~]*+ )
    | (?P<unspaced> [{UNSPACED}][{UNSPACED}\p{{M}}]*+ )
    | (?P<word> (?:[ld]|qu|dell|nell|all|dall|sull)['’](?=\p{{L}}{{3}}) | [LD]['’](?=\p{{Ll}}{{3}})
        | (?:\p{{Lu}}\.){{2,}}+(?!\w) | (?:Mrs?|Ms|Dr|St|Mt|Jr|vs|e\.g|i\.e)\.
        | (?:(?<![\w.])\.(?=NET\b|[Nn]et\b))? {_LETTER}++
          (?: [.'’&]{_LETTER}++ | (?<=\d)[,:]\d++ | -\d{_LETTER}*+ | (?<=(?<!\w)\w)[-/]{_LETTER}++
            | -\p{{Lu}}(?!\w) )*+
          (?: \+\+ | (?<=\p{{L}})\#(?!\w) | <[\w,.<>\[\]]{{1,30}}> )? )
    | (?P<joiner> (?<=\w)[-/](?=\w) )
    | (?P<quote> ["'’‘“”`*] )
    | (?P<other> . )
    """,
    regex.VERBOSE | regex.VERSION1 | regex.DOTALL,
)
_HANGUL_PARTICLE = regex.compile(
    r"(\p{Hangul}{2,}?)(에서는|에서|에게|에는|으로|부터|까지|보다|처럼|[은는을를의에와])"
    r"|(\p{Hangul}{3,}?)([이가과로도])"
)


def split_forms(text: str) -> list[str]:
    check_time()
    return [form for chunk in text.split() for form in _forms(chunk)]


def _forms(chunk: str) -> list[str]:
    if not chunk.isascii():
        chunk = unicodedata.normalize("NFKC", _INVISIBLE.sub("", chunk))
    if chunk in _DIVIDERS:
        return [DIVIDER]
    if chunk == FIELD_END:
        return [FIELD_END]
    if chunk == "&":
        return [" &"]
    forms: list[str] = []
    joiner = " "
    for piece in _PIECE.finditer(chunk):
        kind, text = piece.lastgroup, piece[0]
        if kind == "joiner":
            joiner = text
        elif kind == "unspaced" or (kind == "word" and len(text) <= MAX_WORD_LENGTH):
            first, *rest = _segments(text) if kind == "unspaced" else _without_particle(text)
            forms += [joiner + first, *rest]
            joiner = ""
        elif text == "|":
            forms.append(DIVIDER)
        elif kind != "quote" and forms[-1:] != [BREAK]:
            forms.append(BREAK)
    return forms


def words_of(forms: list[str], rows: list[int]) -> list[str]:
    """The forms at these rows, without what joins them to the word before."""
    return [forms[row].lstrip(_JOINERS) for row in rows]


def _segments(text: str) -> list[str]:
    # ICU's dictionaries cover these scripts whatever the locale. Slices keep its work linear.
    slices = (text[start : start + 500] for start in range(0, len(text), 500))
    return [word[:MAX_WORD_LENGTH] for part in slices for word in WordBreaker(part, "zh")]


def _without_particle(word: str) -> list[str]:
    match = _HANGUL_PARTICLE.fullmatch(word) if word[-1] >= "가" else None
    return [part for part in match.groups() if part] if match else [word]
