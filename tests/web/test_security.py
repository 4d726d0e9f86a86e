"""No one sees more than they could without the sidecar."""

import ssl
from contextlib import nullcontext

import pytest
import trustme
import uvloop

from sidecar.errors import BackendError
from sidecar.search.wire.messages import Request
from sidecar.settings import load_settings
from sidecar.web.backend.node import Timeouts
from sidecar.web.backend.tls import towards_backend
from sidecar.web.backend.upstream import Upstream
from tests.serving import running_sidecar
from tests.web.wire import Exchange, call, call_raw, stand_in

SEARCH = {"aggs": {"topics": {"shoc": {}, "aggs": {"kinds": {"terms": {"field": "subject"}}}}}}
CHALLENGE = {"WWW-Authenticate": 'Basic realm="search"'}


@pytest.fixture
def front(rig, backend_url, jaguars):
    """An authenticating front: /docs is a different set of documents to each user and tenant."""
    readable = {("Bearer ann", None): "cats", ("Bearer bob", None): "cars", ("Bearer bob", "play"): "games"}

    def authenticate(exchange):
        user = exchange.headers["authorization"], exchange.headers["securitytenant"]
        if user[0] is None:
            exchange.reply(401, b"Unauthorized", CHALLENGE)
        elif user not in readable:
            exchange.reply(403, b'{"error":"no permissions"}')
        else:
            exchange.forward(backend_url, exchange.target.replace("/docs", f"/{jaguars}-{readable[user]}"))

    rig.node.behave(authenticate)
    return rig


def test_each_user_gets_topics_of_their_own_documents_alone(front):
    users = [
        ({"Authorization": "Bearer ann"}, b"cats", [b"cars", b"luxury", b"games", b"atari"]),
        ({"Authorization": "Bearer bob"}, b"cars", [b"cats", b"rainforest", b"games", b"atari"]),
        (
            {"Authorization": "Bearer bob", "securitytenant": "play"},
            b"games",
            [b"cats", b"rainforest", b"cars", b"luxury"],
        ),
    ]
    for headers, own, others in users * 2:  # the second round meets warm caches
        answer = front.call("POST", "/docs/_search?size=0", SEARCH, headers)
        assert answer.json()["aggregations"]["topics"]["meta"]["shoc"]["sampled"] == 12
        assert own in answer.body.lower()
        assert not any(word in answer.body.lower() for word in others)


def test_every_further_request_carries_the_callers_headers(front):
    headers = {"Authorization": "Bearer ann", "Cookie": "session=1", "x_proxy_roles": "a", "X-Opaque-Id": "7"}
    front.call("POST", "/docs/_search", SEARCH, headers)
    assert len(front.node.seen) >= 4  # page, mapping, window, sub-aggregations
    for _, _, seen, _ in front.node.seen:
        assert {name: seen[name] for name in headers} == headers


@pytest.mark.parametrize("body", [{}, SEARCH])
def test_refusals_come_back_as_they_were(front, body):
    front.call("POST", "/docs/_search", body, {"Authorization": "Bearer ann"})
    for headers, status in [({}, 401), ({"Authorization": "Bearer eve"}, 403)]:
        answer = front.call("POST", "/docs/_search", body, headers)
        direct = call(front.node.url, "POST", "/docs/_search", body, headers)
        assert (answer.status, answer.body) == (status, direct.body)
        assert sorted(answer.headers) == sorted(direct.headers)


def test_a_mapping_that_one_user_read_is_not_used_for_another(rig, backend_url, index_name):
    call(backend_url, "PUT", f"/{index_name}", {"mappings": {"_meta": {"shoc": {"title": "codename"}}}})
    call(backend_url, "PUT", f"/{index_name}/_doc/1?refresh", {"title": "otters of the river"})

    def authenticate(exchange):
        if "_mapping" in exchange.target and exchange.headers["authorization"] != "Bearer admin":
            exchange.reply(403)
        else:
            exchange.forward(backend_url)

    rig.node.behave(authenticate)
    admin, guest = (
        rig.call(target=f"/{index_name}/_search?shoc=true", headers={"Authorization": f"Bearer {user}"})
        for user in ("admin", "guest")
    )
    assert b"codename" in admin.body
    assert guest.status == 200
    assert b"codename" not in guest.body


def test_nothing_in_a_request_leads_to_another_address(rig):
    with stand_in() as other:
        address = other.url.removeprefix("http://")
        rig.node.behave(lambda exchange: exchange.reply(307, headers={"Location": other.url}))
        for target in ("/a", f"{other.url}/a", f"//{address}/a", f"/@{address}/a", "/a/_search?shoc=true"):
            answer = call_raw(rig.sidecar.url, f"GET {target} HTTP/1.1\r\nHost: {address}\r\n\r\n".encode())
            assert (answer.status, answer.header("location")) == (307, [other.url])
        assert {headers["host"] for _, _, headers, _ in rig.node.seen} == {
            rig.node.url.removeprefix("http://")
        }
        assert all(target.startswith("/") for _, target, _, _ in rig.node.seen)
        assert call_raw(rig.sidecar.url, f"CONNECT {address} HTTP/1.1\r\n\r\n".encode()).status == 400
        for option in ("backend", "word_vectors"):
            assert (
                rig.call("POST", "/a/_search", {"aggs": {"t": {"shoc": {option: other.url}}}}).status == 400
            )
        assert rig.call("POST", "/_shoc/metasearch", {"query": "a", "sources": [other.url]}).status != 200
        assert other.seen == []


