"""Time the commands as a user runs them, start-up included: python -m benchmarks.commands [PATH...]

Each PATH is a file or a folder of your own, which is timed after the inputs that are made here.
"""

import compileall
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

import sidecar
from sidecar.demo import corpus
from tests.backend import chosen_backend
from tests.ingest.writing import mbox, pdf, saved, slides, word, write_folder
from tests.serving import PATIENT, running_sidecar

COLUMNS = ["id", "title", "text", "library", "words"]
FEW_ROWS, SOME_ROWS, MANY_ROWS = (f"{count:,} rows of CSV" for count in (100, 10_000, 100_000))
MAILDIR = "10,000 mails in a maildir"
ENOUGH_SECONDS = 1.5  # a command is run again until its runs have taken this long
MAIL = """From: Writer {0} <w{0}@a.example>
Date: Sat, 31 Jan 2026 09:30:00 +0100
Subject: {1}
Content-Type: text/plain; charset="utf-8"

{2}
"""

# A small process of its own, because a child's peak memory starts at what its parent holds.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def main():
    compileall.compile_dir(Path(sidecar.__file__).parent, quiet=1)  # as an installation has it
    print(f"{'Command':<56}{'Seconds':>9}{'Peak MB':>9}")
    measure("shoc --help", "--help")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        documents = corpus.documents()
        own = {path: Path(path) for path in sys.argv[1:]}
        inputs = write_tables(folder, documents) | write_folders(folder, documents) | own
        for label, path in inputs.items():
            measure(f"shoc cluster, {label}", "cluster", path)
        for label in FEW_ROWS, SOME_ROWS:
            measure(f"shoc cluster --html, {label}", "cluster", inputs[label], "--html", folder / "a.html")
        indexed = {label: inputs[label] for label in (FEW_ROWS, SOME_ROWS, MANY_ROWS, MAILDIR, *own)}
        measure_with_servers(indexed, folder / "topics.json")


def measure_with_servers(inputs, topic_set):
    prefix = f"bench-{uuid.uuid4().hex[:8]}"
    indices = {label: f"{prefix}-{number}" for number, label in enumerate(inputs)}
    with chosen_backend() as backend_url, running_sidecar(backend_url, *PATIENT) as server:
        direct, through = ["--url", backend_url], ["--url", server.url]
        try:
            for label, path in inputs.items():
                load = ["index", path, "--index", indices[label], *through]
                measure_once(f"shoc index, {label}", *load)
                measure_once("  and again, with nothing changed", *load)
            # Each runs once, as a sidecar would answer a second run from its cache.
            search = ["search", indices[SOME_ROWS], "matrix"]
            measure_once("shoc search, 10,000 rows, through a sidecar", *search, *through)
            measure_once("shoc search, 10,000 rows, without one", *search, *direct)
            fit = ["topics", "fit", indices[SOME_ROWS], "--out", topic_set, *direct]
            measure_once("shoc topics fit, 10,000 rows, without a sidecar", *fit)
            measure_once("shoc topics check", "topics", "check", topic_set, *direct)
            measure_once("shoc topics fit --update", *fit, "--update")
            measure("shoc topics export", "topics", "export", topic_set)
        finally:
            OpenSearch(backend_url, timeout=120).indices.delete(index=f"{prefix}*")


def measure(label, *arguments):
    runs = []
    while sum(seconds for seconds, _ in runs) < ENOUGH_SECONDS:
        runs.append(run(arguments))
    print_row(label, *map(statistics.median, zip(*runs, strict=True)))


def measure_once(label, *arguments):
    print_row(label, *run(arguments))


def print_row(label, seconds, megabytes):
    print(f"{label:<56}{seconds:>9.2f}{megabytes:>9.0f}", flush=True)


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
    lines = (json.dumps(dict(zip(COLUMNS, row, strict=True))) for row in rows[:10_000])
    Path(folder, "10000.jsonl").write_text("\n".join(lines))
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row in [COLUMNS, *rows[:10_000]]:
        sheet.append([ILLEGAL_CHARACTERS_RE.sub("", cell) if isinstance(cell, str) else cell for cell in row])
    workbook.save(Path(folder, "10000.xlsx"))
    return {
        FEW_ROWS: folder / "100.csv",
        SOME_ROWS: folder / "10000.csv",
        MANY_ROWS: folder / "100000.csv",
        "10,000 rows of JSON Lines": folder / "10000.jsonl",
        "10,000 rows of XLSX": folder / "10000.xlsx",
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
        return MAIL.format(number % 500, title, "\n".join(lines)).encode()

    def page():
        title, lines = text(3_000)
        return "\n".join([f"# {title}\n", *lines])

    def paper():
        _, lines = text(30_000)
        return pdf(*(lines[n * len(lines) // 10 : (n + 1) * len(lines) // 10] for n in range(10)))

    def office_file(number):
        title, lines = text(3_000)
        return saved(word(title, *lines) if number % 2 else slides(*((title, line) for line in lines[:10])))

    mails = [mail(number) for number in range(10_000)]
    files = {f"few/{number}.eml": mails[number] for number in range(100)}
    files |= {f"maildir/cur/{number}.host:2,S": each for number, each in enumerate(mails)}
    files |= {"all.mbox": mbox(*mails)} | {f"pdf/{number}.pdf": paper() for number in range(100)}
    files |= {f"markdown/{number}.md": page() for number in range(1_000)}
    files |= {f"office/{number}.{('pptx', 'docx')[number % 2]}": office_file(number) for number in range(100)}
    write_folder(folder, files)
    return {
        "100 mails in a folder": folder / "few",
        MAILDIR: folder / "maildir",
        "10,000 mails in an mbox": folder / "all.mbox",
        "1,000 Markdown files": folder / "markdown",
        "100 PDFs of 10 pages": folder / "pdf",
        "100 Word and PowerPoint files": folder / "office",
    }


if __name__ == "__main__":
    main()
