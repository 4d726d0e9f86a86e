// The topic tree, with the keys of the WAI-ARIA tree pattern.
import { lineage } from "../../findings/findings.js";
import { el, number, setChildren } from "../dom.js";

const LEAST_LIFT_SHOWN = 1.5;

export class TreeView {
  element = el("ul", {
    class: "tree",
    role: "tree",
    "aria-label": "Topics",
    onkeydown: (event) => this.#key(event),
    onfocusin: (event) => this.#setTabStop(event.target),
  });
  #items = new Map(); // topic, or null for all results, to its element
  #select;

  constructor(select) {
    this.#select = select;
  }

  draw({ topics, total, facts }, root) {
    const hadFocus = this.element.contains(document.activeElement);
    this.#items.clear();
    const largest = Math.max(1, ...topics.map((topic) => topic.count));
    const everything = el(
      "div",
      { class: "row everything" },
      el("span", { class: "label" }, root),
      el("span", { class: "count" }, number(total)),
    );
    setChildren(
      this.element,
      this.#item(null, everything),
      topics.map((topic) => this.#branch(topic, largest, facts.estimated)),
    );
    if (hadFocus) this.#items.get(null).focus();
  }

  mark(selected) {
    for (const topic of lineage(selected)) this.#expand(this.#items.get(topic), true);
    for (const [topic, item] of this.#items) item.setAttribute("aria-selected", topic === selected);
    this.#setTabStop(this.#items.get(selected));
  }

  /** One item at a time is in the Tab order, and it has to be one that shows. */
  #setTabStop(stop) {
    for (const item of this.#items.values()) item.tabIndex = item === stop ? 0 : -1;
  }

  #item(topic, row) {
    row.id = `row-${topic?.id ?? "all"}`;
    const item = el("li", { role: "treeitem", "aria-labelledby": row.id }, row);
    row.addEventListener("click", () => this.#select(topic));
    this.#items.set(topic, item);
    return item;
  }

  #branch(topic, largest, estimated) {
    const toggle = (event) => {
      event.stopPropagation();
      this.#expand(item, item.ariaExpanded !== "true");
    };
    const style = { ...topic.colour, "--share": topic.count / largest, "--depth": topic.path.length - 1 };
    const row = el(
      "div",
      { class: "row coloured", "data-topic": topic.id, style, title: topic.phrases.join(", ") || null },
      el("span", { class: "twisty", onclick: topic.children.length > 0 && toggle }),
      el("span", { class: "swatch" }),
      el("span", { class: "label", dir: "auto" }, topic.label),
      topic.lift >= LEAST_LIFT_SHOWN &&
        el(
          "span",
          { class: "badge", title: "Its share of these hits, against all times" },
          `${topic.lift.toFixed(1)}×`,
        ),
      el("span", { class: "count" }, estimated && "≈", number(topic.count)),
    );
    const item = this.#item(topic, row);
    if (topic.children.length) {
      item.ariaExpanded = "false";
      item.append(
        el(
          "ul",
          { role: "group" },
          topic.children.map((child) => this.#branch(child, largest, estimated)),
        ),
      );
    }
    return item;
  }

  #expand(item, open) {
    if (!item.ariaExpanded) return;
    item.ariaExpanded = String(open);
    if (!open && item.querySelector('[tabindex="0"]')) this.#setTabStop(item);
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
