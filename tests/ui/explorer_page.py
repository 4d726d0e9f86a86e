"""The explorer, or a report, as a reader handles it."""

import re
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect


class ExplorerPage:
    def __init__(self, page, url):
        self.page, self.faults = page, []
        self.hits, self.tally = page.locator(".hit"), page.locator(".tally")
        self.heading = page.locator(".breadcrumb h2")
        site = urlsplit(url).netloc.rpartition("@")[2]
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda said: "Failed to load" in said.text or self.faults.append(said.text))
        page.on("request", lambda sent: site in sent.url or self.faults.append(sent.url))
        page.goto(url)
        self.settle()

    @staticmethod
    def address(base, state):
        given = {name: value for name, value in state.items() if value is not None}
        return f"{base}/_shoc/ui/?{urlencode(given, doseq=True)}"

    def settle(self):
        expect(self.page.locator("[aria-busy=false]").first).to_be_attached()
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()
        self.settle()

    def topics(self, level=".tree > li"):
        """Each label in the tree, with its count."""
        rows = self.page.locator(f"{level} > .coloured")
        counts = map(int, rows.locator(".count").all_text_contents())
        return dict(zip(rows.locator(".label").all_text_contents(), counts, strict=True))

    def label(self, word):
        return next(label for label in self.topics() if word in label.lower())

    def choose(self, label):
        self.page.locator(".tree .label").get_by_text(label, exact=True).first.click()
        expect(self.heading).to_have_text(label)
        self.settle()

    def links(self):
        return self.page.locator(".hit a").evaluate_all("links => links.map(link => link.href)")

    def links_on_all_pages(self):
        found, onwards = self.links(), self.page.get_by_role("button", name="Next", disabled=False)
        while onwards.count():
            self.press("Next")
            found += self.links()
        return found

    def set_option(self, name, value):
        box = self.page.locator(f"#option-{name}")
        box.fill(value)
        box.blur()
        expect(self.page).to_have_url(re.compile(name))
        self.settle()

    def export(self, extension):
        with self.page.expect_download() as download:
            self.press(f"Export {extension}")
        return Path(download.value.path()).read_bytes()
