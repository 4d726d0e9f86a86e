"""The sidecar never gets a user or its own address locked out."""

import threading
import uuid

import pytest

from tests.search.asking import batch
from tests.serving import wait_until
from tests.web.security_plugin import ALLOWED_TRIES, SecurityPlugin, basic

SEARCH = {"aggs": {"a": {"shoc": {}}, "b": {"shoc": {"window_size": 20}}}}
TEMPLATE = {"source": SEARCH}


@pytest.fixture
def plugin(rig, backend_url):
    plugin = SecurityPlugin(backend_url, {"ann": uuid.uuid4().hex})
    rig.node.behave(plugin, answers_probes=False)
    return plugin


def test_no_probe_logs_in(rig, plugin, jaguars):
    assert {rig.call(target="/_shoc/ready").status for _ in range(ALLOWED_TRIES + 1)} == {200}
    assert len(rig.node.seen) > ALLOWED_TRIES
    assert plugin.failed_logins == []
    assert rig.call(target=f"/{jaguars}/_count", headers=basic("ann", plugin.passwords["ann"])).status == 200


@pytest.mark.parametrize(
    ("endpoint", "body"),
    [
        ("_search", SEARCH),
        ("_msearch", batch({}, SEARCH, {}, SEARCH)),
        ("_search/template", TEMPLATE),
        ("_search/template", {"id": "stored"}),
        ("_msearch/template", batch({}, TEMPLATE, {}, TEMPLATE)),
        ("_search_with_clusters", {"query_hint": "", "field_mapping": {"title": ["_source.title"]}}),
    ],
)
def test_one_wrong_password_counts_once(rig, plugin, jaguars, endpoint, body):
    target = f"/{jaguars}/{endpoint}"
    assert (
        rig.call("POST", f"/{jaguars}/_search", SEARCH, basic("ann", plugin.passwords["ann"])).status == 200
    )
    answer = rig.call("POST", target, body, basic("ann", "wrong"))
    assert (answer.status, bool(answer.header("www-authenticate"))) == (401, True)
    assert len(plugin.failed_logins) == 1


def test_a_password_that_stopped_working_is_forgotten(rig, plugin, jaguars):
    search = ("POST", f"/{jaguars}/_search", SEARCH, basic("ann", plugin.passwords["ann"]))
    assert rig.call(*search).status == 200
    plugin.passwords["ann"] = "changed"
    assert rig.call(*search).status == 401
    headers = search[3] | {"X-Opaque-Id": "second"}
    assert rig.call(*search[:3], headers).status == 401
    assert [sent["x-opaque-id"] for _, _, sent, _ in rig.node.seen].count("second") == 1


def test_a_known_callers_further_requests_leave_beside_the_page(rig, plugin, jaguars):
    search = ("POST", f"/{jaguars}/_search", SEARCH | {"size": 3})
    credentials = basic("ann", plugin.passwords["ann"])
    assert rig.call(*search, credentials | {"traceparent": "1"}).status == 200
    overlapped = threading.Event()

    def hold_page(exchange):
        if b'"size":3,' in exchange.body.replace(b"}", b","):
            wait_until(lambda: len(rig.node.seen) > 1, 10)
            overlapped.set()
        plugin(exchange)

    rig.node.behave(hold_page)
    assert rig.call(*search, credentials | {"traceparent": "2"}).status == 200
    assert overlapped.is_set()
