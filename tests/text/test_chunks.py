from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sidecar.text import chunks
from sidecar.text.keys import keys_of
from sidecar.text.lexicon import Lexicon
from sidecar.text.words import FIELD_END, split_chunk

PIECES = [
    "otter",
    "Otter",
    "ü",
    "苹果",
    "x" * 39,
    "a-b,c",
    "1",
    ",",
    '"',
    "\0",
    "\ud800",
    "ÿ",
    " ",
    "\n",
    "\t",
]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.text(), max_size=6)


def chunk_by_chunk(texts):
    words = []
    for text in texts:
        for chunk in text.encode(errors="replace").split():
            words += split_chunk(chunk.decode())
        words.append(FIELD_END)
    return words


def read(lexicon, texts):
    return [lexicon.words[number] for number in lexicon.split(texts)]


@pytest.mark.parametrize(("slot_bits", "block"), [(1, 20), (10, 100_000)])
@given(st.lists(TEXTS, max_size=4))
@example([["otter", "otter\0"], [], [""], ['"']])
@example([[f"{'x' * 39},a {'x' * 39},b {'x' * 39},"]])
def test_the_words_are_those_of_each_chunk_whatever_the_cache_holds(slot_bits, block, calls):
    with patch.multiple(chunks, SLOT_BITS=slot_bits, _BLOCK=block):
        lexicon = Lexicon()
        for texts in calls * 2:
            assert read(lexicon, texts) == chunk_by_chunk(texts)


def test_a_chunk_is_split_once(monkeypatch):
    # With random factors, two chunks would now and then want the same slot.
    monkeypatch.setattr(chunks, "_FACTORS", keys_of(map(str, range(len(chunks._FACTORS)))))
    lexicon = Lexicon()
    with patch.object(chunks, "split_chunk", wraps=split_chunk) as splitting:
        lexicon.split(["otters, otters,", "otters,"])
        lexicon.split(["otters,"])
    assert splitting.call_count == 1


def test_threads_that_take_each_others_slots_get_their_own_words(monkeypatch):
    monkeypatch.setattr(chunks, "SLOT_BITS", 6)
    lexicon = Lexicon()
    batches = [[" ".join(f"w{(n * step) % 97}-x{n % 5}," for n in range(2_000))] for step in range(1, 40)]
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda texts: read(lexicon, texts), batches))
    assert found == list(map(chunk_by_chunk, batches))
