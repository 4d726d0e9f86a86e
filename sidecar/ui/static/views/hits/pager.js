import { button, el } from "../dom.js";

/** Links to the first and last pages and to those around `page`, which counts from 1. */
export function pager(page, pageCount, turn) {
  if (pageCount < 2) return null;
  const near = [1, page - 2, page - 1, page, page + 1, page + 2, pageCount];
  const numbers = [...new Set(near.filter((number) => number >= 1 && number <= pageCount))].sort(
    (a, b) => a - b,
  );
  return el(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    button("Previous", () => turn(page - 1), { disabled: page === 1 }),
    numbers.map((number, position) => [
      number > numbers[position - 1] + 1 && el("span", { "aria-hidden": "true" }, "…"),
      button(number, () => turn(number), {
        class: "quiet",
        "aria-label": `Page ${number}`,
        "aria-current": number === page && "page",
      }),
    ]),
    button("Next", () => turn(page + 1), { disabled: page === pageCount }),
  );
}
