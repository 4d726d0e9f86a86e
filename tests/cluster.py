"""A real cluster of several nodes on loopback, for what only replicas show."""

from contextlib import ExitStack, contextmanager

from sidecar.demo.opensearch import SETTINGS, free_port, wait_for
from sidecar.demo.process import process_node
from tests.backend import SHORT_LIVED, VERSION


@contextmanager
def running_cluster(size=2):
    """The nodes' URLs, once all of them have joined."""
    http_ports, transport_ports = ([free_port() for _ in range(size)] for _ in range(2))
    shared = SETTINGS | {
        "discovery.type": "zen",
        "discovery.seed_hosts": ",".join(f"127.0.0.1:{port}" for port in transport_ports),
        "cluster.initial_cluster_manager_nodes": "node-0",
    }
    with ExitStack() as running:
        nodes = []
        for number, (http, transport) in enumerate(zip(http_ports, transport_ports, strict=True)):
            own = {"node.name": f"node-{number}", "transport.port": str(transport)}
            nodes.append(running.enter_context(process_node(VERSION, http, shared | own, SHORT_LIVED)))
            nodes[-1].start()
        urls = [f"http://127.0.0.1:{port}" for port in http_ports]
        health = f"{urls[0]}/_cluster/health?wait_for_nodes={size}&timeout=1s"
        assert wait_for(health, lambda: all(node.is_running() for node in nodes)), [n.log() for n in nodes]
        yield urls
