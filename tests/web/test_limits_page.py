from pathlib import Path

from sidecar.clustering import documents, options
from sidecar.search import cluster_api
from sidecar.search.config import MEGABYTE, SearchConfig
from sidecar.search.options import MAX_FIELDS, MAX_WINDOW_SIZE
from sidecar.text import lexicon, patterns, words
from sidecar.web import gateway, protocol


def test_the_table_of_limits_agrees_with_the_code():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text()
    rows = [line.split(" | ") for line in page.splitlines() if line.startswith("| ")][1:]
    config = SearchConfig()
    assert [float(row[1].split()[0].replace(",", "")) for row in rows] == [
        config.limits.body_size / MEGABYTE,
        config.limits.body_size / MEGABYTE,
        config.limits.json_depth,
        config.limits.aggregations,
        MAX_WINDOW_SIZE,
        options.MAX_SAMPLE_SIZE,
        MAX_FIELDS,
        options.MAX_QUERY_LENGTH,
        options.MAX_DICTIONARY_ENTRIES,
        options.MAX_ENTRY_LENGTH,
        patterns.MAX_PATTERNS,
        patterns.MAX_PATTERN_STEPS,
        cluster_api.MAX_DOCUMENTS,
        cluster_api.MAX_BRACKETS,
        documents.MAX_DIMENSIONS,
        config.limits.window_bytes / MEGABYTE,
        config.time_budget,
        config.max_in_flight,
        gateway.FLASK_THREADS,
        documents.MAX_TEXT_LENGTH,
        documents.MAX_SAMPLE_TEXT,
        words.MAX_WORD_LENGTH,
        lexicon.MAX_WORDS,
    ]
    assert f"{protocol.MAX_HEAD_BYTES:,} bytes" in page
