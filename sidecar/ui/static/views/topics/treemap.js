// Topics as tiles whose area is their number of hits, with subtopics inside.
import { lineage } from "../../findings/findings.js";
import { button, counted, el, number, setChildren } from "../dom.js";
import { layOutTiles, LINE_HEIGHT, TILE_GAP } from "./treemap-layout.js";

const WAY_BACK_HEIGHT = 34;
const COUNT_HEIGHT = 24;

export class TreemapView {
  element = el("div", { class: "treemap", role: "group", "aria-label": "Treemap of topics" });
  #ruler = el("canvas").getContext("2d");
  #tiles = new Map();
  #levels = []; // all topics, then those of each pooled tile that was opened
  #pooled = [];
  #selected = null;
  #size;
  #select;

  constructor(select) {
    this.#select = select;
  }

  draw({ topics }, size) {
    this.#size = size;
    this.#show(topics === this.#levels[0] ? this.#levels : [topics]);
  }

  /** Opens or leaves a pooled tile, if that is what it takes to show the topic. */
  mark(selected) {
    const line = lineage((this.#selected = selected));
    const holdsIt = (topics) => topics.some((topic) => line.includes(topic));
    if (selected && !holdsIt(this.#levels.at(-1))) this.#show(this.#levels.slice(0, 1));
    while (holdsIt(this.#pooled)) this.#show([...this.#levels, this.#pooled]);
    this.#press();
  }

  #show(levels) {
    const hadFocus = this.element.contains(document.activeElement);
    const { width, height } = this.#size;
    const y = levels.length > 1 ? WAY_BACK_HEIGHT : 0;
    const family = getComputedStyle(this.element).fontFamily;
    const measure = (text, fontSize) => {
      this.#ruler.font = `600 ${fontSize}px ${family}`;
      return this.#ruler.measureText(text).width;
    };
    const tiles = layOutTiles(levels.at(-1), { x: 0, y, width, height: height - y }, measure);
    this.#levels = levels;
    this.#pooled = tiles.at(-1)?.pooled ?? [];
    this.#tiles.clear();
    setChildren(
      this.element,
      y > 0 && button("‹ Larger topics", () => this.#show(levels.slice(0, -1)), { class: "quiet" }),
      tiles.map((tile) => this.#tile(tile)),
    );
    this.#press();
    if (hadFocus) this.element.firstChild.focus();
  }

  #press() {
    const selected = this.#selected;
    for (const [topic, tile] of this.#tiles) {
      const related = !selected || lineage(topic).includes(selected) || lineage(selected).includes(topic);
      tile.setAttribute("aria-pressed", topic === selected);
      tile.classList.toggle("dim", !related);
    }
  }

  #tile({ topic, pooled, box, fontSize, lines, children }) {
    const style = {
      ...(topic?.colour ?? { "--vivid": 0 }),
      left: `${box.x + TILE_GAP / 2}px`,
      top: `${box.y + TILE_GAP / 2}px`,
      width: `${box.width - TILE_GAP}px`,
      height: `${box.height - TILE_GAP}px`,
      "font-size": `${fontSize}px`,
    };
    const label = el(
      "span",
      { class: "label", dir: "auto" },
      lines.map((line) => el("span", {}, line)),
    );
    if (pooled) {
      const title = pooled.map((each) => each.label).join("\n");
      return button(label, () => this.#show([...this.#levels, pooled]), {
        class: "tile pool coloured",
        style,
        title,
      });
    }
    const name = `${topic.label}, ${counted(topic.count, "hit")}`;
    const hasRoom = box.height > lines.length * fontSize * LINE_HEIGHT + COUNT_HEIGHT;
    const tile = button(
      [label, hasRoom && el("span", { class: "count" }, number(topic.count))],
      () => this.#select(topic === this.#selected ? topic.parent : topic),
      { class: "tile coloured", style, title: name, "aria-label": name, "data-topic": topic.id },
    );
    tile.classList.toggle("parent", children.length > 0);
    tile.classList.toggle("child", !this.#levels.at(-1).includes(topic));
    this.#tiles.set(topic, tile);
    return [tile, children.map((child) => this.#tile(child))];
  }
}
