import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import urllib3
from opensearchpy import OpenSearch

from sidecar.demo import opensearch
from sidecar.errors import BackendError
from tests.backend import SHORT_LIVED, VERSION
from tests.demo.processes import alive
from tests.serving import wait_until


@pytest.fixture(autouse=True)
def no_docker(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")


@pytest.mark.end_to_end
def test_a_server_is_private_restarts_with_its_data_and_leaves_nothing():
    others = set(psutil.Process().children(recursive=True))
    with opensearch.running_opensearch(VERSION, SHORT_LIVED) as server:
        client = OpenSearch(server.url, timeout=60)
        assert client.info()["version"]["number"].startswith(VERSION)
        client.index(index="kept", id="1", body={"a": 1})

        server.stop()
        with pytest.raises(urllib3.exceptions.NewConnectionError):
            urllib3.request("GET", server.url, retries=False)
        server.start()
        assert client.get(index="kept", id="1")["_source"] == {"a": 1}

        [node] = client.nodes.info()["nodes"].values()
        assert node["settings"]["cluster"]["routing"]["allocation"]["disk"]["threshold_enabled"] == "false"
        java = psutil.Process(node["process"]["id"])
        assert set(SHORT_LIVED.split()) <= set(java.cmdline())
        assert java.uids().effective != 0
        listening = {each.laddr.ip for each in java.net_connections() if each.status == "LISTEN"}
        assert {address.removeprefix("::ffff:") for address in listening} == {"127.0.0.1"}
    assert set(psutil.Process().children(recursive=True)) <= others
    assert not Path(node["settings"]["path"]["logs"]).parent.exists()


@pytest.mark.end_to_end
def test_a_server_that_cannot_start_shows_its_log(monkeypatch):
    # A placeholder fails before the modules load, which takes most of a start.
    monkeypatch.setitem(opensearch.SETTINGS, "http.max_content_length", "${plenty}")
    with pytest.raises(BackendError, match="plenty"), opensearch.running_opensearch(VERSION, SHORT_LIVED):
        pass


PARENT = """
import signal, time
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
from sidecar.demo.tether import tethered
with tethered(["sh", "-c", "sleep 600 & echo started; wait"]):
    time.sleep(600)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_children_and_theirs_die_with_the_parent(number):
    with subprocess.Popen(
        [sys.executable, "-c", PARENT], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as parent:
        assert parent.stdout.readline() == b"started\n"
        family = psutil.Process(parent.pid).children(recursive=True)
        assert len(family) == 3
        parent.send_signal(number)
        wait_until(lambda: not any(map(alive, family)))
