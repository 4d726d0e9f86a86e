"""The views: that they draw the data truly, stay linked, and fit any screen."""

import pytest
from playwright.sync_api import expect

from tests.ui.articles import EACH, indexed

AREAS = "tiles => tiles.map(tile => [tile.firstChild.textContent, tile.offsetWidth * tile.offsetHeight])"


def test_the_treemap_sizes_tiles_by_count_and_shares_the_selection(explore):
    explorer = explore({"view": "treemap", "q": "jaguar -gearbox"})
    page, counts = explorer.page, explorer.topics()
    assert len(set(counts.values())) > 1
    areas = dict(page.locator(".tile:not(.child)").evaluate_all(AREAS))
    per_hit = sum(areas.values()) / sum(counts.values())
    assert {label: round(area / per_hit) for label, area in areas.items()} == counts
    subtopic = page.locator(".tile.child").first
    subtopic.click()
    label = subtopic.locator(".label").text_content()
    expect(explorer.heading).to_have_text(label)
    expect(page.locator("[aria-selected=true] > .row .label")).to_have_text(label)
    explorer.choose(football := explorer.label("football"))
    expect(page.locator(".tile[aria-pressed=true] .label")).to_have_text(football)


@pytest.mark.one_browser
def test_any_weights_tile_the_box_exactly(explore):
    weights = [[1], [5, 5], [9000, 1, 1], [6, 6, 4, 3, 2, 2, 1], [1, 50, 2, 30], list(range(100, 0, -1))]
    script = """async (lists) => {
        const { squarify } = await import("./views/topics/squarify.js");
        return lists.map((weights) => squarify(weights, { x: 0, y: 0, width: 6, height: 4 }));
    }"""
    for given, boxes in zip(weights, explore({"q": None}).page.evaluate(script, weights), strict=True):
        assert [box["width"] * box["height"] for box in boxes] == pytest.approx(
            [24 * w / sum(given) for w in given]
        )
        for x, y in ((column / 7 + 0.013, row / 7 + 0.017) for column in range(42) for row in range(28)):
            assert sum(0 <= x - b["x"] < b["width"] and 0 <= y - b["y"] < b["height"] for b in boxes) == 1


def test_the_map_shades_its_ridges_colours_its_hits_and_labels_their_regions(explore):
    explorer = explore({"view": "map"})
    page, football = explorer.page, explorer.label("football")
    expect(page.locator(".dot")).to_have_count(4 * EACH)
    shades = page.locator(".relief").evaluate(
        "canvas => new Set(canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data).size"
    )
    assert shades > 4
    label = page.locator(".map-label", has_text="football")
    label.click()
    expect(explorer.heading).to_have_text(football)
    own = page.locator(".dot:not(.dim)")
    expect(own).to_have_count(EACH)
    swatch = page.locator("[aria-selected=true] .swatch").first.evaluate(
        "s => getComputedStyle(s).backgroundColor"
    )
    assert set(own.evaluate_all("dots => dots.map(dot => getComputedStyle(dot).fill)")) == {swatch}
    box = label.bounding_box()
    nearest = page.locator(".dot").evaluate_all(
        """(dots, [x, y]) => {
            const away = (dot, box = dot.getBoundingClientRect()) => Math.hypot(box.x - x, box.y - y);
            return dots.sort((a, b) => away(a) - away(b))[0].dataset.hit;
        }""",
        [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2],
    )
    assert "football" in nearest


def test_a_dot_previews_its_hit_and_leads_to_it(explore, index):
    explorer = explore({"view": "map"})
    dot = explorer.page.locator(f".dot[data-hit='{index}/cars-23']")
    dot.dispatch_event("pointerenter")
    expect(explorer.page.locator(".map-card")).to_contain_text("Jaguar luxury sedan")
    dot.dispatch_event("click")
    explorer.settle()
    explorer.page.locator(".hit", has=explorer.page.locator("a[href$='/cars/23']")).hover()
    expect(explorer.page.locator(".dot.lit")).to_have_attribute("data-hit", f"{index}/cars-23")
    expect(explorer.page.locator(".tree .lit").first).to_contain_text(explorer.label("sedan"))


