from sidecar.ingest.documents import sample_first


def sampled(documents, size):
    return {document["id"] for document in sample_first(documents, size)[:size]}


def test_the_sample_spans_the_file_and_outlives_sorting_and_deletions():
    documents = [{"id": n, "title": f"Row {n}", "snippet": ""} for n in range(10_000)]
    sample = sampled(documents, 1_000)
    assert 400 < sum(n < 5_000 for n in sample) < 600
    assert sampled(documents[::-1], 1_000) == sample
    assert len(sampled([each for each in documents if each["id"] % 33], 1_000) & sample) > 950


def test_copies_are_sampled_in_proportion():
    documents = [{"id": n, "title": f"Row {n}" if n % 2 else "Same", "snippet": ""} for n in range(10_000)]
    assert 400 < sum(n % 2 for n in sampled(documents, 1_000)) < 600
