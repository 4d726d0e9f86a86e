/**
 * Everything that the page shows follows from this, and it lives in the URL.
 *
 * @typedef {object} State
 * @property {string} index  empty in a meta-search
 * @property {string[]} sources  those of a meta-search
 * @property {?string} q  null before the first search; empty to browse everything
 * @property {string[]} filters  each `field:value`
 * @property {string} from  the first day, or empty
 * @property {string} to  the last day, or empty
 * @property {string} sort  `newest`, `oldest`, or empty for the best match
 * @property {string} fields  the fields to search, with commas; empty for all
 * @property {string} link  the field with each hit's address; empty to find it
 * @property {string} date  the field with each hit's date; empty to find it
 * @property {string} facets  the fields to offer as filters, with commas; empty to find them
 * @property {object} options  of the aggregation
 * @property {{topic: string[], options: object}[]} within  each topic dug into, and the options that found it
 * @property {string[]} topic  the chosen topic's labels, from the top level down
 * @property {number} page
 * @property {string} view  empty for the page's first
 * @property {string} doc  the key of the hit that is open for reading
 */
import { isDate } from "./query/syntax.js";

/** What a team sets once for its search page, beside the place and the options. */
export const FIELD_CHOICES = ["fields", "link", "date", "facets"];

// Changes that take one part of the state back to how it began.
export const UNSELECTED = { topic: [], page: 1, doc: "" };
export const UNFILTERED = { filters: [], from: "", to: "" };
export const UNTUNED = { options: {}, ...Object.fromEntries(FIELD_CHOICES.map((name) => [name, ""])) };

const TEXTS = ["index", ...FIELD_CHOICES, "from", "to", "sort", "view", "doc"];

/** A link may have been cut short or edited; what cannot be read counts as absent. */
function objectIn(text) {
  try {
    const value = JSON.parse(text);
    return value?.constructor === Object ? value : {};
  } catch {
    return {};
  }
}

export function readState(queryString) {
  const parameters = new URLSearchParams(queryString);
  const dayOf = (name) => (isDate(parameters.get(name)) ? parameters.get(name) : "");
  return {
    ...Object.fromEntries(TEXTS.map((name) => [name, parameters.get(name) ?? ""])),
    from: dayOf("from"),
    to: dayOf("to"),
    sources: parameters.getAll("source"),
    q: parameters.get("q"),
    filters: parameters.getAll("filter").filter((filter) => filter.indexOf(":") > 0),
    options: objectIn(parameters.get("options")),
    within: parameters
      .getAll("within")
      .map(objectIn)
      .filter(({ topic, options }) => Array.isArray(topic) && topic.length && options)
      .map(({ topic, options }) => ({ topic: topic.map(String), options })),
    topic: parameters.getAll("topic"),
    page: Math.max(1, Number.parseInt(parameters.get("page")) || 1),
  };
}

export function writeState(state) {
  const { index, sources, q, filters, options, within, topic, page } = state;
  const parameters = [
    index && ["index", index],
    ...sources.map((name) => ["source", name]),
    q !== null && ["q", q],
    ...filters.map((filter) => ["filter", filter]),
    ...TEXTS.slice(1).map((name) => state[name] && [name, state[name]]),
    ...within.map((step) => ["within", JSON.stringify(step)]),
    Object.keys(options).length > 0 && ["options", JSON.stringify(options)],
    ...topic.map((label) => ["topic", label]),
    page > 1 && ["page", page],
  ];
  return String(new URLSearchParams(parameters.filter(Boolean)));
}

/** A filter's field and value. */
export function filterParts(filter) {
  const colon = filter.indexOf(":");
  return [filter.slice(0, colon), filter.slice(colon + 1)];
}
