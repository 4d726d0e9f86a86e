"""Indices that version 0.1 wrote. The JSON file holds its inputs, and the mappings and documents it made."""

import hashlib
import json
from pathlib import Path

import pytest

from sidecar.ingest.loading.templates import index_body
from tests.ingest.writing import write_folder

WRITTEN = json.loads((Path(__file__).parent / "indices_of_0.1.json").read_text())


@pytest.mark.parametrize("name", WRITTEN)
def test_loading_again_keeps_every_id_and_marks_the_fields(
    shoc, backend, backend_url, index_name, tmp_path, name
):
    files, mappings, documents = WRITTEN[name].values()
    path = write_folder(tmp_path, files) / name
    origin = {"loaded_from": f"{name} #{hashlib.sha256(bytes(path.resolve())).hexdigest()[:8]}"}
    backend.indices.create(index=index_name, body=index_body("english") | {"mappings": mappings})
    for identifier, source in documents.items():
        backend.index(index=index_name, id=identifier, body=source | origin)

    load = ["index", path, "--index", index_name, "--url", backend_url, "--prune"]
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