# Thirty topics of very different sizes. The first has two subtopics that cover the same half of it.
THIRTY_TOPICS = """async (size) => {
    const { HeldFindings } = await import("./findings/held.js");
    const { TreemapView } = await import("./views/topics/treemap.js");
    const words = ["Authentication", "Internationalisation", "VPN", "打印机驱动程序安装", "Paper Jam"];
    let count = 0;
    const topic = (label, documents, clusters = []) => ({ id: label, label, documents, clusters });
    const clusters = Array.from({ length: 30 }, (_, rank) => {
        const documents = Array.from({ length: 2 + Math.floor(198 / (rank + 1) ** 1.5) }, () => count++);
        const halves = rank ? [] : ["One", "Two"].map((label) => topic(label, documents.slice(0, 100)));
        return topic(`${words[rank % 5]} ${rank}`, documents, halves);
    });
    const documents = Array.from({ length: count }, (_, key) => ({ key }));
    const view = new TreemapView(() => {});
    document.body.replaceChildren(view.element);
    view.draw(new HeldFindings(documents, { clusters }, ""), size);
    const area = (tile) => tile.offsetWidth * tile.offsetHeight;
    const [parent, ...children] = document.querySelectorAll(".parent, .child");
    const covered = children.reduce((sum, child) => sum + area(child), 0) / area(parent);
    const [whole, cut] = [[], []];
    for (let pool = true; pool; (pool = document.querySelector(".pool"))?.click()) {
        for (const tile of document.querySelectorAll(".tile:not(.child, .pool)")) {
            const [outer, inner] = [tile, tile.firstChild].map((each) => each.getBoundingClientRect());
            const fits = inner.width <= outer.width && inner.height <= outer.height;
            (fits ? whole : cut).push(tile.firstChild.textContent);
        }
    }
    return { whole: whole.sort(), cut, labels: clusters.map(({ label }) => label).sort(), covered };
}"""


@pytest.mark.parametrize("size", [{"width": 620, "height": 650}, {"width": 296, "height": 340}])
def test_every_label_of_a_crowded_treemap_can_be_read_and_overlap_is_counted_once(explore, size):
    drawn = explore({"q": None}).page.evaluate(THIRTY_TOPICS, size)
    assert (drawn["whole"], drawn["cut"]) == (drawn["labels"], [])
    assert 0.35 < drawn["covered"] < 0.5  # half, less the heading and the gaps


def test_a_phone_has_room_to_type_and_needs_no_sideways_scrolling(explore):
    explorer = explore({"options": '{"window_size": 80}'}, viewport={"width": 320, "height": 700})
    assert explorer.query.bounding_box()["width"] > 190
    for button, shown in (
        ("Filters +", ".dates"),
        ("Treemap", ".treemap"),
        ("Map", ".terrain"),
        ("Trends", ".axis"),
        ("Tune", "#option-size"),
        ("Read here", "dialog .text"),
    ):
        explorer.press(button)
        expect(explorer.page.locator(shown)).to_be_visible()
        assert explorer.page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_right_to_left_hit_is_laid_out_from_the_right(explore, backend_url):
    hit = {"title": "VPN لا يعمل من المنزل", "body": "لا يمكنني الاتصال بالشبكة.", "url": "http://x.example/"}
    with indexed(backend_url, [hit | {"tags": "دعم"}] * 3) as name:
        first = explore({"index": name, "q": "vpn"}).hits.first
        boxes = [first.locator(part).first.bounding_box() for part in ("h3 a", ".address", ".chips button")]
    right_edges = [box["x"] + box["width"] for box in boxes]
    assert max(right_edges) - min(right_edges) < 2


@pytest.mark.one_browser  # Firefox cannot be told the system's theme
def test_the_theme_follows_the_system(explore):
    page = explore({"q": None}, color_scheme="dark").page
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
    page.emulate_media(color_scheme="light")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
