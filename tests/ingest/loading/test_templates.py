import json
from pathlib import Path

import pytest

from sidecar.ingest.loading.templates import TEMPLATES, index_body

MAPPINGS = Path(__file__).parents[3] / "mappings"


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template_installs_and_applies_to_a_new_index(backend, index_name, name):
    template = json.loads((MAPPINGS / f"intranet-{name}.json").read_text())
    backend.indices.put_index_template(name=index_name, body=template | {"index_patterns": [index_name]})
    try:
        backend.index(index=index_name, body={"title": "Otters"})
    finally:
        backend.indices.delete_index_template(name=index_name)
    mappings = backend.indices.get_mapping(index=index_name)[index_name]["mappings"]
    assert mappings["_meta"]["shoc"]["highlight"] == ["body"]
    assert mappings["properties"]["body"]["index_options"] == "offsets"


@pytest.mark.parametrize(
    ("name", "text", "query", "marked"),
    [
        ("english", "The otter's café habitats", "otters cafe habitat", "The [otter's] [café] [habitats]"),
        ("multilingual", "İstanbul Zürich", "istanbul zurich", "[İstanbul] [Zürich]"),
        ("multilingual", "东京大学的研究", "大学", "东京[大学]的研究"),
    ],
)
def test_a_template_finds_and_highlights_its_languages(backend, index_name, name, text, query, marked):
    backend.indices.create(index=index_name, body=index_body(name))
    backend.index(index=index_name, body={"body": text}, refresh=True)
    highlight = {"fields": {"body": {}}, "pre_tags": ["["], "post_tags": ["]"]}
    body = {"query": {"match": {"body": {"query": query, "operator": "and"}}}, "highlight": highlight}
    [hit] = backend.search(index=index_name, body=body)["hits"]["hits"]
    assert hit["highlight"]["body"][0].replace("][", "") == marked
