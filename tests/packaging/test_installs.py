"""What a user installs must work away from the checkout, with only the dependencies that it declares."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import urllib3

from sidecar.demo.opensearch import free_port, wait_for
from sidecar.ui import STATIC_FOLDER
from tests.serving import clean_environment

pytestmark = pytest.mark.install

CHECKOUT = Path(__file__).parents[2]
TITLES = [
    f"{subject} {word}" for subject in ("Otter habitat", "Tax return") for word in ("guide", "notes", "map")
]


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def environment():
    return clean_environment({"PYTHONPATH": ""})


def as_the_image_without_word_vectors(folder):
    """Follows the Dockerfile's first stage: just the files that it copies, and its own command."""
    source = folder / "source"
    source.mkdir()
    stage = (CHECKOUT / "docker/Dockerfile").read_text().split("\nFROM ")[1]
    for name in " ".join(re.findall(r"^COPY (.+) \S+$", stage, re.MULTILINE)).split():
        (shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy)(CHECKOUT / name, source / name)
    command = stage.partition("\nRUN ")[2].replace("/opt/shoc", str(folder / "venv"))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    run(
        source,
        "env",
        f"PATH={path}",
        "WORD_VECTORS=no",
        "sh",
        "-c",
        command.replace("--no-cache-dir", "--no-compile"),
    )
    shutil.rmtree(source)
    assert not list(folder.glob("venv/lib/*/site-packages/wordllama*"))


def from_the_git_url(folder):
    run(folder, sys.executable, "-m", "venv", "venv")
    run(folder, folder / "venv/bin/pip", "install", "--no-compile", f"git+{CHECKOUT.as_uri()}")
    assert list(folder.glob("venv/lib/*/site-packages/wordllama"))


@pytest.mark.parametrize("install", [as_the_image_without_word_vectors, from_the_git_url])
def test_an_installation_clusters_indexes_and_serves(install, tmp_path, backend_url, index_name):
    install(tmp_path)
    shoc = tmp_path / "venv/bin/shoc"

    (tmp_path / "rows.csv").write_text("\n".join(["title", *TITLES]))
    clusters = json.loads(run(tmp_path, shoc, "cluster", "rows.csv", "--json", "--html", "a.html"))[
        "clusters"
    ]
    assert sorted(each["documents"] for each in clusters) == [[0, 1, 2], [3, 4, 5]]
    assert TITLES[0] in (tmp_path / "a.html").read_text()

    demo = subprocess.run([shoc, "demo", "--port", "0"], capture_output=True, text=True)
    assert "needs the demo extra" in demo.stderr

    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [shoc, "serve", "--backend", backend_url, "--port", str(port), "--workers", "1"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment()) as server:
        try:
            assert wait_for(f"{url}/_shoc/ready", lambda: server.poll() is None)
            for file in filter(Path.is_file, STATIC_FOLDER.rglob("*")):
                assert (
                    urllib3.request("GET", f"{url}/_shoc/ui/{file.relative_to(STATIC_FOLDER)}").status == 200
                )
            assert b"<html" in urllib3.request("GET", f"{url}/_shoc/ui/").data
            run(tmp_path, shoc, "index", "rows.csv", "--index", index_name, "--url", url)
            assert "Otter Habitat (3)" in run(tmp_path, shoc, "search", index_name, "--url", url).title()
        finally:
            server.terminate()
    shutil.rmtree(tmp_path / "venv")  # pytest would keep its hundreds of megabytes
