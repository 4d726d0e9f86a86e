// The filters beside the topics: a date range, saved topic sets and keyword facets.
import { isDate } from "../query/syntax.js";
import { filterParts } from "../state.js";
import { button, el, number, setChildren } from "../views/dom.js";

const FIRST_VALUES = 5;
const DAY_MS = 86_400_000;
const RECENT_DAYS = { "Past week": 7, "Past month": 30, "Past year": 365 };

export function fieldLabel(field) {
  return field.replace(/[_.]+/g, " ").trim();
}

export class Filters {
  #groups = el("div", { class: "facets" });
  #presets = el("div", { class: "presets" });
  #days = { from: this.#dayBox("from"), to: this.#dayBox("to") };
  #dates = el(
    "fieldset",
    { class: "dates", hidden: true },
    el("legend", {}, "Date"),
    this.#presets,
    el("label", {}, "From", this.#days.from),
    el("label", {}, "To", this.#days.to),
  );
  // The style sheet shows this only where the filters have no column of their own.
  #toggle = button(
    "Filters",
    () => (this.#toggle.ariaExpanded = String(this.#toggle.ariaExpanded !== "true")),
    {
      class: "filters-toggle",
      "aria-expanded": "false",
    },
  );
  element = el(
    "section",
    { class: "filters", "aria-label": "Filters", hidden: true },
    this.#toggle,
    el("div", { class: "filter-groups" }, this.#dates, this.#groups),
  );
  #expanded = new Set();
  #shown;
  #change;

  constructor(change) {
    this.#change = change;
  }

  /** `summary` is what `readFacets` gives. */
  show(summary, state) {
    this.#shown = [summary, state];
    const focused = this.element.querySelector(":focus")?.id;
    setChildren(
      this.#groups,
      summary.facets.map((facet) => this.#group(facet, state.filters)),
    );
    this.#showDates(summary.span, state);
    this.element.hidden = this.#dates.hidden && !this.#groups.firstChild;
    if (focused) document.getElementById(focused)?.focus();
  }

  fail(error, retry) {
    this.#dates.hidden = true;
    this.element.hidden = false;
    setChildren(
      this.#groups,
      el(
        "p",
        { class: "hint" },
        `There are no filters this time. ${error.heading}. `,
        button("Try again", retry, { class: "link" }),
      ),
    );
  }

  #group({ field, isSet, values }, filters) {
    const chosen = filters.map(filterParts).flatMap(([name, value]) => (name === field ? value : []));
    const unlisted = chosen.filter((value) => !values.some((each) => each.value === value));
    const all = [...values.filter(({ value }) => value.trim()), ...unlisted.map((value) => ({ value }))];
    // A single value would narrow little or nothing.
    if (all.length < (isSet ? 1 : 2) && !chosen.length) return null;
    const isLong = all.length > FIRST_VALUES + 1;
    const isExpanded = this.#expanded.has(field);
    const listed = all.filter(
      ({ value }, rank) => !isLong || isExpanded || rank < FIRST_VALUES || chosen.includes(value),
    );
    const toggleLength = () => {
      this.#expanded[isExpanded ? "delete" : "add"](field);
      this.show(...this.#shown);
    };
    return el(
      "fieldset",
      {},
      el("legend", {}, isSet && "Saved topics: ", fieldLabel(field)),
      listed.map((each) => this.#choice(field, each, filters)),
      isLong && button(isExpanded ? "Fewer" : "More", toggleLength, { class: "link", id: `more-${field}` }),
    );
  }

  #choice(field, { value, count }, filters) {
    const filter = `${field}:${value}`;
    const checked = filters.includes(filter);
    // The boxes stay on the screen while a search runs, so several may be ticked before they are drawn again.
    const onchange = ({ target }) =>
      this.#change((state) => {
        const others = state.filters.filter((each) => each !== filter);
        return { filters: target.checked ? [...others, filter] : others };
      });
    return el(
      "label",
      {},
      el("input", { type: "checkbox", id: `filter-${filter}`, checked, onchange }),
      el("bdi", { class: "label", title: value }, value),
      count !== undefined && el("span", { class: "count" }, number(count)),
    );
  }

  #showDates(span, state) {
    this.#dates.hidden = !span && !state.from && !state.to;
    for (const [name, box] of Object.entries(this.#days)) {
      if (box !== document.activeElement) box.value = state[name];
    }
    const presets = Object.entries(RECENT_DAYS)
      .map(([label, days]) => [label, Date.now() - days * DAY_MS])
      .filter(([, start]) => span && span.first < start && start <= span.last)
      .map(([label, start]) => {
        const from = new Date(start).toISOString().slice(0, 10);
        const isChosen = state.from === from && !state.to;
        const choose = () => this.#change(() => ({ from: isChosen ? "" : from, to: "" }));
        return button(label, choose, { id: `preset-${from}`, "aria-pressed": String(isChosen) });
      });
    setChildren(this.#presets, presets);
  }

  #dayBox(name) {
    // While a year is being typed, the box passes through 0002 and 0020.
    const isWhole = (value) => !value || (isDate(value) && value >= "1000");
    const onchange = ({ target: { value } }) => isWhole(value) && this.#change(() => ({ [name]: value }));
    return el("input", { type: "date", max: "9999-12-31", onchange });
  }
}
