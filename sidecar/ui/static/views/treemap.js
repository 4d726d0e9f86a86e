// Topics as tiles whose area is their number of hits, with subtopics inside.
import { button, counted, el, setChildren } from "./dom.js";
import { lineage } from "./findings.js";
import { squarify } from "./squarify.js";

const TILE_GAP = 3;
const TILE_HEADING = 26;
const TILE_INSET = 4;
const SMALLEST_PARENT = { width: 84, height: 68 };

/** Type as large as lets the longest word fit on a line and the whole label in the tile. */
function tileFontSize({ label, parent }, { width, height }) {
  const longestWord = Math.max(4, ...label.split(/\s/).map((word) => word.length));
  const byWidth = (width - 14) / (0.62 * longestWord);
  const byArea = Math.sqrt((width * height) / (2.6 * (label.length + 8)));
  return Math.max(9, Math.min(parent ? 13 : 17, byWidth, byArea, height / 2.2));
}

export class TreemapView {
  element = el("div", { class: "treemap", role: "group", "aria-label": "Treemap of topics" });
  #tiles = new Map();
  #select;

  constructor(select) {
    this.#select = select;
  }

  draw({ topics }, { width, height }) {
    this.#tiles.clear();
    setChildren(this.element, this.#layOut(topics, 0, { x: 0, y: 0, width, height }));
  }

  mark(selected) {
    for (const [topic, tile] of this.#tiles) {
      const related = !selected || lineage(topic).includes(selected) || lineage(selected).includes(topic);
      tile.setAttribute("aria-pressed", topic === selected);
      tile.classList.toggle("dim", !related);
    }
  }

  /** `rest` is the weight of the parent's hits that are in no subtopic; their share stays bare. */
  #layOut(topics, rest, box) {
    const ordered = [...topics].sort((a, b) => a.other - b.other || b.count - a.count);
    const weights = ordered.map((topic) => topic.count);
    const boxes = squarify(rest > 0 ? [...weights, rest] : weights, box);
    return ordered.map((topic, position) => this.#tile(topic, boxes[position]));
  }

  #tile(topic, { x, y, width, height }) {
    const opens =
      topic.children.length > 0 && width >= SMALLEST_PARENT.width && height >= SMALLEST_PARENT.height;
    const style = {
      ...topic.colour,
      left: `${x + TILE_GAP / 2}px`,
      top: `${y + TILE_GAP / 2}px`,
      width: `${Math.max(1, width - TILE_GAP)}px`,
      height: `${Math.max(1, height - TILE_GAP)}px`,
      "font-size": `${opens ? 13 : tileFontSize(topic, { width, height })}px`,
    };
    const name = `${topic.label}, ${counted(topic.count, "hit")}`;
    const tile = button(
      width > 30 &&
        height > 20 && [
          el("span", { class: "label", dir: "auto" }, topic.label),
          " ",
          (opens || height > 46) && el("span", { class: "count" }, topic.count.toLocaleString("en")),
        ],
      () => this.#select(tile.ariaPressed === "true" ? topic.parent : topic),
      { class: "tile coloured", style, title: name, "aria-label": name, "data-topic": topic.id },
    );
    tile.classList.toggle("parent", opens);
    tile.classList.toggle("child", topic.parent !== null);
    this.#tiles.set(topic, tile);
    if (!opens) return tile;
    const inside = {
      x: x + TILE_INSET,
      y: y + TILE_HEADING,
      width: width - 2 * TILE_INSET,
      height: height - TILE_HEADING - TILE_INSET,
    };
    const rest = topic.children.reduce((left, child) => left - child.count, topic.count);
    return [tile, this.#layOut(topic.children, rest, inside)];
  }
}
