"""The three views: that they draw the data truly, stay linked, and fit any screen."""

import pytest
from playwright.sync_api import expect

from tests.ui.articles import EACH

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


def test_any_weights_tile_the_box_exactly(explore):
    weights = [[1], [5, 5], [9000, 1, 1], [6, 6, 4, 3, 2, 2, 1], [1, 50, 2, 30], list(range(100, 0, -1))]
    script = """async (lists) => {
        const { squarify } = await import("./views/squarify.js");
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


def test_a_phone_needs_no_sideways_scrolling(explore):
    explorer = explore(viewport={"width": 340, "height": 700})
    for button, shown in (
        ("Tree", ".tree"),
        ("Treemap", ".treemap"),
        ("Map", ".terrain"),
        ("Tune", "#option-size"),
    ):
        explorer.press(button)
        expect(explorer.page.locator(shown)).to_be_visible()
        assert explorer.page.evaluate("document.documentElement.scrollWidth") <= 340


@pytest.mark.parametrize(
    ("scheme", "background"), [("light", "rgb(255, 255, 255)"), ("dark", "rgb(20, 23, 28)")]
)
def test_the_theme_follows_the_system(explore, scheme, background):
    expect(explore(color_scheme=scheme).page.locator("body")).to_have_css("background-color", background)
