"""Indices that earlier versions wrote. A JSON file holds the inputs, mappings and documents of each."""

import hashlib
import json
import os
from decimal import Decimal
from pathlib import Path

import pytest

from sidecar.ingest.client import connected
from sidecar.ingest.loading.templates import index_body
from tests.ingest.writing import write_folder

WRITTEN_BY_0_1, WRITTEN_BY_0_2 = (
    json.loads(Path(__file__).with_name(f"indices_of_{version}.json").read_bytes(), parse_float=Decimal)
    for version in ("0.1", "0.2")
)
MODIFIED = 1_800_000_000  # when the files that 0.2 read were last changed


@pytest.fixture
def restore(backend_url, index_name, tmp_path):
    """Brings back an input and its index. Returns the command that loads the one into the other again."""

    def restore(name, files, mappings, documents):
        path = write_folder(tmp_path, files) / name
        for file in files:
            os.utime(tmp_path / file, (MODIFIED, MODIFIED))
        origin = {"loaded_from": f"{name} #{hashlib.sha256(bytes(path.resolve())).hexdigest()[:8]}"}
        template = "multilingual" if "language" in mappings["properties"] else "english"
        with connected(backend_url) as client:  # which keeps the digits of 1.50
            client.indices.create(index=index_name, body=index_body(template) | {"mappings": mappings})
            for identifier, source in documents.items():
                client.index(index=index_name, id=identifier, body=source | origin, refresh=True)
        return ["index", path, "--index", index_name, "--url", backend_url, "--prune"]

    return restore


@pytest.mark.parametrize("name", WRITTEN_BY_0_2)
def test_an_index_of_0_2_is_searched_by_its_marks_and_loaded_again_without_a_change(
    shoc, restore, backend, backend_url, index_name, name
):
    files, mappings, documents = WRITTEN_BY_0_2[name].values()
    load = restore(name, files, mappings, documents)

    found = json.loads(shoc("search", index_name, "--scope", "top", "--json", "--url", backend_url).stdout)
    read, stated = found["aggregations"]["topics"]["meta"]["shoc"], mappings["_meta"]["shoc"]
    assert (read["title"], read["highlight"]) == (stated["title"], stated["highlight"])

    assert f"0 created, 0 updated, {len(documents)} unchanged, 0 rejected, 0 deleted" in shoc(*load).stdout
    assert backend.indices.get_mapping(index=index_name)[index_name]["mappings"] == mappings


@pytest.mark.parametrize("name", WRITTEN_BY_0_1)
def test_loading_an_index_of_0_1_again_keeps_every_id_and_marks_the_fields(
    shoc, restore, backend, index_name, name
):
    files, mappings, documents = WRITTEN_BY_0_1[name].values()
    load = restore(name, files, mappings, documents)
    first = shoc(*load).stdout
    assert ": 0 created" in first
    assert "0 rejected, 0 deleted" in first
    assert f"0 updated, {len(documents)} unchanged" in shoc(*load).stdout
    assert {hit["_id"] for hit in backend.search(index=index_name)["hits"]["hits"]} == set(documents)

    now = backend.indices.get_mapping(index=index_name)[index_name]["mappings"]
    marks = {field: each.pop("meta")["shoc"] for field, each in now["properties"].items() if "meta" in each}
    assert now["properties"].items() >= mappings["properties"].items()
    assert now["_meta"] == mappings["_meta"]
    stated = mappings["_meta"]["shoc"]
    assert marks.items() >= {field: role for role in ("title", "highlight") for field in stated[role]}.items()
