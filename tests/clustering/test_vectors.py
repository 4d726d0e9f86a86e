import json
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

import sidecar
from sidecar.clustering import warming
from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.pipeline import cluster_documents
from sidecar.text.vectors import WordVectors, english_vectors
from tests.clustering.subjects import subjects_of, topics, twelve

# From all-MiniLM-L6-v2 through benchmarks/minilm.py, times 400 and rounded.
MINILM = json.loads(Path(__file__).with_name("minilm_vectors.json").read_text())
PARAPHRASE = {
    "id": "otter-5",
    "title": "Furry weasels that float",
    "snippet": "These marine mammals hold paws while asleep.",
}


def embedded(documents, offset=0):
    return [
        document | {"embedding": np.add(MINILM[document["id"]], offset).tolist()} for document in documents
    ]


@pytest.mark.parametrize("sample_size", [12, 13])
def test_stored_embeddings_place_a_hit_that_shares_no_word(sample_size):
    documents, options = (
        embedded([*twelve(), PARAPHRASE]),
        {"semantic": False, "sample_size": sample_size},
    )
    found = topics(sidecar.cluster(documents, vector_field="embedding", **options))
    assert sorted(map(dict, map(subjects_of, found)), key=str) == [{"lava": 4}, {"loan": 4}, {"otter": 5}]
    assert sidecar.cluster(documents, **options).other.tolist() == [12]


def test_embeddings_of_a_model_that_finds_all_texts_alike_still_tell_topics_apart():
    found = topics(sidecar.cluster(embedded(twelve(), offset=40), vector_field="embedding"))
    assert sorted(map(dict, map(subjects_of, found)), key=str) == [{"lava": 4}, {"loan": 4}, {"otter": 4}]


def test_a_hit_without_an_embedding_is_no_error():
    assert len(sidecar.cluster([*embedded(twelve()), PARAPHRASE], vector_field="embedding").topics) == 3


@pytest.mark.parametrize(
    ("vectors", "message"),
    [
        ([None, None], r"none of the top hits has \[v\]"),
        ([[1, 2], [1, 2, 3]], "both 2 and 3 dimensions"),
        (["text", [1]], "no list of up to 4,096 numbers"),
        ([[1e99], [1]], "no list of"),
        ([[[1], [2]]], "no list of"),
    ],
)
def test_bad_embeddings_name_their_cause(vectors, message):
    with pytest.raises(sidecar.InvalidInput, match=message):
        sidecar.cluster([{"title": "hit", "v": vector} for vector in vectors], vector_field="v")


def test_the_built_in_table_is_mapped_so_that_workers_share_it():
    table = english_vectors().table
    while not isinstance(table, np.memmap):
        table = table.base
    assert Path(table.filename).suffix == ".safetensors"


def test_without_the_wordllama_package_hits_are_grouped_by_words_alone(monkeypatch, request):
    monkeypatch.setattr("sidecar.text.vectors.distribution", lambda name: distribution("no-" + name))
    for cached in english_vectors, warming._learn_common_words:
        cached.cache_clear()
        request.addfinalizer(cached.cache_clear)
    warming.warm_up()
    documents = [*twelve(), PARAPHRASE]
    assert sidecar.cluster(documents).to_dict() == sidecar.cluster(documents, semantic=False).to_dict()
    assert len(sidecar.cluster(documents).topics) == 3


@pytest.fixture
def german_model(tmp_path):
    """A miniature static model, in which cats are like kittens and trains like railways."""
    words = {"[UNK]": (0, 0), "katze": (1, 0), "kätzchen": (1, 0), "zug": (0, 1), "bahn": (0, 1)}
    model = {"type": "WordLevel", "unk_token": "[UNK]", "vocab": {word: n for n, word in enumerate(words)}}
    tokenizer = {"version": "1.0", "normalizer": {"type": "Lowercase"}, "model": model}
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    save_file({"embeddings": np.array(list(words.values()), np.float32)}, tmp_path / "model.safetensors")
    return tmp_path


def test_the_servers_own_model_serves_its_languages_only(german_model):
    vectors = WordVectors.load(str(german_model), ("de",))
    titles = [
        "Die Katze schläft",
        "Eine Katze jagt",
        "Das Kätzchen",
        "Der Zug hält",
        "Ein Zug fährt",
        "Die Bahn",
    ]
    documents = [{"title": title} for title in titles]
    assert sidecar.cluster(documents).other.tolist() == [2, 5]
    result = cluster_documents(documents, "", ClusterOptions(), vectors=vectors)
    assert {t.label: t.members.tolist() for t in result.topics} == {"Katze": [0, 1, 2], "Zug": [3, 4, 5]}
    english = cluster_documents(twelve(), "", ClusterOptions(), vectors=vectors)
    assert english.to_dict() == sidecar.cluster(twelve()).to_dict()


def test_a_model_with_weights_and_shared_rows(german_model):
    tensors = {
        "embeddings": np.array([[1, 0], [0, 1]], np.float16),
        "weights": np.array([0, 2, 3, 4, 5], np.float64),
        "mapping": np.array([0, 0, 0, 1, 1], np.int32),
    }
    save_file(tensors, german_model / "model.safetensors")
    assert WordVectors.load(str(german_model)).embed(["Kätzchen", "Zug"]).tolist() == [[3, 0], [0, 4]]


def test_a_folder_that_is_no_model_names_the_cause(german_model):
    (german_model / "model.safetensors").unlink()
    with pytest.raises(sidecar.InvalidInput, match=r"Cannot load the word vectors .*model\.safetensors"):
        WordVectors.load(str(german_model))


def test_a_word_is_the_exact_sum_of_its_pieces():
    model, words = english_vectors(), ["otter", "Ornithopter", "字"]
    pieces = [model.tokenizer.encode(word, add_special_tokens=False).ids for word in words]
    expected = [model.table[rows].astype(np.float32).sum(axis=0).tolist() for rows in pieces]
    assert model.embed(words).tolist() == expected
