import re
from pathlib import Path

from sidecar.text.languages.codes import LANGUAGE_NAMES, word_list
from sidecar.text.languages.stemming import stemmer_of

PAGE = Path(__file__).parents[2] / "docs" / "languages.md"


def support(code):
    if stemmer := stemmer_of(code):
        is_own = stemmer == LANGUAGE_NAMES[code].lower()
        return "a Snowball stemmer" if is_own else "the stemmer of a related language"
    return "a list of endings" if word_list("endings", code) else "no stemmer"


def test_the_listed_languages_are_the_supported_ones():
    rows = re.findall(r"\| Stop words and (.*) \| (.*) \|", PAGE.read_text(encoding="utf-8"))
    listed = {code: kind for kind, codes in rows for code in codes.split(", ")}
    assert listed == {code: support(code) for code in LANGUAGE_NAMES}
