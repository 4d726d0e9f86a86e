"""The array tools that stand in for dictionaries and loops, each against the plain way."""

from collections import Counter
from itertools import groupby

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sidecar.text.keys import keys_of
from sidecar.text.spans import count_hits, stretches


def test_any_text_has_a_key_of_its_own_that_is_not_zero():
    assert len({0, *keys_of(["", "a", "A", "\ud800", "字"]).tolist()}) == 6


@given(st.lists(st.integers(0, 2)))
def test_stretches_are_those_of_groupby(values):
    assert np.diff(stretches(np.array(values))).tolist() == [len(list(run)) for _, run in groupby(values)]


@given(st.lists(st.tuples(st.sampled_from([0, 1, 5, 2**47 - 1]), st.sampled_from([0, 1, 2**16 - 1]))))
def test_a_key_counts_each_of_its_hits_once(uses):
    keys, counts = count_hits(*np.array(uses, np.int64).reshape(-1, 2).T)
    assert dict(zip(keys.tolist(), counts.tolist(), strict=True)) == Counter(key for key, _ in set(uses))
