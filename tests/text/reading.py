"""What is left of a text, in a form that a test can compare."""

from itertools import groupby

from sidecar.text.tokens import tokenise


def words_left(text, language="en", *, title=False):
    """The words, with one full stop wherever a phrase ends."""
    return words_of(tokenise([(text, "") if title else ("", text)], (language,)))


def words_of(tokens):
    runs = groupby(range(len(tokens.keys)), lambda position: tokens.grades[position] > 0)
    return " . ".join(" ".join(map(tokens.written, run)) for is_words, run in runs if is_words)
