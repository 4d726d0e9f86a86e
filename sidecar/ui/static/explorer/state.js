/**
 * Everything that the page shows follows from this, and it lives in the URL.
 *
 * @typedef {object} State
 * @property {string} index  empty in a meta-search
 * @property {string[]} sources  those of a meta-search
 * @property {?string} q  null before the first search; empty to browse everything
 * @property {string} fields  the fields to search, with commas; empty for those that topics are read from
 * @property {string} link  the field with each hit's address; empty to find it
 * @property {object} options  of the aggregation
 * @property {{topic: string[], options: object}[]} within  each topic dug into, and the options that found it
 * @property {string[]} topic
 * @property {number} page
 * @property {string} view
 */
import { VIEW_NAMES } from "../views/workspace.js";

/** A link may have been cut short or edited; what cannot be read counts as absent. */
function objectIn(text) {
  try {
    const value = JSON.parse(text);
    return value?.constructor === Object ? value : {};
  } catch {
    return {};
  }
}

export function readState() {
  const parameters = new URLSearchParams(location.search);
  const view = parameters.get("view");
  return {
    index: parameters.get("index") ?? "",
    sources: parameters.getAll("source"),
    q: parameters.get("q"),
    fields: parameters.get("fields") ?? "",
    link: parameters.get("link") ?? "",
    options: objectIn(parameters.get("options")),
    within: parameters
      .getAll("within")
      .map(objectIn)
      .filter((step) => Array.isArray(step.topic) && step.options),
    topic: parameters.getAll("topic"),
    page: Math.max(1, Number.parseInt(parameters.get("page")) || 1),
    view: Object.hasOwn(VIEW_NAMES, view) ? view : "tree",
  };
}

export function addressFor({ index, sources, q, fields, link, options, within, topic, page, view }) {
  const parameters = [
    index && ["index", index],
    ...sources.map((name) => ["source", name]),
    q !== null && ["q", q],
    fields && ["fields", fields],
    link && ["link", link],
    ...within.map((step) => ["within", JSON.stringify(step)]),
    Object.keys(options).length > 0 && ["options", JSON.stringify(options)],
    ...topic.map((label) => ["topic", label]),
    page > 1 && ["page", page],
    view !== "tree" && ["view", view],
  ];
  return `?${new URLSearchParams(parameters.filter(Boolean))}`;
}
