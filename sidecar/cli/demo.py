"""`shoc demo`."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from sidecar.cli.flags import DEFAULT_PORT, DEFAULT_URL
from sidecar.cli.search import show_search
from sidecar.cli.terminal import note
from sidecar.errors import SidecarError

INDEX = "demo"
QUERY = "tree"  # of directories, XML, graphs and nearest neighbours


@click.command(short_help="Try it: a local OpenSearch, a real corpus and the sidecar.")
@click.option(
    "--port", type=click.IntRange(0, 65_535), help=f"The sidecar's port. Else {DEFAULT_PORT}, or a free one."
)
def demo(port: int | None) -> None:
    """Start a local OpenSearch and put the sidecar in front of it.

    The index "demo" holds the documentation of Python, NumPy and SciPy.
    Ctrl-C stops both servers and deletes the data.
    """
    from opensearchpy import OpenSearch

    from sidecar.demo import corpus
    from sidecar.demo.opensearch import running_opensearch

    _choose_port(port)  # so that a busy one is reported before the long wait
    note("Starting OpenSearch")
    with suppress(KeyboardInterrupt), running_opensearch() as server:
        note("Indexing the documentation of Python, NumPy and SciPy")
        count = corpus.load(OpenSearch(server.url, timeout=120), INDEX)
        note(f"Indexed {count:,} documents as [{INDEX}]. Starting the sidecar")
        with _sidecar(server.url, _choose_port(port)) as (url, process):
            click.echo()
            show_search(OpenSearch(url, timeout=120), INDEX, QUERY, {}, examples=0, as_json=False)
            click.echo(_invitation(url, server.url))
            if process.wait():
                raise SidecarError("The sidecar stopped.")
    note("Stopped.")


def _choose_port(wanted: int | None) -> int:
    from sidecar.demo.opensearch import free_port

    try:
        return free_port(DEFAULT_PORT if wanted is None else wanted)
    except OSError as error:
        if wanted is None:
            return free_port()
        raise SidecarError(f"Cannot listen on port {wanted}: {os.strerror(error.errno or 0)}.") from None


@contextmanager
def _sidecar(backend_url: str, port: int) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    from sidecar.demo.opensearch import wait_for
    from sidecar.demo.tether import tethered

    url = f"http://127.0.0.1:{port}"
    flags = ["--backend", backend_url, "--port", str(port), "--workers", "2", "--log-level", "warning"]
    # Settings that are meant for a real deployment, such as SHOC_HOST, must not reach the demo.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SHOC_")}
    with tethered([sys.executable, "-m", "sidecar", "serve", *flags], env=environment) as process:
        if not wait_for(f"{url}/_shoc/ready", lambda: process.poll() is None):
            raise SidecarError("The sidecar did not start.")
        yield url, process


def _invitation(url: str, backend_url: str) -> str:
    body = {"query": {"simple_query_string": {"query": QUERY}}, "size": 0, "aggs": {"topics": {"shoc": {}}}}
    # `make demo` runs in a virtual environment that is not on the user's PATH.
    command = (
        os.path.relpath(sys.argv[0]) if not shutil.which("shoc") and sys.argv[0].endswith("shoc") else "shoc"
    )
    return f"""
The explorer:  {url}/_shoc/ui/?index={INDEX}&q={QUERY}

In another terminal:

  curl '{url}/{INDEX}/_search?pretty&filter_path=**.key,**.doc_count' \\
    -H 'Content-Type: application/json' \\
    -d '{json.dumps(body)}'

  {command} search {INDEX} transform{"" if url == DEFAULT_URL else f" --url {url}"}

OpenSearch itself is at {backend_url}. Ctrl-C stops both."""
