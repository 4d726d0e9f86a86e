// Everything by which the reader has narrowed the search, each with a button that undoes it.
import { filterParts, UNFILTERED } from "../state.js";
import { button, day, el } from "../views/dom.js";
import { fieldLabel } from "./filters.js";

function datesName({ from, to }) {
  if (from && to) return from === to ? day(from) : `${day(from)} to ${day(to)}`;
  return from ? `Since ${day(from)}` : `Until ${day(to)}`;
}

export function isFiltered({ filters, from, to }) {
  return filters.length > 0 || Boolean(from || to);
}

/** The options without `order`, which only a date range gives a meaning. */
export function unordered({ order, ...options }) {
  return options;
}

/** `standing` are the labels that the server hides for everyone. */
export function refinements(state, standing, change) {
  const undoer = (kind, name, undo) =>
    button([kind && el("span", {}, `${kind}: `), el("bdi", {}, name)], () => change(undo), {
      class: "refinement",
      "aria-label": `Undo ${[kind, name].filter(Boolean).join(": ")}`,
    });
  const { filters, options } = state;
  const hidden = [options.exclude_labels ?? []].flat();
  const showing = (label) => {
    const left = hidden.filter((each) => each !== label);
    const { exclude_labels, ...others } = options;
    return { options: String(left) === String(standing) ? others : { ...others, exclude_labels: left } };
  };
  const chosen = [
    ...filters.map((filter) => {
      const [field, value] = filterParts(filter);
      return undoer(fieldLabel(field), value, { filters: filters.filter((each) => each !== filter) });
    }),
    (state.from || state.to) &&
      undoer("", datesName(state), { from: "", to: "", options: unordered(options) }),
  ].filter(Boolean);
  return [
    chosen,
    chosen.length > 1 &&
      button("Clear filters", () => change({ ...UNFILTERED, options: unordered(options) }), {
        class: "link",
      }),
    hidden
      .filter((label) => !standing.includes(label))
      .map((label) => undoer("Hidden", String(label), showing(label))),
  ];
}
