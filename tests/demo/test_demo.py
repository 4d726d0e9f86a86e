import json
import re
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import psutil
import pytest
import urllib3
from click.testing import CliRunner

from sidecar.cli.main import main
from tests.demo.processes import alive
from tests.ingest.writing import message, pdf, write_folder
from tests.serving import clean_environment, wait_until


@pytest.mark.end_to_end
def test_the_demo_shows_topics_keeps_serving_and_stops_whole(tmp_path):
    output = tmp_path / "output"
    command = [sys.executable, "-m", "sidecar", "demo", "--port", "0"]
    with (
        output.open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, env=clean_environment()) as demo,
    ):
        try:
            wait_until(lambda: demo.poll() is not None or "Ctrl-C" in output.read_text(), seconds=900)
            text = output.read_text()
            assert demo.poll() is None, text
            family = psutil.Process(demo.pid).children(recursive=True)

            assert int(re.search(r"Indexed ([\d,]+) documents", text)[1].replace(",", "")) >= 5_000
            assert len(re.findall(r"^[├└]─ .+ \(\d+\)$", text, re.MULTILINE)) >= 5
            assert urllib3.request("GET", re.search(r"explorer: +(\S+)", text)[1]).status == 200

            _, url, _, header, _, body = shlex.split(
                re.search(r"curl .*?}'", text, re.DOTALL)[0].replace("\\\n", "")
            )
            answer = urllib3.request("POST", url, body=body, headers=dict([header.split(": ")]))
            assert len(json.loads(answer.data)["aggregations"]["topics"]["buckets"]) >= 5

            search = CliRunner().invoke(main, re.search(r"shoc (search .+)", text)[1])
            assert "└─ " in search.stdout
        finally:
            demo.send_signal(signal.SIGTERM)
    assert demo.returncode == 0
    wait_until(lambda: not any(map(alive, family)), seconds=5)


def test_a_busy_port_is_reported_at_once():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["demo", "--port", taken.getsockname()[1]])
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: Cannot listen on port")


def test_a_folder_is_served_without_the_files_that_cannot_be_read(
    monkeypatch, tmp_path, backend_url, sidecar_url, index_name
):
    """On the servers that the tests share, which saves starting two more."""
    monkeypatch.setattr(
        "sidecar.cli.demo.running_opensearch", lambda: nullcontext(SimpleNamespace(url=backend_url))
    )
    monkeypatch.setattr(
        "sidecar.cli.demo._sidecar", lambda *_: nullcontext((sidecar_url, SimpleNamespace(wait=int)))
    )
    monkeypatch.setattr("sidecar.cli.demo.INDEX", index_name)
    subjects = [
        f"{subject} {word}"
        for subject in ("Otter habitat", "Tax return")
        for word in ("map", "notes", "guide")
    ]
    files = {f"{subject}.eml": message(subject, subject) for subject in subjects} | {"scan.pdf": pdf(None)}

    result = CliRunner().invoke(main, ["demo", str(write_folder(tmp_path, files)), "--port", "0"])
    assert result.exit_code == 0, result.output
    assert "Rejected scan.pdf" in result.stderr
    assert "Indexed 6 documents" in result.stderr
    assert "Otter Habitat (3)" in result.stdout.title()
    assert f"{sidecar_url}/_shoc/ui/?index={index_name}\n" in result.stdout
