"""The explorer as deployed: behind nginx with a prefix and a password, and on a cluster with replicas."""

import os
import shutil
from itertools import pairwise

import pytest
import urllib3
from opensearchpy import OpenSearch, helpers
from playwright.sync_api import expect

from tests.cluster import running_cluster
from tests.conftest import missing
from tests.serving import PATIENT, running_sidecar
from tests.ui.articles import EACH, SUBJECTS, indexed
from tests.ui.explorer_page import ExplorerPage
from tests.ui.nginx import running_nginx

PREFIX = "/team/search"
ALICE = {"username": "alice", "password": "wonder"}


@pytest.fixture(scope="module")
def nginx(servers):
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        missing("Install nginx (apt-get install nginx)")
    with running_nginx(program, servers.url, *ALICE.values()) as running:
        yield running


def test_everything_works_under_a_prefix_and_a_password(nginx, site, visit, index):
    url, log = nginx
    explorer = visit(f"{url}{PREFIX}/_shoc/ui?index={index}", http_credentials=ALICE)
    explorer.search("jaguar")
    explorer.tick("football")
    explorer.press("Read here")
    expect(explorer.dialog.locator(".text")).to_contain_text("football team")
    explorer.press("Close")
    explorer.press("Copy as curl")
    command = explorer.page.get_by_label("The command").input_value()
    assert f"{url}{PREFIX}/{index}/_search" in command
    assert "wonder" not in command
    assert all(line.split()[6].startswith(PREFIX) for line in log.read_text().splitlines())
    assert urllib3.request("GET", f"{url}{PREFIX}/{index}/_search").status == 401


@pytest.mark.one_browser
def test_a_password_in_the_address_works_too(nginx, site, visit):
    base = nginx[0].replace("//", "//alice:wonder@") + PREFIX
    explorer = visit(ExplorerPage.address(base, {"source": "wiki", "q": "jaguar"}), locale="en")
    expect(explorer.tally).to_have_text(f"{4 * EACH} hits")


def index_ties(client, name):
    """Sixty hits with one score, which the two copies of the shard hold in different orders."""
    phrases = [phrase for phrase, _ in SUBJECTS.values()]
    ties = [{"_id": str(n), "title": f"Jaguar {phrases[n % 2]}", "body": phrases[n % 2]} for n in range(60)]
    client.cluster.health(index=name, wait_for_status="green")
    # Only the primary gets a segment for each batch, and a merge does not keep segments in order.
    refresh_primary = {"refresh": "true", "realtime": "false", "preference": "_primary"}
    for start, end in pairwise((0, 5, 15, 30, 60)):
        helpers.bulk(client, ties[start:end], index=name)
        client.get(index=name, id="0", params=refresh_primary)
    client.indices.forcemerge(index=name, params={"max_num_segments": 1})
    client.indices.refresh(index=name)
    first, second = (
        [hit["_id"] for hit in client.search(index=name, params={"preference": copy})["hits"]["hits"]]
        for copy in ("_primary", "_replica")
    )
    assert first != second


@pytest.mark.one_browser
@pytest.mark.end_to_end
def test_tied_hits_are_each_listed_once_on_an_index_with_a_replica(visit):
    with (
        running_cluster(2) as (url, _),
        OpenSearch(url, timeout=90) as client,
        indexed(url, [], number_of_replicas=1, refresh_interval=-1) as name,
        running_sidecar(url, *PATIENT) as sidecar,
    ):
        # The copies then take strict turns.
        client.cluster.put_settings(
            body={"transient": {"cluster.routing.use_adaptive_replica_selection": False}}
        )
        index_ties(client, name)
        explorer = visit(ExplorerPage.address(sidecar.url, {"index": name, "q": "jaguar"}))
        assert sorted(explorer.on_all_pages(explorer.keys)) == sorted(f"{name}/{n}" for n in range(60))
        explorer.choose(explorer.label("football"))
        assert sorted(explorer.on_all_pages(explorer.keys)) == sorted(f"{name}/{n}" for n in range(1, 60, 2))
