import json

import pytest
import trustme

from tests.metasearch.front import CHALLENGE, basic, running_front
from tests.serving import PATIENT, running_sidecar
from tests.web.wire import refusing_url


@pytest.fixture
def index(shoc, sidecar_url, index_name, tickets, write_csv):
    rows = [row | {"title": f"\x1b[2J{row['title']}"} for row in tickets]
    shoc("index", write_csv(rows), "--index", index_name, "--url", sidecar_url)
    return index_name


def test_the_tree_is_the_aggregation(shoc, index, sidecar_url):
    search = ["search", index, "case", "--url", sidecar_url, "--size", 5]
    buckets = json.loads(shoc(*search, "--json").stdout)["aggregations"]["topics"]["buckets"]
    heading, *lines = shoc(*search).stdout.splitlines()
    assert heading == "case: 27 hits"
    assert len(buckets) >= 3
    assert [line[3:] for line in lines if line[0] in "├└"] == [
        f"{b['key']} ({b['doc_count']})" for b in buckets
    ]


def test_a_cluster_without_a_sidecar_gives_the_same_tree(shoc, index, sidecar_url, backend_url):
    tree = shoc("search", index, "--examples", 2, "--url", sidecar_url, color=True).stdout
    assert (
        shoc("search", index, "--examples", 2, env={"SHOC_BACKEND": backend_url}, color=True).stdout == tree
    )
    assert "Printer toner" in tree
    assert "\x1b[2J" not in tree


def test_an_index_of_text_alone_needs_no_options(shoc, sidecar_url, index_name, tickets, write_csv):
    file = write_csv([{"What happened": row["text"]} for row in tickets])
    shoc("index", file, "--index", index_name, "--url", sidecar_url)
    assert "─ Password" in shoc("search", index_name, "--url", sidecar_url).stdout


def test_no_hits(shoc, index, sidecar_url):
    assert shoc("search", index, "zebra", '"((', "--url", sidecar_url).stdout == 'zebra "((: 0 hits\n'


def test_a_missing_index_is_named(shoc, index_name, sidecar_url, backend_url):
    for url in sidecar_url, backend_url:
        assert f"no such index [{index_name}]" in shoc("search", index_name, "--url", url, status=1).stderr
        assert shoc("search", f"{index_name}*", "--url", url).stdout == "0 hits\n"


def test_credentials_go_with_every_request(shoc, index, backend_url, write_csv):
    accepted = basic("ann", "p@ss:é"), "ApiKey abc"
    with running_front(backend_url, prefix="/es") as front:
        front.rule = lambda seen: None if seen.headers.get("authorization") in accepted else CHALLENGE
        url = f"{front.url}/es"
        for flags, keywords in [
            (["--url", url, "--user", "ann:p@ss:é"], {}),
            (["--url", url], {"env": {"SHOC_USER": "ann", "SHOC_PASSWORD": "p@ss:é"}}),
            (["--url", url, "-u", "ann"], {"input": "p@ss:é\n"}),
            (["--url", url.replace("//", "//ann:p%40ss%3A%C3%A9@")], {}),
            (["--url", url, "--api-key", "abc"], {}),
        ]:
            assert "Printer" in shoc("search", index, *flags, "-H", "securitytenant: it", **keywords).stdout
        assert {seen.headers["securitytenant"] for seen in front.seen} == {"it"}

        load = ["index", write_csv([{"text": "New"}]), "--index", index, "--url", url]
        assert "1 created" in shoc(*load, "--api-key", "abc").stdout
        assert "wants valid credentials" in shoc(*load, status=1).stderr


def test_an_unreachable_server_is_named_without_the_password(shoc):
    with refusing_url() as url:
        error = shoc("search", "any", "--url", url.replace("//", "//ann:secret@"), status=1).stderr
    assert f"No answer from {url}" in error
    assert "secret" not in error


def test_tls_is_verified_and_a_client_certificate_is_shown(shoc, index, backend_url, tmp_path):
    authority = trustme.CA()
    ca, server, client = (tmp_path / name for name in ("ca.pem", "server.pem", "client.pem"))
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(server)
    authority.issue_cert("ann.example").private_key_and_cert_chain_pem.write_to_path(client)
    with running_sidecar(
        backend_url, "--tls-cert", server, "--tls-client-ca-bundle", ca, *PATIENT
    ) as sidecar:
        search = ["search", index, "--url", sidecar.url]
        assert "certificate verify failed" in shoc(*search, "--cert", client, status=1).stderr
        shoc(*search, "--ca-bundle", ca, status=1)
        assert "27 hits" in shoc(*search, "--cert", client, "--ca-bundle", ca).stdout
        assert "27 hits" in shoc(*search, "--cert", client, "--insecure").stdout


def test_a_prefix_finds_words_that_the_index_stems(shoc, index, sidecar_url):
    assert shoc("search", index, "expired*", "--url", sidecar_url).stdout.startswith("expired*: 5 hits")


def test_the_heading_says_which_hits_the_topics_count(shoc, index, sidecar_url):
    search = ["search", index, "--url", sidecar_url, "--sample-size", 20, "--window-size", 20]
    assert shoc(*search).stdout.startswith("27 hits\n")
    assert shoc(*search, "case").stdout.startswith("case: 27 hits, topics of the top 20\n")
