"""`shoc demo`."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click
from opensearchpy import OpenSearch

from sidecar.cli import inputs
from sidecar.cli.flags import DEFAULT_PORT, DEFAULT_URL
from sidecar.cli.index import loading_flags
from sidecar.cli.loading import load
from sidecar.cli.search import show_search
from sidecar.cli.terminal import counted, note
from sidecar.demo import corpus
from sidecar.demo.opensearch import free_port, running_opensearch, wait_for
from sidecar.demo.tether import tethered
from sidecar.errors import SidecarError
from sidecar.ingest.client import connected

INDEX = "demo"
QUERY = "tree"  # of directories, XML, graphs and nearest neighbours


@click.command()
@click.argument("path", type=inputs.PATH, required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    help=f"The sidecar's port. By default it is {DEFAULT_PORT}, or a free one if that is taken.",
)
@loading_flags
def demo(path: Path | None, port: int | None, **flags: Any) -> None:
    """Start a local OpenSearch, fill it, and put the sidecar and its search page in front of it.

    The index "demo" gets the documents of PATH, which may be any folder or file that `shoc index` takes.
    Without PATH, it gets the documentation of Python, NumPy and SciPy.

    Ctrl-C stops both servers and deletes the index. Your files are only read.
    """
    # A busy port or an unreadable file is reported before the long wait for the server.
    _choose_port(port)
    fill = _own_documents(path, flags) if path else _documentation
    query = "" if path else QUERY
    note("Starting OpenSearch")
    with suppress(KeyboardInterrupt), running_opensearch() as server:
        with connected(server.url) as client:
            note(f"Indexed {counted(fill(client), 'document')} as [{INDEX}]. Starting the sidecar")
        with _sidecar(server.url, _choose_port(port)) as (url, process):
            click.echo()
            try:
                with connected(url) as client:
                    show_search(client, INDEX, query, {}, examples=0, as_json=False)
            except SidecarError as error:  # the search page is still worth a look
                note(str(error))
            click.echo(_invitation(url, server.url, query))
            if process.wait():
                raise SidecarError("The sidecar stopped.")
    note("Stopped.")


def _own_documents(path: Path, flags: Mapping[str, Any]) -> Callable[[OpenSearch], int]:
    """Read them now. The function that is returned indexes them on a server, and returns their number."""
    contents, columns = inputs.read(path, flags)

    def fill(client: OpenSearch) -> int:
        outcomes = load(client, INDEX, path, contents, columns, flags)
        contents.records.clear()  # the demo may run for hours
        return outcomes["created"]

    return fill


def _documentation(client: OpenSearch) -> int:
    note("Indexing the documentation of Python, NumPy and SciPy")
    return corpus.load(client, INDEX)


def _choose_port(wanted: int | None) -> int:
    try:
        return free_port(DEFAULT_PORT if wanted is None else wanted)
    except OSError as error:
        if wanted is None:
            return free_port()
        raise SidecarError(f"Cannot listen on port {wanted}: {os.strerror(error.errno or 0)}.") from None


@contextmanager
def _sidecar(backend_url: str, port: int) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    url = f"http://127.0.0.1:{port}"
    flags = ["--backend", backend_url, "--port", str(port), "--workers", "2", "--log-level", "warning"]
    flags += ["--time-budget", "30"]  # a Java server that has just started is slow
    # Settings that are meant for a real deployment, such as SHOC_HOST, must not reach the demo.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SHOC_")}
    with tethered([sys.executable, "-m", "sidecar", "serve", *flags], env=environment) as process:
        if not wait_for(f"{url}/_shoc/ready", lambda: process.poll() is None):
            raise SidecarError("The sidecar did not start.")
        yield url, process


def _invitation(url: str, backend_url: str, query: str) -> str:
    matching = {"query": {"simple_query_string": {"query": query}}} if query else {}
    body = matching | {"size": 0, "aggs": {"topics": {"shoc": {}}}}
    # `make demo` runs in a virtual environment that is not on the user's PATH.
    command = (
        os.path.relpath(sys.argv[0]) if not shutil.which("shoc") and sys.argv[0].endswith("shoc") else "shoc"
    )
    search = f"{command} search {INDEX} {'transform' if query else '--examples 2'}"
    return f"""
The explorer:  {url}/_shoc/ui/?index={INDEX}{query and f"&q={query}"}

In another terminal:

  curl '{url}/{INDEX}/_search?pretty&filter_path=**.key,**.doc_count' \\
    -H 'Content-Type: application/json' \\
    -d '{json.dumps(body)}'

  {search}{"" if url == DEFAULT_URL else f" --url {url}"}

OpenSearch itself is at {backend_url}. Ctrl-C stops both."""
