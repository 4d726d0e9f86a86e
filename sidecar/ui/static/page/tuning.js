// The tuning panel. Names, ranges, defaults and help are those that the server publishes.
import { ask } from "../backend/api.js";
import { shownName } from "../backend/index-search.js";
import { FIELD_CHOICES, UNTUNED } from "../state.js";
import { button, el, setChildren } from "../views/dom.js";
import { controlFor, plainSchema } from "./controls.js";

const SET_ELSEWHERE = new Set(["map", "query", "sources", "rules", "background_filter", "order"]);
const GROUPS = ["Method", "Sizes", "Thresholds", "Fields", "Words"];
const FIRST_IN_GROUP = new Set(["method", "title", "highlight", "exclude_labels"]);
const FIELD_LIST = "field-names";

// These belong to the page's own search, not to the aggregation.
const PAGE_FIELDS = {
  fields: {
    title: "search in",
    type: "string",
    description: "The fields that the query searches, such as `title^3, body`.",
  },
  link: { type: "string", description: "The field that holds each hit's web address." },
  date: { type: "string", description: "The field that holds each hit's date." },
  facets: {
    title: "filters",
    type: "string",
    description: "The fields to offer as filters, such as `tags, author`.",
  },
};

/** What applies where the reader has named no field. */
function fieldDefaults(discovered) {
  if (!discovered) return {};
  const { title, highlight, links, dates, facets } = discovered;
  return {
    title,
    highlight,
    fields: "all",
    link: links,
    date: dates.map(shownName),
    facets: facets.map(shownName),
  };
}

function groupOf(name, schema) {
  if (name in PAGE_FIELDS || /^title$|^highlight$|_field$/.test(name)) return "Fields";
  if (schema.type === "array" || name === "query_hint") return "Words";
  return { integer: "Sizes", number: "Thresholds" }[schema.type] ?? "Method";
}

function helpNodes(description = "") {
  return description.split("`").map((part, position) => (position % 2 ? el("code", {}, part) : part));
}

export class Tuning {
  #form = el("div", { class: "tuning-form" });
  #fieldNames = el("datalist", { id: FIELD_LIST });
  #reset = button("Reset", () => this.#change(UNTUNED), { class: "quiet" });
  #controls = new Map();
  #schemas = null;
  #shownSchema = null;
  #state;
  #change;

  constructor(element, change, close) {
    this.#change = change;
    const closer = button("×", close, { class: "quiet close", "aria-label": "Close the panel" });
    setChildren(
      element,
      el("header", {}, el("h2", {}, "Tuning"), this.#reset, closer),
      this.#form,
      this.#fieldNames,
    );
  }

  /** The server's own value of an option, which a request's value replaces. */
  async defaultOf(name) {
    return (await this.#published()).ShocAggregation.properties[name].default;
  }

  /** `discovered` is what fields.js found, or null. */
  async show(state, discovered) {
    const previous = this.#state;
    this.#state = state;
    this.#reset.disabled = !Object.keys(state.options).length && !FIELD_CHOICES.some((name) => state[name]);
    let schemas;
    try {
      schemas = await this.#published();
    } catch (error) {
      return setChildren(
        this.#form,
        el("p", { class: "notice" }, `The options could not be read. ${error.message}`),
      );
    }
    const schema = state.sources.length ? schemas.MetasearchRequest : schemas.ShocAggregation;
    // In a meta-search, the settings name each source's fields.
    const groups = GROUPS.filter((group) => group !== "Fields" || !state.sources.length);
    if (schema !== this.#shownSchema) this.#build({ ...schema.properties, ...PAGE_FIELDS }, groups);
    this.#shownSchema = schema;
    setChildren(
      this.#fieldNames,
      (discovered?.names ?? []).map((value) => el("option", { value })),
    );
    for (const [name, { row, show }] of this.#controls) {
      const valueIn = (each) => (name in PAGE_FIELDS ? each?.[name] || undefined : each?.options[name]);
      // An answer that arrives late must not wipe what is being typed.
      if (row.contains(document.activeElement) && valueIn(previous) === valueIn(state)) continue;
      show(valueIn(state), fieldDefaults(discovered)[name]);
      row.classList.toggle("changed", valueIn(state) !== undefined);
    }
  }

  async #published() {
    this.#schemas ??= (await ask({ path: "_shoc/openapi.json" }, { lasting: true })).components.schemas;
    return this.#schemas;
  }

  #build(properties, shownGroups) {
    this.#controls.clear();
    const options = Object.entries(properties)
      .filter(([name]) => !SET_ELSEWHERE.has(name))
      .map(([name, schema]) => [name, plainSchema(schema)])
      .sort(([a], [b]) => FIRST_IN_GROUP.has(b) - FIRST_IN_GROUP.has(a));
    const groups = Map.groupBy(options, ([name, schema]) => groupOf(name, schema));
    const fieldset = (group) =>
      el(
        "fieldset",
        {},
        el("legend", {}, group),
        groups.get(group)?.map(([name, schema]) => this.#row(name, schema, group)),
      );
    setChildren(this.#form, shownGroups.map(fieldset));
  }

  #row(name, schema, group) {
    const id = `option-${name}`;
    const { nodes, show } = controlFor(
      id,
      schema,
      (value) => this.#set(name, value),
      group === "Fields" && FIELD_LIST,
    );
    const row = el(
      "div",
      { class: "option" },
      el("label", { for: id, id: `${id}-label` }, schema.title ?? name),
      nodes,
      el("p", { id: `${id}-help` }, helpNodes(schema.description)),
    );
    row.querySelector(`#${id}`).setAttribute("aria-describedby", `${id}-help`);
    this.#controls.set(name, { row, show });
    return row;
  }

  #set(name, value) {
    if (name in PAGE_FIELDS) return this.#change({ [name]: value ?? "" });
    const options = { ...this.#state.options, [name]: value };
    if (value === undefined) delete options[name];
    this.#change({ options });
  }
}