def test_logs_and_metrics_hold_no_credentials_queries_or_documents(rig, backend_url, jaguars):
    headers = {"Authorization": "Bearer hunter2", "X-Opaque-Id": 'trace "7"'}
    bad_option = {"aggs": {"t": {"shoc": {"size": "belize"}}}}
    for behaviour in (lambda exchange: exchange.forward(backend_url), Exchange.reset):
        rig.node.behave(behaviour)
        for body in ({}, SEARCH, bad_option):
            rig.call("POST", f"/{jaguars}/_search?q=belize", body, headers)
        rig.call("GET", f"/{jaguars}/_doc/belize", None, headers)
    call_raw(rig.sidecar.url, b"GET /belize \0\r\n\r\n")
    told = (rig.sidecar.log + rig.call(target="/_shoc/metrics").body.decode()).lower()
    assert not any(secret in told for secret in ("hunter2", "belize", "rainforest"))
    assert [line for line in rig.sidecar.log.splitlines() if not line.startswith("{")] == []
    traced = [line for line in rig.sidecar.events("request") if line.get("opaque_id") == 'trace "7"']
    assert {(line["route"], line["status"]) for line in traced} == {
        ("relay", 200), ("relay", 404), ("relay", 502), ("search", 200), ("search", 400), ("search", 502)
    }  # fmt: skip


@pytest.mark.parametrize("method", ["GET", "POST", "OPTIONS"])
@pytest.mark.parametrize("path", ["cluster", "metasearch", "metrics", "ui/"])
def test_own_paths_grant_no_cors(rig, method, path):
    rig.node.behave(lambda exchange: exchange.reply(401, headers={"Access-Control-Allow-Origin": "*"}))
    answer = rig.call(method, f"/_shoc/{path}", {"query": "a"}, {"Origin": "https://other.example"})
    assert not [name for name, _ in answer.headers if name.startswith("access-control")]


def test_it_listens_on_loopback_and_warns_beyond_it(rig):
    assert rig.sidecar.url.startswith("http://127.0.0.1:")
    assert rig.sidecar.events("unsafe_setting") == []
    with running_sidecar(rig.node.url, "--host", "0.0.0.0") as sidecar:
        assert "without TLS" in sidecar.events("unsafe_setting")[0]["detail"]


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    """An authority, and a folder with its ca.pem and a local.pem that holds a certificate and key."""
    authority, folder = trustme.CA(), tmp_path_factory.mktemp("pki")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "local.pem")
    return authority, folder


def server_context(authority, name):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    authority.configure_trust(context)
    return context


@pytest.mark.parametrize(
    ("name", "trusted", "verify", "accepted"),
    [
        ("127.0.0.1", False, None, False),
        ("127.0.0.1", True, None, True),
        ("other.example", True, None, False),
        ("other.example", True, "certificate", True),
        ("other.example", False, "none", True),
    ],
)
def test_the_backends_certificate_is_verified(pki, name, trusted, verify, accepted):
    authority, folder = pki

    async def upload(url):
        flags = {
            "backend": url,
            "backend_verify": verify,
            "backend_ca_bundle": str(folder / "ca.pem") if trusted else None,
        }
        upstream = Upstream([url], towards_backend(load_settings(None, {}, flags)), Timeouts(60, 60, None))
        return await upstream.send(Request("POST", "/_bulk", (), b"x" * 1_000_000))

    with stand_in(server_context(authority, name)) as node:
        node.behave(lambda exchange: exchange.reply(headers={"Connection": "close"}))
        with nullcontext() if accepted else pytest.raises(BackendError, match="certificate"):
            assert uvloop.run(upload(node.url)).status == 200
        assert len(node.seen) == accepted


def test_mutual_tls_on_both_sides(pki):
    authority, folder = pki
    demanding = server_context(authority, "127.0.0.1")
    demanding.verify_mode = ssl.CERT_REQUIRED
    flags = ["--backend-ca-bundle", folder / "ca.pem", "--backend-cert", folder / "local.pem"]
    flags += ["--tls-cert", folder / "local.pem", "--tls-client-ca-bundle", folder / "ca.pem"]
    client = ssl.create_default_context(cafile=folder / "ca.pem")
    with stand_in(demanding) as node, running_sidecar(node.url, *flags) as sidecar:
        assert sidecar.url.startswith("https://")
        with pytest.raises(OSError):
            call(sidecar.url, tls=client)
        client.load_cert_chain(folder / "local.pem")
        assert call(sidecar.url, tls=client).status == 200
        assert len(node.seen) == 1
