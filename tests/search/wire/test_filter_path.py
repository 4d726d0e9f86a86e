"""The sidecar's `filter_path` against the backend's own, on random paths."""

import json
from urllib.parse import quote

from hypothesis import given
from hypothesis import strategies as st
from msgspec import Raw

from sidecar.search.wire import filter_path
from sidecar.search.wire.filter_path import filtered
from sidecar.search.wire.jsontext import encode
from tests.search.corpus import load
from tests.web.wire import call

SOURCE = {
    "a": {"a": 1, "b": {"a": None, "ab": [1, {"a": 2}, [{"b": 3}]]}, "empty": {}},
    "b": [{"a": {"b": "x"}}, {"b": []}],
    "a.b": True,
    "ab": "[?]",
}
SEGMENTS = st.sampled_from(
    ["a", "b", "ab", "a*", "*b", "*", "**", "empty", "a\\.b", "[a]*", "a*b", "*a*", "a*a"]
)
PATHS = st.builds(
    lambda sign, root, segments: sign + ".".join([root, *segments]),
    st.sampled_from(["", "-"]),
    st.sampled_from(["_source", "**", "*"]),
    st.lists(SEGMENTS, max_size=3),
)


def test_any_paths_filter_as_in_the_backend(backend_url, index_name):
    load(backend_url, index_name, [SOURCE], mappings={"enabled": False})
    whole = call(backend_url, "GET", f"/{index_name}/_doc/0").body

    @given(st.lists(PATHS, min_size=1, max_size=3).map(",".join))
    def check(paths):
        direct = call(backend_url, "GET", f"/{index_name}/_doc/0?filter_path={quote(paths)}")
        assert json.loads(encode(filtered(Raw(whole), paths))) == json.loads(direct.body or b"{}")

    check()


def test_a_deep_document_is_filtered_as_in_the_backend(backend_url, sidecar_url, index_name):
    call(backend_url, "PUT", f"/{index_name}", {"mappings": {"enabled": False}})
    call(
        backend_url, "PUT", f"/{index_name}/_doc/1?refresh", b'{"a":' * 900 + b'{"_id":1,"b":2}' + b"}" * 900
    )
    target = f"/{index_name}/_search?filter_path=hits.**._id"
    assert call(sidecar_url, target=target + "&shoc=true").body == call(backend_url, target=target).body


def test_each_key_is_compared_with_the_paths_once_however_many_hits_have_it(monkeypatch):
    compared = []
    monkeypatch.setattr(filter_path, "fits", lambda key, parts: compared.append(key) or key == "x")
    answer = {"hits": [{"x": n, "y": n} for n in range(500)]}
    paths = ",".join(f"hits.*{n}*" for n in range(400))
    assert filtered(answer, paths) == {"hits": [{"x": n} for n in range(500)]}
    assert len(compared) == 2 * 400
