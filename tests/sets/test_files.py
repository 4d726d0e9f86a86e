"""The stored format: its sample, what is refused, and that writing loses nothing."""

import json
import re
import subprocess
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.errors import InvalidInput
from sidecar.sets.files import load_fields, read_set, write_set
from sidecar.sets.format import SavedTopic, TopicSet
from tests.serving import clean_environment, serve_command
from tests.sets.served import PAY, SAMPLE

TEXT = SAMPLE.read_text(encoding="utf-8")


def test_the_sample_of_format_1_is_read_whole():
    topic_set = read_set(SAMPLE)
    assert json.loads(msgspec.json.encode(topic_set)) == json.loads(TEXT)
    assert [topic.label for topic in topic_set.deleted] == ["Laptop Battery"]
    topics, subtopics = load_fields(SAMPLE.parent).values()
    assert list(topics.topics) == ["Printing", "Signing In", PAY, "Réseau", "Urgent", "Never Seen"]
    assert list(subtopics.topics) == ["Paper Jam", "Toner", "VPN", "Wi-Fi"]


def test_the_example_in_the_docs_is_a_valid_set(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "topic-sets.md").read_text(encoding="utf-8")
    (tmp_path / "a.json").write_text(re.search(r'```json\n(\{\n  "format".*?)```', page, re.DOTALL)[1])
    assert read_set(tmp_path / "a.json").tree()
    assert [
        key for key in TopicSet.__struct_fields__ + SavedTopic.__struct_fields__ if f"`{key}`" not in page
    ] == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "a.json").write_bytes(TEXT.replace("\n", "\r\n").encode(encoding))
    assert read_set(tmp_path / "a.json") == read_set(SAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"format": 1', '"format": 2', "newer than 1"),
        ('"format": 1', '"format": "1"', '"format": 1'),
        ('"label": "Printing",', '"label": "Printing" "x",', "not JSON"),
        ('"label": "Toner"', '"lable": "Toner"', 'Did you mean "label"'),
        ('"label": "Toner", ', "", '"label" is missing'),
        ('"label": "Toner"', '"label": " "', "blank"),
        ('"label": "Toner"', '"label": "\\ud800"', "surrogate"),
        ('"label": "Toner"', '"label": "Toner", "label": "Ink"', "already on line"),
        ('"tray": 1', '"tray": 0.5', '"words" is not valid'),
        ('"tray": 1', '"tray": NaN', "no number"),
        ('"threshold": 2,\n', '"threshold": 0,\n', '"threshold" is not valid'),
        ('"words": ["zeppelin"]', '"words": []', '"words" is not valid'),
        ('"words": ["zeppelin"]', '"note": "later"', 'needs "words"'),
        ('"words": ["zeppelin"]', '"words": ["a"], "query": {"match_all": {}}', "both"),
        ('"id": "urgent"', '"id": "90c2d4f1"', "used twice"),
        ('"id": "urgent"', '"threshold": 3', "threshold needs"),
        ('{"range": {"hours": {"lt": 3}}}', '{"term": {"_shoc.support": "Urgent"}}', "_shoc"),
        ('{"range": {"hours": {"lt": 3}}}', '{"match": "urgent"}', '"query" is not valid'),
        ('{"size": 8}', "[" * 100 + "]" * 100, "nested"),
    ],
)
def test_a_fault_is_refused_by_name_and_line(tmp_path, old, new, reason):
    file = tmp_path / "broken.json"
    file.write_text(TEXT.replace(old, new, 1), encoding="utf-8")
    line = TEXT[: TEXT.index(old)].count("\n") + 1
    with pytest.raises(InvalidInput, match=f"broken.json, line {line}: .*{re.escape(reason)}"):
        read_set(file)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "line 1: this is not JSON"),
        (b"[]", "line 1: a topic set is"),
        (b"[" * 100_000, "nested too deeply"),
        (TEXT.encode("cp1252"), "line 23: this is not UTF-8"),
        (
            b'{"format": 1, "indices": ["a"],\n"topics": [{"label": "A", "words": ["a"]}]}',
            'line 2: .*"fields"',
        ),
        (b" " * 11_000_000, "is over"),
    ],
    ids=range(6),
)
def test_other_files_are_refused(tmp_path, data, reason):
    (tmp_path / "a.json").write_bytes(data)
    with pytest.raises(InvalidInput, match=reason):
        read_set(tmp_path / "a.json")


def test_a_folder_serves_its_json_files_by_name(tmp_path):
    for name in "a.json", "b-2.JSON", "._a.json", "README.md":
        (tmp_path / name).write_text(TEXT, encoding="utf-8")
    assert [name for name in load_fields(tmp_path) if name.count(".") == 1] == ["_shoc.a", "_shoc.b-2"]
    (tmp_path / "a copy.json").write_text(TEXT, encoding="utf-8")
    with pytest.raises(InvalidInput, match=r"a copy\.json: a topic set is named after its file"):
        load_fields(tmp_path)


def test_the_server_does_not_start_with_a_broken_set(tmp_path):
    (tmp_path / "later.json").write_text('{\n"format": 2}')
    command = serve_command("--backend", "http://127.0.0.1:9200", "--port", 0, "--topic-sets", tmp_path)
    done = subprocess.run(command, capture_output=True, text=True, env=clean_environment(), timeout=60)
    assert done.returncode == 1
    assert "later.json, line 2: format 2 is newer" in done.stderr


NAMES = st.text(min_size=1, max_size=150).filter(str.strip)
WORDS = st.lists(NAMES, min_size=1, max_size=3) | st.dictionaries(
    NAMES, st.integers(-20, 20), min_size=1, max_size=3
)
TOPICS = st.lists(st.builds(SavedTopic, label=NAMES, words=WORDS, note=st.none() | st.text()), max_size=3)


@given(TOPICS, TOPICS)
def test_any_set_is_read_as_it_was_written(tmp_path_factory, topics, found):
    file = tmp_path_factory.getbasetemp() / "any.json"
    topic_set = TopicSet(format=1, indices=["a"], fields=["b"], topics=topics, found=found)
    write_set(topic_set, file)
    assert read_set(file) == topic_set


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    (tmp_path / "a.json").write_text("old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_set(read_set(SAMPLE), tmp_path / "a.json")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.json", "old")]


def test_writing_keeps_a_link_and_the_permissions(tmp_path):
    (real := tmp_path / "real.json").touch(mode=0o640)
    (link := tmp_path / "link.json").symlink_to(real)
    write_set(read_set(SAMPLE), link)
    assert (link.is_symlink(), real.stat().st_mode & 0o777, read_set(real)) == (True, 0o640, read_set(SAMPLE))
