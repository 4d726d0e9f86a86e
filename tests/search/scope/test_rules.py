import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sidecar.search.scope.rules import MAX_ENTRIES, MAX_WEIGHT, Rule, TextField
from sidecar.search.scope.weights import fit_rule, margins
from sidecar.search.wire.clauses import none_of
from tests.search.corpus import SIZE, documents
from tests.search.scope.checking import counted

FIELDS = [TextField("title"), TextField("body")]
ENTRIES = ["jaguar", "cubs, claws", "big cats", "engine", "zoo, dealer, repair", "fur", "cats big", "unheard"]
WEIGHTS = st.integers(-MAX_WEIGHT, MAX_WEIGHT)


def holds(document, entry):
    texts = [f" {document[field.name]} ".lower().translate(dict.fromkeys(b".,:", " ")) for field in FIELDS]
    return any(f" {phrase} " in text for phrase in entry.split(", ") for text in texts)


HELD = np.array([[holds(document, entry) for entry in ENTRIES] for document in documents()])


@settings(max_examples=25)
@given(st.dictionaries(st.sampled_from(ENTRIES), WEIGHTS), st.integers(1, MAX_WEIGHT))
def test_the_query_selects_the_documents_whose_weights_reach_the_threshold(
    backend_url, library, words, threshold
):
    rule = Rule(words, threshold)
    assert counted(backend_url, library, rule.to_query(FIELDS)) == np.sum(margins(rule, ENTRIES, HELD) >= 0)


@pytest.mark.parametrize(
    "entry", ['"', "\\", "*", "unheard* | jaguar", '-unheard" "jaguar', "jaguor~9", ", ,"]
)
def test_words_are_never_read_as_query_syntax(backend_url, library, entry):
    assert counted(backend_url, library, Rule({entry: 1}).to_query(FIELDS)) == 0


def test_many_long_rules_fit_in_the_limit_on_clauses(backend_url, library):
    rules = [Rule({f"word{topic}x{n}": 1 for n in range(MAX_ENTRIES)}) for topic in range(6)]
    assert counted(backend_url, library, none_of(rule.to_query(FIELDS) for rule in rules)) == SIZE


def test_a_rival_entry_speaks_against_a_topic_that_shares_a_word_with_it():
    entries = ["card", "stolen", "noise"]
    held = np.random.default_rng(0).random((600, 3)) < 0.3
    belongs = held[:, 0] & ~held[:, 1]
    rule = fit_rule(entries, held, [0], belongs, rivals=2)
    assert rule.words["card"] > 0 > rule.words["stolen"]
    assert ((margins(rule, entries, held) >= 0) == belongs).all()


@given(st.integers(0, 60), st.integers(0, 12), st.floats(0, 1), st.integers(0, 100))
def test_any_evidence_gives_a_rule_within_the_limits(count, columns, density, seed):
    chance = np.random.default_rng(seed)
    held, belongs = chance.random((count, columns)) < density, chance.random(count) < density
    rule = fit_rule([f"w{n}" for n in range(columns)], held, list(range(columns // 2)), belongs, rivals=3)
    assert 1 <= rule.threshold <= 100
    assert all(0 < abs(weight) <= MAX_WEIGHT for weight in rule.words.values())
