"""Draws the four charts from made-up tickets. Run: python -m tests.dashboards.picture [FILE]"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.backend import chosen_backend
from tests.dashboards.panels import DECEMBER, FOLDER, WHOLE_YEAR, with_answer
from tests.serving import PATIENT, running_sidecar
from tests.sets.tickets import indexed, tickets

PANELS = [
    ("topic-bars", "Topics in 2024", WHOLE_YEAR),
    ("topic-treemap", "Topics and their subtopics", WHOLE_YEAR),
    ("topics-over-time", "Topics by week", WHOLE_YEAR),
    ("topics-rising", "Rising in December", DECEMBER),
]
PAGE = """<style>
body { display: grid; grid-template-columns: 1fr 1fr; gap: 12px; margin: 12px; background: #f1f3f6 }
section { padding: 12px; border-radius: 6px; background: white }
h2 { margin: 0 0 4px; font: bold 14px sans-serif }
</style>"""
DRAW = """async ([title, spec]) => {
  vega.expressionFunction("opensearchDashboardsAddFilter", () => {});
  const panel = document.body.appendChild(document.createElement("section"));
  panel.innerHTML = "<h2></h2><div></div>";
  panel.firstChild.textContent = title;
  const fitted = { ...spec, autosize: { type: "fit", contains: "padding" }, width: 598, height: 290 };
  await new vega.View(vega.parse(fitted), { renderer: "svg", container: panel.lastChild }).runAsync();
}"""


def main(file):
    with (
        chosen_backend() as backend_url,
        indexed(backend_url, tickets(12_000)) as index,
        running_sidecar(backend_url, *PATIENT) as sidecar,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 400})
        page.set_content(PAGE)
        page.add_script_tag(path=Path(__file__).parents[1] / "node_modules/vega/build/vega.min.js")
        for name, title, period in PANELS:
            page.evaluate(DRAW, [title, with_answer(name, sidecar.url, index, period)])
        page.screenshot(path=file, full_page=True)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else FOLDER.parent / "docs/images/dashboard.png")
