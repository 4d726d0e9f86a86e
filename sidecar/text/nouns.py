"""In prose, let the nouns say what a hit is about. Verbs and adjectives recur under every subject."""

from functools import cache

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from sidecar.text.keys import keys_of
from sidecar.text.languages.analysis import STOP_MARK
from sidecar.text.languages.codes import word_list
from sidecar.text.languages.language import Grade
from sidecar.text.tokens import TOKENS_OF_PROSE, Tokens

_LEAST_MARKS = 0.08  # capitals or articles, as a share of a hit's tokens


def favour_nouns(tokens: Tokens) -> Tokens:
    """Other words become weak. German nouns have a capital, and Romance ones follow an article.

    A short hit keeps its verbs, which may be its subject: "Paket nicht angekommen".
    """
    code, lengths = tokens.languages[0], np.diff(tokens.starts)
    if code == "de":
        is_marked = is_noun = tokens.capitals
    elif len(articles := _article_keys(code)):
        is_marked = np.isin(tokens.keys, articles, kind="sort")
        is_noun = tokens.capitals | np.roll(is_marked, 1)
    else:
        return tokens
    # A hit with few such marks is in another language, or was typed in lower case.
    marks = np.bincount(tokens.hits.compress(is_marked), minlength=tokens.hit_count)
    is_prose = (lengths >= TOKENS_OF_PROSE) & (marks >= _LEAST_MARKS * lengths)
    is_other = is_prose.repeat(lengths) & ~(is_noun | tokens.in_title)
    grades = tokens.grades.copy()
    grades[(is_other & (grades == Grade.CONTENT)).nonzero()] = Grade.WEAK
    return replace(tokens, grades=grades)


@cache
def _article_keys(code: str) -> NDArray[np.uint64]:
    return keys_of(STOP_MARK + word for word in word_list("articles", code))
