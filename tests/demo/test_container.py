"""The Docker path, against a stand-in for the engine's API, so that it is tested where no engine runs."""

import json
import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from sidecar.demo.container import container_node, docker_answers


@pytest.fixture
def engine(monkeypatch):
    """The calls that were made, each a method, the path's last part and the body."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            action = self.path.partition("?")[0].rpartition("/")[2]
            calls.append((self.command, action, body and json.loads(body)))
            facts = {"ApiVersion": "1.45", "Id": "c0ffee", "State": {"Status": "running"}}
            reply = b"OK" if action == "_ping" else json.dumps(facts).encode()
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(reply), reply))

        do_GET = do_POST = do_DELETE = answer

    # pytest's own folder has too long a path for a socket.
    with (
        tempfile.TemporaryDirectory() as folder,
        socketserver.UnixStreamServer(f"{folder}/s", Handler) as server,
    ):
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/s")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield calls
        server.shutdown()


def test_docker_is_used_only_where_an_engine_answers(engine, monkeypatch, tmp_path):
    assert docker_answers()
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent")
    assert not docker_answers()


def test_one_container_is_published_on_loopback_and_removed_after_ctrl_c(engine):
    with pytest.raises(KeyboardInterrupt), container_node("2.19.1", 40_000, {"a.b": "c"}, "-Xss2m") as node:
        assert node.is_running()
        node.stop()
        node.start()
        raise KeyboardInterrupt

    changes = [(method, action) for method, action, _ in engine if method != "GET"]
    assert changes == [
        *(("POST", each) for each in ("create", "start", "stop", "start")),
        ("DELETE", "c0ffee"),
    ]
    [created] = [body for _, action, body in engine if action == "create"]
    assert created["Image"] == "opensearchproject/opensearch:2.19.1"
    assert created["HostConfig"]["PortBindings"] == {
        "9200/tcp": [{"HostIp": "127.0.0.1", "HostPort": "40000"}]
    }
    assert {"a.b=c", "OPENSEARCH_JAVA_OPTS=-Xss2m", "DISABLE_SECURITY_PLUGIN=true"} <= set(created["Env"])
