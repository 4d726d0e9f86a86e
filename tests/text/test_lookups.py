"""The array tools that stand in for dictionaries and loops, each against the plain way."""

from itertools import groupby

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sidecar.text.keys import KeyIndex, keys_of
from sidecar.text.spans import stretches
from sidecar.text.sparse_product import sum_rows

# Few high bits and few low ones, so that keys often share a slot or are the same.
keys = st.lists(st.builds(lambda high, low: high << 61 | low, st.integers(0, 7), st.integers(0, 5)))


@given(keys, keys)
def test_an_index_finds_exactly_its_keys(known, wanted):
    positions, places = KeyIndex(np.array(known, np.uint64)).find(np.array(wanted, np.uint64))
    assert positions.tolist() == [position for position, key in enumerate(wanted) if key in known]
    assert [known[place] for place in places] == [wanted[position] for position in positions]


def test_any_text_has_a_key_of_its_own_that_is_not_zero():
    assert len({0, *keys_of(["", "a", "A", "\ud800", "字"]).tolist()}) == 6


@given(st.lists(st.integers(0, 2)))
def test_stretches_are_those_of_groupby(values):
    assert np.diff(stretches(np.array(values))).tolist() == [len(list(run)) for _, run in groupby(values)]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(-3, 3), st.integers(0, 2))), st.integers(0, 19))
def test_sums_of_rows_equal_the_dense_product(cells, width):
    table = np.arange(5 * width, dtype=np.float32).reshape(width, 5).T  # not in row order
    rows, weights, targets = np.array(cells, np.intp).reshape(-1, 3).T
    dense = np.zeros((3, 5))
    np.add.at(dense, (targets, rows), weights)
    assert sum_rows(table, rows, weights.astype(np.float32), targets, 3).tolist() == (dense @ table).tolist()
