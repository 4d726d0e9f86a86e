from collections import defaultdict

from hypothesis import given
from hypothesis import strategies as st

from sidecar.clustering.naming.spelling import Wording
from sidecar.clustering.terms.candidates import GRADE_WEIGHTS
from sidecar.clustering.terms.phrases import MAX_WORDS, MIN_STABILITY, find_phrases
from sidecar.clustering.terms.term_matrix import weigh_terms
from sidecar.text.tokens import tokenise

WORDS = ["red", "fox", "elk", "cub"]
fields = st.lists(st.sampled_from([*WORDS, "."]), max_size=9)
samples = st.lists(st.tuples(fields, fields), min_size=1, max_size=6)


def read(sample):
    tokens = tokenise([tuple(map(" ".join, hit)) for hit in sample], ("en",), ["en"] * len(sample))
    return tokens, find_phrases(tokens)


def phrases_of(*hits):
    tokens, phrases = read([([title], [snippet]) for title, snippet in hits])
    wording = Wording(tokens, phrases)
    return {wording.label(phrase).lower() for phrase in range(len(phrases)) if phrases.lengths[phrase] > 1}


def brute_force(sample):
    """Each key phrase with the number of its hits, straight from the definitions."""
    uses = defaultdict(list)
    for number, hit in enumerate(sample):
        for field in hit:
            padded = [".", *field, "."]
            for start in range(1, len(padded)):
                for end in range(start + 1, min(start + MAX_WORDS + 1, len(padded))):
                    if "." not in padded[start:end]:
                        uses[tuple(padded[start:end])].append((number, padded[start - 1], padded[end]))
    found = {}
    for words, places in uses.items():
        hits, befores, afters = map(set, zip(*places, strict=True))
        is_complete = all("." in side or len(side) > 1 for side in (befores, afters))
        either = len(uses.get(words[:-1], ())) + len(uses.get(words[1:], ())) - len(places)
        if len(hits) > 1 and (len(words) == 1 or (is_complete and len(places) / either >= MIN_STABILITY)):
            found[" ".join(words)] = len(hits)
    return found


@given(samples)
def test_key_phrases_match_brute_force(sample):
    tokens, phrases = read(sample)
    wording = Wording(tokens, phrases)
    found = {wording.label(phrase).lower(): phrases.hit_counts[phrase] for phrase in range(len(phrases))}
    assert found == brute_force(sample)


@given(samples)
def test_fold_in_finds_the_same_occurrences_as_the_suffix_array(sample):
    tokens, phrases = read(sample)
    terms = weigh_terms(tokens, phrases, GRADE_WEIGHTS[tokens.grades], phrases.stabilities)
    found = terms.find(tokens)
    assert sorted(zip(found.terms, found.positions, strict=True)) == list(
        zip(phrases.owners, phrases.positions, strict=True)
    )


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
