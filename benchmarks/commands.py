"""Time the commands as a user runs them, start-up included: python -m benchmarks.commands"""

import csv
import json
import random
import statistics
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from opensearchpy import OpenSearch

from sidecar.demo import corpus
from tests.backend import chosen_backend
from tests.serving import running_sidecar

COLUMNS = ["id", "title", "text", "library", "words"]
RUNS = 3

# A small process of its own, because a child's peak memory starts at what its parent holds.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def main():
    print(f"{'Command':<50}{'Seconds':>9}{'Peak MB':>9}{'Target':>9}")
    measure("shoc --help", "--help", target=0.3, runs=9)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(folder)
        for count in (100, 10_000, 100_000):
            target = 10 if count == 100_000 else ""
            measure(f"shoc cluster, {count:,} rows of CSV", "cluster", folder / f"{count}.csv", target=target)
        measure("shoc cluster, 100,000 rows of JSON Lines", "cluster", folder / "100000.jsonl", target=10)
        measure("shoc cluster, 100,000 rows of XLSX", "cluster", folder / "100000.xlsx", target=10)
        for count in (100, 100_000):
            arguments = ["cluster", folder / f"{count}.csv", "--html", folder / "report.html"]
            measure(f"shoc cluster --html, {count:,} rows of CSV", *arguments)
        measure_with_servers(folder / "100000.csv")


def measure_with_servers(file):
    name = f"bench-{uuid.uuid4().hex[:8]}"
    with chosen_backend() as backend_url, running_sidecar(backend_url) as sidecar:
        client = OpenSearch(backend_url, timeout=120)
        try:
            load = ["index", file, "--index", f"{name}-file", "--url", sidecar.url]
            measure("shoc index, 100,000 rows of CSV", *load, runs=1)
            measure("shoc index, the same file again", *load, runs=1)
            corpus.load(client, name)
            measure("shoc search, through a sidecar", "search", name, "matrix", "--url", sidecar.url)
            measure("shoc search, without one", "search", name, "matrix", "--url", backend_url)
        finally:
            client.indices.delete(index=f"{name}*")


def measure(label, *arguments, target="", runs=RUNS):
    seconds, megabytes = zip(*(run(arguments) for _ in range(runs)), strict=True)
    print(f"{label:<50}{statistics.median(seconds):>9.2f}{max(megabytes):>9.0f}{target:>9}", flush=True)


def run(arguments):
    """Seconds, and the peak of resident memory in megabytes."""
    command = [sys.executable, "-c", STOPWATCH, sys.executable, "-m", "sidecar", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def write_files(folder):
    """Rows of about 250 characters, all different: a docstring, and a sentence from the same module."""
    documents = corpus.documents()
    titles = {}
    for document in documents:
        titles.setdefault(document["module"], []).append(document["title"])
    chance = random.Random(0)
    rows = []
    for number, document in enumerate(chance.choices(documents, k=100_000)):
        text = f"{document['body'][:300]} {chance.choice(titles[document['module']])}. Ticket {number}."
        rows.append(
            [number, document["title"], " ".join(text.split()), document["library"], document["words"]]
        )

    for count in (100, 10_000, 100_000):
        with Path(folder, f"{count}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([COLUMNS, *rows[:count]])
    lines = (json.dumps(dict(zip(COLUMNS, row, strict=True))) for row in rows)
    Path(folder, "100000.jsonl").write_text("\n".join(lines))
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row in [COLUMNS, *rows]:
        sheet.append([ILLEGAL_CHARACTERS_RE.sub("", cell) if isinstance(cell, str) else cell for cell in row])
    workbook.save(Path(folder, "100000.xlsx"))


if __name__ == "__main__":
    main()
