"""The explorer's first paint: from opening a link to hits and topics on the screen, in Chromium.

Run: python -m benchmarks.explorer [--corpora FOLDER] [--rounds N]
Each link has a query of its own, so no topics come from a cache. The delay of a network is emulated.
"""

import shutil
import tempfile
from pathlib import Path
from statistics import median

import click
from playwright.sync_api import sync_playwright

from benchmarks.proxy import loaded_collections
from sidecar import cluster
from sidecar.ui.report import render_report
from tests.backend import chosen_backend
from tests.serving import running_sidecar
from tests.ui.browsers import launch_chromium
from tests.ui.explorer_page import ExplorerPage

ROUND_TRIPS_MS = (0, 40)

# Milliseconds since the navigation began: until the script runs, and until a frame with hits was drawn.
STOPWATCH = """
window.painted = new Promise((done) => {
    let started;
    addEventListener("DOMContentLoaded", () => (started = performance.now()));
    const observer = new MutationObserver(() => {
        if (!document.querySelector(".hit, .placard")) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => done([started, performance.now()])));
    });
    observer.observe(document, { childList: true, subtree: true });
});
"""
SEARCH_TIME = """() => performance.getEntriesByType("resource")
    .find((request) => request.name.includes("_search?preference"))?.duration ?? 0"""


def new_page(browser, round_trip=0):
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.add_init_script(STOPWATCH)
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    unlimited = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", unlimited | {"latency": round_trip})
    return page


def first_paint(page, url):
    """Milliseconds until the script runs, of the search itself, and until the hits show."""
    page.goto(url)
    started, painted = page.evaluate("painted")
    assert page.locator(".hit").count(), page.locator("main").inner_text()
    return started, page.evaluate(SEARCH_TIME), painted


def report_row(name, times):
    print(f"{name:<58}" + "".join(f"{median(column):>9.0f}" for column in zip(*times, strict=True)))


def time_links(browser, sidecar_url, collection, rounds):
    links = [
        ExplorerPage.address(sidecar_url, {"index": collection.index, "q": q}) for q in collection.queries
    ]
    unused = iter(links * rounds)
    for round_trip in ROUND_TRIPS_MS:
        first, later = [], []
        for _ in range(rounds):
            page = new_page(browser, round_trip)
            first.append(first_paint(page, next(unused)))
            later.append(first_paint(page, next(unused)))
            page.close()
        report_row(f"{collection.name}, {round_trip} ms away, first visit", first)
        report_row(f"{collection.name}, {round_trip} ms away, later visit", later)


def time_report(browser, collection, rounds):
    rows = [{"title": document["title"], "snippet": document["body"]} for document in collection.documents]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        path.write_text(render_report(rows, cluster(rows, map=True).to_dict(), collection.name), "utf-8")
        page = new_page(browser)
        times = [first_paint(page, path.as_uri()) for _ in range(rounds)]
        page.close()
        report_row(
            f"{collection.name}, a report of {len(rows):,} rows, {path.stat().st_size / 1e6:.1f} MB", times
        )


@click.command()
@click.option("--corpora", type=click.Path(exists=True, file_okay=False), help="A folder of collections.")
@click.option("--rounds", default=5, help="Timed visits for each row. Beyond five, queries repeat.")
def main(corpora, rounds):
    chromium = shutil.which("chromium")
    if not chromium:
        raise SystemExit("The explorer is timed in Chromium. Install it: apt-get install chromium")
    with (
        chosen_backend() as backend_url,
        running_sidecar(backend_url) as sidecar,
        sync_playwright() as playwright,
        launch_chromium(playwright, chromium) as browser,
    ):
        print(f"{'Median ms':<58}{'script':>9}{'search':>9}{'hits':>9}")
        for collection in loaded_collections(backend_url, corpora):
            time_links(browser, sidecar.url, collection, rounds)
            time_report(browser, collection, rounds)


if __name__ == "__main__":
    main()
