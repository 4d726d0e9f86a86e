from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.clustering.terms.suffix_array import find_repeats, suffix_array

PAPER = "to_be_or_not_to_be"
texts = st.lists(st.integers(0, 3), max_size=40)


def paper_suffixes():
    return suffix_array(np.array(list(PAPER.encode())), len(PAPER))


def spelled(suffixes, repeats, chosen):
    return {
        PAPER[suffixes.order[first] :][:length]: frequency
        for first, length, frequency in zip(
            repeats.firsts[chosen], repeats.lengths[chosen], repeats.frequencies[chosen], strict=True
        )
    }


def test_figure_3_suffix_array_and_lcp():
    suffixes = paper_suffixes()
    assert suffixes.order.tolist() == [15, 2, 8, 5, 12, 16, 3, 17, 4, 9, 14, 1, 6, 10, 7, 11, 13, 0]
    assert suffixes.lcp.tolist() == [0, 3, 1, 1, 1, 0, 2, 0, 1, 0, 0, 4, 1, 1, 0, 0, 1, 5, 0]


def test_figure_6_right_complete_strings():
    suffixes = paper_suffixes()
    repeats = find_repeats(suffixes)
    expected = {"_be": 2, "_": 5, "be": 2, "e": 2, "o_be": 2, "o": 4, "to_be": 2, "t": 3}
    assert spelled(suffixes, repeats, repeats.right_complete) == expected


def test_figure_9_complete_strings():
    suffixes = paper_suffixes()
    repeats = find_repeats(suffixes)
    complete = repeats.left_complete & repeats.right_complete
    assert spelled(suffixes, repeats, complete) == {"_": 5, "o": 4, "t": 3, "to_be": 2}


@given(texts, st.integers(1, 9), st.sampled_from([1, 10**9]))
def test_suffixes_are_sorted_whatever_the_size_of_the_alphabet(text, depth, spread):
    padded = [symbol * spread for symbol in text] + [0] * depth
    expected = sorted((start for start, s in enumerate(text) if s), key=lambda start: padded[start:][:depth])
    assert suffix_array(np.array(padded[: len(text)], np.intp), depth).order.tolist() == expected


def brute_force(text, longest):
    places = defaultdict(list)
    for start in range(len(text)):
        for end in range(start + 1, min(start + longest, len(text)) + 1):
            if 0 not in text[start:end]:
                places[tuple(text[start:end])].append(start)

    def varies(neighbours):
        symbols = [text[place] if 0 <= place < len(text) else 0 for place in neighbours]
        return 0 in symbols or len(set(symbols)) > 1

    def stability(string):
        count = len(places[string])
        return count / (len(places[string[:-1]]) + len(places[string[1:]]) - count) if string[1:] else 1

    return {
        string: (
            starts,
            varies(start - 1 for start in starts),
            varies(start + len(string) for start in starts),
            pytest.approx(stability(string)),
        )
        for string, starts in places.items()
        if len(starts) > 1
    }


@given(texts, st.integers(1, 6))
def test_repeats_match_brute_force(text, longest):
    suffixes = suffix_array(np.array(text, np.intp), longest + 1)
    repeats = find_repeats(suffixes)
    found = {}
    for index, (first, length) in enumerate(zip(repeats.firsts, repeats.lengths, strict=True)):
        starts = sorted(suffixes.order[first : first + repeats.frequencies[index]].tolist())
        found[tuple(text[starts[0] : starts[0] + length])] = (
            starts,
            repeats.left_complete[index],
            repeats.right_complete[index],
            repeats.stabilities[index],
        )
    assert found == brute_force(text, longest)
