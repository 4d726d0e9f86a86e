"""The languages by ISO 639-1 code, their scripts, and our lists of their words."""

import tomllib
from functools import cache
from importlib.resources import files

import regex

LANGUAGE_NAMES = {
    "af": "Afrikaans", "ar": "Arabic", "bg": "Bulgarian", "bn": "Bengali", "br": "Breton",
    "ca": "Catalan", "cs": "Czech", "da": "Danish", "de": "German", "el": "Greek", "en": "English",
    "eo": "Esperanto", "es": "Spanish", "et": "Estonian", "eu": "Basque", "fa": "Persian",
    "fi": "Finnish", "fr": "French", "ga": "Irish", "gl": "Galician", "gu": "Gujarati", "ha": "Hausa",
    "he": "Hebrew", "hi": "Hindi", "hr": "Croatian", "hu": "Hungarian", "hy": "Armenian",
    "id": "Indonesian", "it": "Italian", "ja": "Japanese", "ko": "Korean", "ku": "Kurdish",
    "la": "Latin", "lt": "Lithuanian", "lv": "Latvian", "mr": "Marathi", "ms": "Malay", "ne": "Nepali",
    "nl": "Dutch", "no": "Norwegian", "pl": "Polish", "pt": "Portuguese", "ro": "Romanian",
    "ru": "Russian", "sk": "Slovak", "sl": "Slovenian", "so": "Somali", "sr": "Serbian", "st": "Sesotho",
    "sv": "Swedish", "sw": "Swahili", "ta": "Tamil", "th": "Thai", "tl": "Tagalog", "tr": "Turkish",
    "uk": "Ukrainian", "ur": "Urdu", "vi": "Vietnamese", "yi": "Yiddish", "yo": "Yoruba", "zh": "Chinese",
    "zu": "Zulu",
}  # fmt: skip

# The first language of a script reads that script's words inside any other script's text.
SCRIPT_LANGUAGES = {
    "Han": ("zh", "ja"), "Hiragana": ("ja",), "Katakana": ("ja",), "Hangul": ("ko",), "Thai": ("th",),
    "Cyrillic": ("ru", "uk", "bg", "sr"), "Greek": ("el",), "Arabic": ("ar", "fa", "ur", "ku"),
    "Hebrew": ("he", "yi"), "Devanagari": ("hi", "mr", "ne"), "Tamil": ("ta",), "Armenian": ("hy",),
    "Bengali": ("bn",), "Gujarati": ("gu",),
}  # fmt: skip

_SCRIPT = regex.compile("|".join(rf"(?P<{name}>\p{{{name}}})" for name in SCRIPT_LANGUAGES))
_SPELLINGS = (
    {code: code for code in LANGUAGE_NAMES}
    | {name.lower(): code for code, name in LANGUAGE_NAMES.items()}
    | {"nb": "no", "nn": "no"}
)


def language_code(written: object) -> str | None:
    """`de` for "de", "DE", "de-AT", "de_DE" or "German"; None for anything unknown."""
    if not isinstance(written, str):
        return None
    return _SPELLINGS.get(written[:40].strip().lower().replace("_", "-").partition("-")[0])


def script_of(word: str) -> str | None:
    """None for Latin and for scripts of no known language."""
    match = None if word.isascii() else _SCRIPT.search(word)
    return match.lastgroup if match else None


def word_list(kind: str, code: str) -> frozenset[str]:
    """One of our own lists. It is empty where the language has none of this kind."""
    return frozenset(_lists(kind).get(code, "").split())


@cache
def _lists(kind: str) -> dict[str, str]:
    return tomllib.loads((files("sidecar.text.languages") / "lists" / f"{kind}.toml").read_text("utf-8"))
