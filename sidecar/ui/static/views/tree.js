// The topic tree, with the keys of the WAI-ARIA tree pattern.
import { el, setChildren } from "./dom.js";
import { lineage } from "./findings.js";

export class TreeView {
  element = el("ul", {
    class: "tree",
    role: "tree",
    "aria-label": "Topics",
    onkeydown: (event) => this.#key(event),
  });
  #items = new Map(); // topic, or null for all results, to its element
  #select;

  constructor(select) {
    this.#select = select;
  }

  draw({ topics, total, more }, root) {
    this.#items.clear();
    const largest = Math.max(1, ...topics.map((topic) => topic.count));
    const everything = el(
      "div",
      { class: "row everything" },
      el("span", { class: "label" }, root),
      el("span", { class: "count" }, total.toLocaleString("en"), more && "+"),
    );
    setChildren(
      this.element,
      this.#item(null, everything),
      topics.map((topic) => this.#branch(topic, largest)),
    );
  }

  mark(selected) {
    for (const topic of lineage(selected)) this.#expand(this.#items.get(topic), true);
    for (const [topic, item] of this.#items) {
      item.setAttribute("aria-selected", topic === selected);
      item.tabIndex = topic === selected ? 0 : -1;
    }
  }

  #item(topic, row) {
    row.id = `row-${topic?.id ?? "all"}`;
    const item = el("li", { role: "treeitem", "aria-labelledby": row.id }, row);
    row.addEventListener("click", () => this.#select(topic));
    this.#items.set(topic, item);
    return item;
  }

  #branch(topic, largest) {
    const toggle = (event) => {
      event.stopPropagation();
      this.#expand(item, item.ariaExpanded !== "true");
    };
    const style = { ...topic.colour, "--share": topic.count / largest, "--depth": topic.path.length - 1 };
    const row = el(
      "div",
      { class: "row coloured", "data-topic": topic.id, style, title: !topic.other && `Score ${topic.score}` },
      el("span", { class: "twisty", onclick: topic.children.length > 0 && toggle }),
      el("span", { class: "swatch" }),
      el("span", { class: "label", dir: "auto" }, topic.label),
      el("span", { class: "count" }, topic.count.toLocaleString("en")),
    );
    const item = this.#item(topic, row);
    if (topic.children.length) {
      item.ariaExpanded = "false";
      item.append(
        el(
          "ul",
          { role: "group" },
          topic.children.map((child) => this.#branch(child, largest)),
        ),
      );
    }
    return item;
  }

  #expand(item, open) {
    if (item.ariaExpanded) item.ariaExpanded = String(open);
  }

  #key(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const item = event.target;
    const shown = [...this.element.querySelectorAll("[role=treeitem]")].filter((each) => each.offsetParent);
    const step = (by) => shown[shown.indexOf(item) + by]?.focus();
    const choose = () => item.firstElementChild.click();
    const open = item.ariaExpanded === "true";
    const action = {
      ArrowDown: () => step(1),
      ArrowUp: () => step(-1),
      Home: () => shown[0].focus(),
      End: () => shown.at(-1).focus(),
      ArrowRight: () => (open ? step(1) : this.#expand(item, true)),
      ArrowLeft: () =>
        open ? this.#expand(item, false) : item.parentElement.closest("[role=treeitem]")?.focus(),
      Enter: choose,
      " ": choose,
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
