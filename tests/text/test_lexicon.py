import pytest

from sidecar.text import lexicon, tokens
from sidecar.text.tokens import tokenise


@pytest.fixture
def calls(monkeypatch):
    """The texts that were cleaned and the words that were analysed, in an empty lexicon."""
    seen, clean, analyse = [], lexicon.clean, tokens.analyse
    monkeypatch.setattr(lexicon, "_shared", lexicon.Lexicon())
    monkeypatch.setattr(lexicon, "clean", lambda *hit: seen.append(hit) or clean(*hit))
    monkeypatch.setattr(tokens, "analyse", lambda words, code: seen.extend(words) or analyse(words, code))
    return seen


def page(number):
    return [(f"Otter p{number}", f"word{number}x{hit}") for hit in range(100)]


def test_a_hit_is_read_once_and_a_word_is_analysed_once(calls):
    tokenise([("Otters", "swim"), ("Otters", "dive")], ("en",))
    calls.clear()
    tokenise([("Otters", "swim"), ("Seals", "swim")], ("en",))
    assert calls == [("Seals", "swim"), "Seals"]


@pytest.mark.parametrize(("limit", "value"), [("MAX_WORDS", 700), ("MAX_HIT_BYTES", 100_000)])
def test_a_full_lexicon_keeps_the_hits_in_use_and_drops_the_oldest(calls, monkeypatch, limit, value):
    monkeypatch.setattr(lexicon, limit, value)
    expected = tokenise(page(0), ("en",)).keys.tolist()
    for number in range(1, 30):
        tokenise(page(number), ("en",))
        calls.clear()
        assert tokenise(page(0), ("en",)).keys.tolist() == expected
        assert not calls
    tokenise(page(1), ("en",))
    assert set(page(1)) <= set(calls)
    assert len(lexicon.shared_lexicon().words) <= lexicon.MAX_WORDS


def test_dropping_what_is_known_of_words_costs_no_hit_and_changes_no_key(calls, monkeypatch):
    expected = [tokenise(page(number), ("en",)).keys.tolist() for number in range(5)]
    monkeypatch.setattr(lexicon, "_shared", lexicon.Lexicon())
    monkeypatch.setattr(lexicon, "MAX_COLUMN_BYTES", 50)
    for _ in range(2):
        calls.clear()
        assert [tokenise(page(number), ("en",)).keys.tolist() for number in range(5)] == expected
    assert not set(calls) & set(page(0))
    assert not lexicon.shared_lexicon()._columns
