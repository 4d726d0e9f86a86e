// The hits of the chosen topic, a page at a time, under a breadcrumb.
import { button, counted, el, placard, setChildren } from "./dom.js";
import { lineage } from "./findings.js";
import { hitItem } from "./hits.js";
import { pager } from "./pager.js";

export const PAGE_SIZE = 10;

export class ResultsView {
  #heading = el("header", { class: "results-heading", tabindex: -1 });
  #body = el("div", { class: "results-body" });
  element = el("section", { class: "results", "aria-label": "Results" }, this.#heading, this.#body);
  #latest = null;
  #select;
  #turn;

  constructor(select, turn) {
    this.#select = select;
    this.#turn = turn;
  }

  /** `trail`: buttons for the levels above these findings. `actions`: buttons that act on the topic. */
  async show(findings, topic, wantedPage, { root, trail, actions }) {
    const count = topic?.count ?? findings.total;
    const pageCount = Math.ceil(count / PAGE_SIZE);
    const page = Math.max(1, Math.min(wantedPage, pageCount));
    // The control that was used is about to go, and the keyboard should not start again from the top.
    if (this.element.contains(document.activeElement)) this.#heading.focus({ preventScroll: true });
    setChildren(
      this.#heading,
      this.#breadcrumb(topic, root, trail),
      el("span", { class: "tally" }, !topic && findings.more && "over ", counted(count, "hit")),
      actions.length > 0 && el("div", { class: "actions" }, actions),
    );
    this.#body.ariaBusy = "true";
    const loading = (this.#latest = findings.hits(topic, (page - 1) * PAGE_SIZE, PAGE_SIZE));
    const content = await loading.then(
      (hits) => [
        el(
          "ol",
          { class: "hits" },
          hits.map((hit) => hitItem(hit, this.#select)),
        ),
        pager(page, pageCount, this.#turn),
      ],
      (error) =>
        placard(
          "These hits could not be read",
          error.message,
          button("Try again", () => this.#turn(page)),
        ),
    );
    if (loading !== this.#latest) return;
    setChildren(this.#body, content).ariaBusy = "false";
    if (this.element.getBoundingClientRect().top < 0) this.element.scrollIntoView();
  }

  #breadcrumb(topic, root, trail) {
    const crumbs = [null, ...lineage(topic)].map((step) => {
      const label = step?.label ?? root;
      return step === topic
        ? el("h2", { "aria-current": "location", dir: "auto" }, label)
        : button(label, () => this.#select(step), { dir: "auto" });
    });
    const items = [...trail, ...crumbs].map((crumb) => el("li", {}, crumb));
    return el("nav", { class: "breadcrumb", "aria-label": "Breadcrumb" }, el("ol", {}, items));
  }
}
