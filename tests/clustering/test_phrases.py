from collections import defaultdict
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from sidecar.clustering.terms.counts import count_words
from sidecar.clustering.terms.phrases import MAX_WORDS, MIN_STABILITY, count_phrases, key_phrases
from sidecar.text.keys import keys_of
from sidecar.text.tokens import tokenise

WORDS = ["red", "fox", "elk", "cub"]
fields = st.lists(st.sampled_from([*WORDS, "."]), max_size=9)
samples = st.lists(st.tuples(fields, fields), min_size=1, max_size=6)


def read(sample):
    return tokenise([tuple(map(" ".join, hit)) for hit in sample], ("en",), ["en"] * len(sample))


def found_in(sample):
    """The hits of each key phrase, by its first two words. Its key does not tell its length."""
    tokens = read(sample)
    counts = count_phrases(tokens, key_phrases(tokens, count_words(tokens, keys_of([])))).shared()
    return sorted(
        (tokens.written(counts.positions[start], 2), counts.hits[start:end].tolist())
        for start, end in pairwise(counts.starts)
    )


def phrases_of(*hits):
    return {text.lower() for text, _ in found_in([([title], [snippet]) for title, snippet in hits])}


def brute_force(sample):
    """Each key phrase with its hits, straight from the definitions."""
    uses = defaultdict(list)
    for number, hit in enumerate(sample):
        for field in hit:
            padded = [".", *field, "."]
            for start in range(1, len(padded)):
                for end in range(start + 1, min(start + MAX_WORDS + 1, len(padded))):
                    if "." not in padded[start:end]:
                        uses[tuple(padded[start:end])].append((number, padded[start - 1], padded[end]))
    found = []
    for words, places in uses.items():
        hits, befores, afters = map(set, zip(*places, strict=True))
        is_complete = all("." in side or len(side) > 1 for side in (befores, afters))
        either = len(uses.get(words[:-1], ())) + len(uses.get(words[1:], ())) - len(places)
        if len(hits) > 1 and len(words) > 1 and is_complete and len(places) / either >= MIN_STABILITY:
            found.append((" ".join(words[:2]), sorted(hits)))
    return sorted(found)


@given(samples)
def test_key_phrases_and_their_hits_match_brute_force(sample):
    assert found_in(sample) == brute_force(sample)


def test_no_phrase_crosses_a_sentence_a_field_or_a_hit():
    assert phrases_of(*[("owl red", "fox den. Cub pond"), ("owl red", "fox den<p>cub pond")]) == {
        "owl red",
        "fox den",
        "cub pond",
    }


def test_a_stop_word_that_always_comes_first_does_not_hide_a_phrase():
    assert phrases_of(("the red fox", ""), ("see the red fox", "")) == {"red fox"}


def test_a_chance_meeting_of_two_common_words_is_unstable():
    common = [(f"red x{number}. y{number} fox", "") for number in range(60)]
    assert phrases_of(*common, ("red fox", ""), ("a red fox", "")) == set()


def test_one_wordy_hit_makes_no_phrase():
    assert phrases_of(("red fox. red fox. red fox", ""), ("owl", "")) == set()
