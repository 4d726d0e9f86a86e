from pathlib import Path

import msgspec
import pytest

from sidecar.search.metasearch.sources import Source

FAR = {"backend": "https://far.example"}


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"username": "me", "password": "secret"}, r"\[username\] needs \[backend\]"),
        ({"backend": "far.example:9200"}, "http or https"),
        ({"backend": "https://me:secret@far.example"}, "cannot hold credentials"),
        (FAR | {"password": "secret"}, "or neither"),
        (FAR | {"username": "me", "password": "secret", "api_key": "secret"}, "not both"),
        (FAR | {"api_key": "secret\r\nHost: elsewhere"}, "api_key"),
        ({"title": "title*"}, "without wildcards"),
    ],
)
def test_a_wrong_source_names_its_fault_and_no_secret(values, cause):
    with pytest.raises(msgspec.ValidationError, match=cause) as raised:
        msgspec.convert({"index": "wiki"} | values, Source)
    assert "secret" not in str(raised.value)


def test_printing_a_source_shows_no_secret():
    assert "secret" not in repr(Source(index="wiki", username="me", password="secret", **FAR))


def test_the_manual_lists_every_key():
    manual = (Path(__file__).parents[3] / "docs" / "metasearch.md").read_text("utf-8")
    assert [key for key in Source.__struct_fields__ if f"`{key}`" not in manual] == []
