from pathlib import Path

from sidecar.clustering import documents, options
from sidecar.search import cluster_api
from sidecar.search.config import MEGABYTE, SearchConfig
from sidecar.search.options import MAX_FIELDS, MAX_WINDOW_SIZE
from sidecar.search.request import splitting
from sidecar.search.resources import memory
from sidecar.search.rewriting import query_string, topic_field
from sidecar.search.wire import filter_path
from sidecar.settings import Settings
from sidecar.text import lexicon, patterns, words
from sidecar.web import caller, gateway, protocol


def test_the_table_of_limits_agrees_with_the_code():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text()
    rows = [line.split(" | ") for line in page.splitlines() if line.startswith("| ")]
    stated = [float(row[1].split()[0].replace(",", "")) for row in rows if row[1][0].isdigit()]
    config, settings = SearchConfig(), Settings(backend=("http://127.0.0.1:9200",))
    assert stated == [
        config.limits.body_size / MEGABYTE,
        config.limits.json_values,
        config.limits.json_depth,
        filter_path.MAX_LENGTH,
        config.limits.aggregations,
        cluster_api.MAX_DOCUMENTS,
        cluster_api.MAX_BRACKETS,
        topic_field.MAX_USES,
        config.limits.body_size / MEGABYTE,
        query_string.MAX_TOKENS,
        query_string.MAX_DEPTH,
        topic_field.MAX_PATTERN,
        MAX_WINDOW_SIZE,
        options.MAX_SAMPLE_SIZE,
        MAX_FIELDS,
        options.MAX_QUERY_LENGTH,
        options.MAX_DICTIONARY_ENTRIES,
        options.MAX_ENTRY_LENGTH,
        patterns.MAX_PATTERNS,
        patterns.MAX_PATTERN_STEPS,
        splitting.MOST_CHECKING_SECONDS,
        documents.MAX_DIMENSIONS,
        config.limits.window_bytes / MEGABYTE,
        documents.MAX_TEXT_LENGTH,
        documents.MAX_SAMPLE_TEXT,
        words.MAX_WORD_LENGTH,
        lexicon.MAX_WORDS,
        config.time_budget,
        config.max_in_flight,
        gateway.FLASK_THREADS,
        settings.memory_bytes() / MEGABYTE,
        memory.FREE_BYTES / 1024,
        settings.stall_timeout,
        caller.SLOWEST_UPLOAD / 1024,
    ]
    assert f"{protocol.MAX_HEAD_BYTES:,} bytes" in page
