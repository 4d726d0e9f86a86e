"""The docs' table of options is generated, and their Python and JavaScript is run."""

import json
import re
import subprocess
from pathlib import Path

from sidecar.clustering.options import describe_options
from sidecar.search.options import SearchOptions
from tests.search.asking import search, topics_of, with_topics

DOCS = Path(__file__).parents[2] / "docs"


def options_table():
    rows = ["| Option | Default | Takes | Meaning |", "|---|---|---|---|"]
    for option in describe_options(SearchOptions).values():
        default = "" if option.default in (None, ()) else f"`{json.dumps(option.default)}`"
        rows.append(f"| `{option.name}` | {default} | {option.allowed} | {option.help} |")
    return "\n".join(rows)


def test_the_reference_lists_every_option_as_declared():
    page = (DOCS / "aggregation.md").read_text()
    assert options_table() in page, f"Paste this into docs/aggregation.md:\n{options_table()}"


def snippets(language, url, index):
    """The page's code for the demo, pointed at the test's own sidecar, index and query."""
    found = re.findall(rf"```{language}\n(.*?)```", (DOCS / "clients.md").read_text(), re.DOTALL)
    changes = {"http://127.0.0.1:9201": url, '"demo"': f'"{index}"', '"window"': '"jaguar"'}
    return [re.sub("|".join(changes), lambda match: changes[match[0]], code) for code in found]


def topic_lines(url, index):
    buckets = topics_of(search(url, f"/{index}/_search", with_topics()))
    return [f"{bucket['key']} {bucket['doc_count']}" for bucket in buckets]


def test_the_python_snippets_print_the_topics(sidecar_url, library, capsys):
    names = {}
    plain, dsl, facet = snippets("python", sidecar_url, library)
    for code in (plain, dsl, facet):
        exec(code, names)
        assert capsys.readouterr().out.splitlines() == topic_lines(sidecar_url, library)
    assert names["inside"]["hits"]["total"]["value"] == names["topics"][0]["doc_count"]
    assert names["narrowed"].hits.total.value == names["topics"][0]["doc_count"]
    names["client"].close()


def test_the_javascript_snippet_prints_the_topics(node, sidecar_url, library):
    (code,) = snippets("js", sidecar_url, library)
    command = [node, "--input-type=module", "--eval", code]
    printed = subprocess.check_output(command, cwd=Path(__file__).parent, text=True, timeout=60)
    assert printed.splitlines() == topic_lines(sidecar_url, library)
