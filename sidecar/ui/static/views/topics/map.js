// The self-organising map: terrain from the U-matrix, a dot for each hit, a label on each topic's region.
import { lineage } from "../../findings/findings.js";
import { button, counted, el, number, placard, setChildren, setStyle, svg } from "../dom.js";
import { hitCard } from "../hits/hit.js";
import { densestSpot, orientedGrid, placeDots, placeLabel } from "./map-layout.js";
import { reliefCanvas } from "./relief.js";

const LEGEND_HEIGHT = 28;
const MOST_WASHES = 400;
const HOVER_DELAY_MS = 60;

export class MapView {
  element = el("div", { class: "map", role: "group", "aria-label": "Map of hits" });
  #labels = el("div", { class: "map-labels" });
  #card = el("div", { class: "map-card", hidden: true });
  #dots = [];
  #hovered = null;
  #select;
  #findings;
  #size;

  constructor(select) {
    this.#select = select;
  }

  draw(findings, { width, height }) {
    const { map } = findings;
    this.#findings = findings;
    this.#size = { width, height: height - LEGEND_HEIGHT };
    this.#dots = [];
    this.#leave();
    if (!map) return setChildren(this.element, placard("No map", "These hits were not placed on one."));
    const grid = orientedGrid(map, this.#size);
    this.#dots = placeDots(map.points, grid, this.#size);
    for (const dot of this.#dots) dot.element = this.#circle(dot);
    const drawn = this.#dots.length < findings.counted ? `${number(this.#dots.length)} of ` : "";
    setChildren(
      this.element,
      el(
        "div",
        { class: "terrain", style: { height: `${this.#size.height}px` } },
        reliefCanvas(grid.rows, this.#size),
        svg("svg", { class: "regions", "aria-hidden": "true" }, this.#regions()),
        svg(
          "svg",
          { class: "dots", "aria-hidden": "true" },
          this.#dots.map((dot) => dot.element),
        ),
        this.#labels,
      ),
      el(
        "p",
        { class: "legend" },
        el("span", {}, `${drawn}${counted(findings.counted, "hit")}, similar ones together`),
        el("span", { class: "scale" }, "alike", el("i"), "different"),
      ),
      this.#card,
    );
  }

  mark(selected) {
    for (const { point, element } of this.#dots) {
      const inside = point.topics.includes(selected);
      element.classList.toggle("dim", selected !== null && !inside);
      // A hit of two topics takes the colour of the chosen one.
      setStyle(element, (inside ? selected : point.topics[0])?.colour ?? { "--vivid": 0 });
    }
    const opened = lineage(selected);
    const below = opened.flatMap((topic) => topic.children);
    const others = [...this.#findings.topics].sort((a, b) => b.count - a.count);
    const hadFocus = this.#labels.contains(document.activeElement);
    this.#label(new Set([...opened, ...below, ...others]), selected);
    if (hadFocus) (this.#labels.querySelector("[aria-pressed=true]") ?? this.#labels.firstChild)?.focus();
  }

  /** A wash of colour under each hit that has neighbours of its topic; the style sheet blurs it into regions. */
  #regions() {
    const r = Math.sqrt(this.#size.width * this.#size.height) / 17;
    const stride = Math.ceil(this.#dots.length / MOST_WASHES);
    const dots = this.#dots.filter((_, position) => position % stride === 0);
    return dots.map(({ point, x, y }) => {
      const [topic] = point.topics;
      const near = dots.filter((dot) => Math.hypot(dot.x - x, dot.y - y) < 1.5 * r);
      const alike = near.filter((dot) => dot.point.topics[0] === topic).length;
      const belongs = topic && !topic.other && alike > 1 && alike >= near.length / 2;
      return belongs && svg("circle", { class: "coloured", cx: x, cy: y, r, style: topic.colour });
    });
  }

  #circle(dot) {
    const { point, x, y, radius } = dot;
    return svg("circle", {
      class: "dot coloured",
      cx: x,
      cy: y,
      r: radius,
      "data-hit": point.key,
      "data-topic": point.topics.map((topic) => topic.id).join(" "),
      onpointerenter: () => this.#enter(dot),
      onpointerleave: () => this.#leave(),
      onclick: () => this.#select(point.topics.at(-1) ?? null, point.key),
    });
  }

  /** Earlier topics get the better places; a label that fits nowhere is left out. */
  #label(topics, selected) {
    setChildren(this.#labels);
    const taken = [];
    for (const topic of topics) {
      const own = this.#dots.filter(({ point }) => point.topics.includes(topic));
      if (topic.other || !own.length) continue;
      const label = button(topic.label, () => this.#select(topic === selected ? topic.parent : topic), {
        class: "map-label coloured",
        style: topic.colour,
        dir: "auto",
        title: `${topic.label}, ${counted(topic.count, "hit")}`,
        "aria-pressed": String(topic === selected),
        "data-topic": topic.id,
      });
      label.classList.toggle("child", topic.parent !== null);
      label.classList.toggle("dim", selected !== null && topic.path[0] !== selected.path[0]);
      this.#labels.append(label);
      const size = { width: label.offsetWidth, height: label.offsetHeight };
      const box = placeLabel(size, densestSpot(own, this.#size.width / 7), taken, this.#dots, this.#size);
      if (box) {
        setStyle(label, { left: `${box.x}px`, top: `${box.y}px` });
        taken.push(box);
      } else label.remove();
    }
  }

  async #enter(dot) {
    this.#hovered = dot;
    // The pointer crosses many dots on its way, and reading a hit may cost a search.
    await new Promise((resolve) => setTimeout(resolve, HOVER_DELAY_MS));
    if (this.#hovered !== dot) return;
    const content = await this.#findings.hitAt(dot.point.key).then(
      (hit) => (hit ? hitCard(hit) : "This hit is no longer in the index."),
      (error) => error.message,
    );
    if (this.#hovered !== dot) return;
    setChildren(this.#card, content).hidden = false;
    const { offsetWidth, offsetHeight } = this.#card;
    const left = Math.max(0, Math.min(this.#size.width - offsetWidth, dot.x - offsetWidth / 2));
    const top = dot.y > offsetHeight + 16 ? dot.y - offsetHeight - 12 : dot.y + 12;
    setStyle(this.#card, { left: `${left}px`, top: `${top}px` });
  }

  #leave() {
    this.#hovered = null;
    this.#card.hidden = true;
  }
}
