// What the page says when it has no results to show.
import { shownName } from "../backend/index-search.js";
import { button, counted, el, placard } from "../views/dom.js";
import { isFiltered } from "./refinements.js";

const SYNTAX = [
  ['"exact phrase"', "these words in this order"],
  ["cat OR dog", "either word"],
  ["jaguar NOT car", "without a word"],
  ["install*", "any ending"],
  ["tag:linux", "in one field"],
];
const MOST_FIELDS_NAMED = 12;

export function welcome(browse) {
  const page = placard(
    "Search, and see the topics",
    "Results are grouped by what they are about, so you can go straight to the part you meant.",
  );
  const rows = SYNTAX.map(([example, meaning]) => [
    el("dt", {}, el("code", {}, example)),
    el("dd", {}, meaning),
  ]);
  page.prepend(el("img", { src: "icon.svg", alt: "", width: 56, height: 56 }));
  page.append(el("p", {}, button("Browse everything", browse)), el("dl", {}, rows));
  return page;
}

/** `mayList`: the caller would have seen the indices, if there were any. */
export function nowhereToSearch(mayList, retry, choose) {
  if (!mayList) {
    const advice =
      "Your account may not list the indices. Type the name of one, or use a link that names it.";
    return placard(
      "Choose where to search",
      advice,
      button("Type an index name", choose, { class: "primary" }),
    );
  }
  const advice = ["Load some documents with ", el("code", {}, "shoc index FOLDER"), ", and look again."];
  return placard("There are no indices yet", advice, button("Look again", retry, { class: "primary" }));
}

/** Such as "the fields title, body and tags of wiki". */
function placeSearched({ index, sources }, search) {
  const inWords = (names) => new Intl.ListFormat("en-GB").format(names);
  if (!search) return `the titles and text of ${inWords(sources)}`;
  const names = [...new Set(search.searched.map(shownName))];
  const more = names.length > MOST_FIELDS_NAMED ? [`${names.length - MOST_FIELDS_NAMED} more`] : [];
  const listed = inWords([...names.slice(0, MOST_FIELDS_NAMED), ...more]);
  return names.length
    ? `the ${names.length > 1 ? "fields" : "field"} ${listed} of ${index}`
    : `${index}, which has no text`;
}

export function nothingFound(state, { search, warnings }, unfilter) {
  const q = state.q.trim();
  const filtered = isFiltered(state);
  const page = placard(
    q
      ? `Nothing matches “${q}”${filtered ? " with these filters" : ""}`
      : filtered
        ? "Nothing matches these filters"
        : "Nothing here",
    q && `Searched ${placeSearched(state, search)}.`,
    q && "Every word must occur. Try fewer words, OR between them, or a * after the start of one.",
    !q && !filtered && "There are no documents that you may read.",
    filtered && button("Search without the filters", unfilter, { class: "primary" }),
  );
  page.append(...warnings.map((warning) => el("p", { class: "notice" }, warning)));
  return page;
}

export function didYouMean({ q, total }, search) {
  const offer = button(q, () => search(q), { class: "link", dir: "auto" });
  return el(
    "p",
    { class: "suggestion" },
    "Did you mean ",
    offer,
    "? ",
    el("span", {}, counted(total, "hit")),
  );
}

export function stillSearching(stop) {
  return el(
    "p",
    { class: "notice" },
    "This is taking longer than usual. ",
    button("Stop searching", stop, { class: "link" }),
  );
}

export function stopped(retry) {
  return placard("The search was stopped", button("Search again", retry, { class: "primary" }));
}

export function skeleton() {
  const lines = (length) =>
    el(
      "div",
      {},
      Array.from({ length }, () => el("i")),
    );
  return el("div", { class: "skeleton", role: "status", "aria-label": "Searching" }, lines(9), lines(12));
}
