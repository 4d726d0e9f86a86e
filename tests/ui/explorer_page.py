"""The explorer, or a report, as a reader handles it."""

import re
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect

from tests.serving import wait_until

_SETTLED = """() => new Promise((done, fail) => {
    const check = () =>
        document.querySelector("[aria-busy=false]") && !document.querySelector("[aria-busy=true]")
            ? done()
            : setTimeout(check, 10);
    setTimeout(check);
    setTimeout(() => fail(new Error("The page is still busy.")), 60_000);
})"""


class ExplorerPage:
    def __init__(self, page, faults, downloads):
        self.page, self.faults, self.downloads, self.requests = page, faults, downloads, []
        self.hits, self.tally = page.locator(".hit"), page.locator(".tally")
        self.heading, self.query = page.locator(".breadcrumb h2"), page.locator("#query")
        self.placard, self.notices = page.locator(".placard"), page.locator(".notice")
        self.dialog = page.locator("dialog")

    @classmethod
    @contextmanager
    def opened(cls, page, url, faults, downloads):
        explorer = cls(page, faults, downloads)
        site = urlsplit(url).netloc.rpartition("@")[2]
        listeners = {
            "pageerror": lambda error: faults.append(error.stack or error.message),
            "dialog": lambda dialog: (faults.append(dialog.message), dialog.dismiss()),
            "console": lambda said: "Failed to load" in said.text or faults.append(said.text),
            "request": lambda sent: (explorer.requests if site in sent.url else faults).append(sent.url),
        }
        for event, listener in listeners.items():
            page.on(event, listener)
        try:
            page.goto(url)
            explorer.settle()
            yield explorer
        finally:
            for event, listener in listeners.items():
                page.remove_listener(event, listener)

    @staticmethod
    def address(base, state):
        given = {name: value for name, value in state.items() if value is not None}
        return f"{base}/_shoc/ui/?{urlencode(given, doseq=True)}"

    def api_paths(self):
        """What the page has asked for, other than its own files."""
        return [urlsplit(url).path for url in self.requests if "/_shoc/ui/" not in url]

    def settle(self):
        self.page.evaluate(_SETTLED)

    def reload(self):
        self.page.reload()
        self.settle()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).first

    def press(self, name):
        self.button(name).click()
        self.settle()

    def search(self, query):
        self.query.fill(query)
        self.query.press("Enter")
        self.settle()

    def tick(self, value):
        self.page.locator(".filters label", has=self.page.get_by_title(value, exact=True)).first.click()
        self.settle()

    def facet(self, name):
        """Each value with its count."""
        return self._counts(self.page.locator("fieldset", has_text=re.compile(f"^{name}")).locator("label"))

    def topics(self, level=".tree > li"):
        """Each label in the tree, with its count."""
        return self._counts(self.page.locator(f"{level} > .coloured"))

    def label(self, *words):
        """The first label with one of the words."""
        return next(label for label in self.topics() if any(word in label.lower() for word in words))

    def choose(self, label):
        self.page.locator(".tree .label").get_by_text(label, exact=True).first.click()
        expect(self.heading).to_have_text(label)
        self.settle()

    def links(self):
        return self.page.locator(".hit a").evaluate_all("links => links.map(link => link.href)")

    def keys(self):
        return self.hits.evaluate_all("hits => hits.map(hit => hit.dataset.hit)")

    def on_all_pages(self, read):
        found, onwards = read(), self.page.locator(".pager button:last-child:enabled")
        while onwards.count():
            onwards.dispatch_event("click")
            self.settle()
            found += read()
        return found

    def type(self, box, text):
        """Key by key: after `fill`, Firefox does not tell of a change when the box is left."""
        box.select_text()
        box.press_sequentially(text)

    def set_option(self, name, value):
        box = self.page.locator(f"#option-{name}")
        self.type(box, value)
        box.blur()
        self.settle()

    def download(self, name):
        """Read from the folder, because Firefox does not tell of a download that a script made."""
        earlier = set(self.downloads.iterdir())
        self.button(name).click()

        def saved():
            files = set(self.downloads.iterdir()) - earlier
            is_whole = len(files) == 1 and not any(file.suffix in (".part", ".crdownload") for file in files)
            return is_whole and files.pop().read_bytes()

        return wait_until(saved, 20)

    def _counts(self, rows):
        read = (
            "rows => rows.map(row => ['.label', '.count'].map(part => row.querySelector(part).textContent))"
        )
        return {label: int(re.sub(r"\D", "", count)) for label, count in rows.evaluate_all(read)}
