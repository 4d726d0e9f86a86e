import pytest

from sidecar.text.languages.language import Grade
from sidecar.text.nouns import favour_nouns
from sidecar.text.tokens import tokenise

FRENCH = "le vaccin protège souvent les enfants à Dakar. "
GERMAN = "der Impfstoff schützt die kranken Kinder. "


def content_words(text, language):
    tokens = favour_nouns(tokenise([("", text)], (language,)))
    return {tokens.written(position) for position in (tokens.grades == Grade.CONTENT).nonzero()[0]}


@pytest.mark.parametrize(
    ("sentence", "language", "nouns"),
    [(FRENCH, "fr", {"vaccin", "enfants", "Dakar"}), (GERMAN, "de", {"Impfstoff", "Kinder"})],
)
def test_only_nouns_count_fully_in_prose(sentence, language, nouns):
    assert content_words(sentence * 20, language) == nouns


def test_a_short_hit_keeps_its_verbs():
    assert "schützt" in content_words(GERMAN, "de")


def test_german_in_lower_case_keeps_its_words():
    assert "impfstoff" in content_words(GERMAN.lower() * 20, "de")
