"""Text on its way to a terminal, which would obey any control sequence in it."""

import re

# C0 and C1 controls, line separators, marks that reorder a line, and surrogates, which cannot be encoded.
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")


def one_line(text: str) -> str:
    return _NOT_TEXT.sub(" ", text).strip()
