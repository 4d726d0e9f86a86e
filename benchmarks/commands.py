"""Time the commands as a user runs them, start-up included: python -m benchmarks.commands [PATH...]

Each PATH is a file or a folder of your own, which is timed after the inputs that are made here.
"""

import csv
import json
import random
import statistics
import subprocess
import sys
import tempfile
import textwrap
import uuid
from pathlib import Path

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from opensearchpy import OpenSearch

from sidecar.demo import corpus
from tests.backend import chosen_backend
from tests.ingest.writing import mbox, message, pdf, saved, slides, word, write_folder
from tests.serving import running_sidecar

COLUMNS = ["id", "title", "text", "library", "words"]
RUNS = 3
INDEXED = ["100 rows of CSV", "100,000 rows of CSV", "10,000 mails in a maildir", "300 PDFs of 10 pages"]

# A small process of its own, because a child's peak memory starts at what its parent holds.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def main():
    print(f"{'Command':<56}{'Seconds':>9}{'Peak MB':>9}")
    measure("shoc --help", "--help", runs=9)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        documents = corpus.documents()
        inputs = write_tables(folder, documents) | write_folders(folder, documents)
        own = {path: Path(path) for path in sys.argv[1:]}
        for label, path in (inputs | own).items():
            measure(f"shoc cluster, {label}", "cluster", path)
        for label in "100 rows of CSV", "100,000 rows of CSV":
            measure(
                f"shoc cluster --html, {label}", "cluster", inputs[label], "--html", folder / "report.html"
            )
        measure_with_servers({label: inputs[label] for label in INDEXED} | own)


def measure_with_servers(inputs):
    name = f"bench-{uuid.uuid4().hex[:8]}"
    with chosen_backend() as backend_url, running_sidecar(backend_url) as sidecar:
        client = OpenSearch(backend_url, timeout=120)
        try:
            for number, (label, path) in enumerate(inputs.items()):
                load = ["index", path, "--index", f"{name}-{number}", "--url", sidecar.url]
                measure(f"shoc index, {label}", *load, runs=1)
                measure("  and again", *load, runs=1)
            corpus.load(client, name)
            measure("shoc search, through a sidecar", "search", name, "matrix", "--url", sidecar.url)
            measure("shoc search, without one", "search", name, "matrix", "--url", backend_url)
        finally:
            client.indices.delete(index=f"{name}*")


def measure(label, *arguments, runs=RUNS):
    seconds, megabytes = zip(*(run(arguments) for _ in range(runs)), strict=True)
    print(f"{label:<56}{statistics.median(seconds):>9.2f}{max(megabytes):>9.0f}", flush=True)


def run(arguments):
    """Seconds, and the peak of resident memory in megabytes."""
    command = [sys.executable, "-c", STOPWATCH, sys.executable, "-m", "sidecar", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def write_tables(folder, documents):
    """Rows of about 250 characters, all different: a docstring, and a sentence from the same module."""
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
    return {f"{count:,} rows of CSV": folder / f"{count}.csv" for count in (100, 10_000, 100_000)} | {
        "100,000 rows of JSON Lines": folder / "100000.jsonl",
        "100,000 rows of XLSX": folder / "100000.xlsx",
    }


def write_folders(folder, documents):
    """Each document is a run of neighbouring docstrings, so that it has a subject."""
    chance = random.Random(0)

    def text(length):
        start = chance.randrange(len(documents) - 500)
        prose = " ".join(document["body"] for document in documents[start : start + length // 60])
        return documents[start]["title"], textwrap.wrap(ILLEGAL_CHARACTERS_RE.sub("", prose[:length]), 72)

    def mail(number):
        title, lines = text(1_500)
        return bytes(
            message(title, "\n".join(lines), From=f"Writer {number % 500} <w{number % 500}@a.example>")
        )

    def paper():
        _, lines = text(30_000)
        return pdf(*(lines[page * len(lines) // 10 : (page + 1) * len(lines) // 10] for page in range(10)))

    def office_file(number):
        title, lines = text(3_000)
        return saved(word(title, *lines) if number % 2 else slides(*((title, line) for line in lines[:10])))

    mails = [mail(number) for number in range(10_000)]
    files = {f"few/{number}.eml": mails[number] for number in range(100)}
    files |= {f"maildir/cur/{number}.host:2,S": each for number, each in enumerate(mails)}
    files |= {"all.mbox": mbox(*mails)} | {f"pdf/{number}.pdf": paper() for number in range(300)}
    files |= {f"office/{number}.{('pptx', 'docx')[number % 2]}": office_file(number) for number in range(200)}
    write_folder(folder, files)
    return {
        "100 mails in a folder": folder / "few",
        "10,000 mails in a maildir": folder / "maildir",
        "10,000 mails in an mbox": folder / "all.mbox",
        "300 PDFs of 10 pages": folder / "pdf",
        "200 Word and PowerPoint files": folder / "office",
    }


if __name__ == "__main__":
    main()
