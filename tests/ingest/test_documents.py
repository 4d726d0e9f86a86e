from hypothesis import given
from hypothesis import strategies as st

from sidecar.ingest.documents import PASSAGE_LENGTH, sample_first, with_passages

FILLER = "Nothing much happens in this line.\n" * 200


def passage(text, query):
    return with_passages([{"snippet": text}], query)[0]["snippet"]


def sampled(documents, size):
    return {document["id"] for document in sample_first(documents, size)[:size]}


def test_a_long_text_is_read_by_its_opening_or_around_the_query():
    text = f"Opening.\n{FILLER}A laser.\n{FILLER}The laser printer jams.\n{FILLER}"
    assert passage(text, "").startswith("Opening.")
    assert passage(text, "zebra").startswith("Opening.")
    around = passage(text, "Laser printers")
    assert around.startswith("Nothing much")
    assert "The laser printer jams.\n" in around[:500]
    assert "打印机" in passage(f"{'没有' * 2_000}打印机{'没有' * 2_000}", "打印机")


@given(st.text("ab \n(\\", max_size=9), st.text("ab \n", min_size=1, max_size=9), st.integers(0, 2_000))
def test_a_passage_is_a_bounded_part_of_its_text(query, piece, copies):
    found = passage(piece * copies, query)
    assert found in piece * copies
    assert len(found) <= PASSAGE_LENGTH


def test_the_sample_spans_the_file_and_outlives_sorting_and_deletions():
    documents = [{"id": n, "title": f"Row {n}", "snippet": ""} for n in range(10_000)]
    sample = sampled(documents, 1_000)
    assert 400 < sum(n < 5_000 for n in sample) < 600
    assert sampled(documents[::-1], 1_000) == sample
    assert len(sampled([each for each in documents if each["id"] % 33], 1_000) & sample) > 950


def test_copies_are_sampled_in_proportion():
    documents = [{"id": n, "title": f"Row {n}" if n % 2 else "Same", "snippet": ""} for n in range(10_000)]
    assert 400 < sum(n % 2 for n in sampled(documents, 1_000)) < 600
