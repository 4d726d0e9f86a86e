// What the page says when it has no results to show.
import { button, el, placard } from "../views/dom.js";

const SYNTAX = [
  ['"exact phrase"', "these words in this order"],
  ["cat | dog", "either word"],
  ["jaguar -car", "without a word"],
  ["cluster*", "any ending"],
];

export function welcome() {
  const page = placard(
    "Search, and see the topics",
    "Results are grouped by what they are about, so you can go straight to the part you meant.",
  );
  const rows = SYNTAX.map(([example, meaning]) => [
    el("dt", {}, el("code", {}, example)),
    el("dd", {}, meaning),
  ]);
  page.prepend(el("img", { src: "icon.svg", alt: "", width: 56, height: 56 }));
  page.append(el("dl", {}, rows, el("dt", {}, el("kbd", {}, "/")), el("dd", {}, "back to the search box")));
  return page;
}

export function nothingFound(q, warnings) {
  const page = q.trim()
    ? placard(
        `Nothing matches “${q}”`,
        "Every word must occur. Try fewer words, or a * after the start of one.",
      )
    : placard("Nothing here", "There are no documents that you may read.");
  page.append(...warnings.map((warning) => el("p", { class: "notice" }, warning)));
  return page;
}

export function failure(error, retry, startOver) {
  const page = placard(error.heading ?? "Something went wrong", error.message, [
    button("Try again", retry, { class: "primary" }),
    startOver && button("Search without the tuning", startOver),
  ]);
  page.classList.add("failure");
  page.role = "alert";
  return page;
}

export function skeleton() {
  const lines = (count) =>
    el(
      "div",
      {},
      Array.from({ length: count }, () => el("i")),
    );
  return el("div", { class: "skeleton", role: "status", "aria-label": "Searching" }, lines(9), lines(12));
}
