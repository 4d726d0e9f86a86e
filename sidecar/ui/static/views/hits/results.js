// The hits of the chosen topic, a page at a time, under a breadcrumb.
import { lineage, PAGE_SIZE } from "../../findings/findings.js";
import { button, counted, el, failurePlacard, isCancelled, number, placard, setChildren } from "../dom.js";
import { hitItem } from "./hit.js";
import { pager } from "./pager.js";

function tallyOf({ total, matches, facts }, topic) {
  if (topic) return (facts.estimated ? "about " : "") + counted(topic.count, "hit");
  return matches > total ? `the best ${number(total)} of ${counted(matches, "hit")}` : counted(total, "hit");
}

export class ResultsView {
  #heading = el("header", { class: "results-heading", tabindex: -1 });
  #body = el("div", { class: "results-body" });
  element = el("section", { class: "results", "aria-label": "Results" }, this.#heading, this.#body);
  #listed = null;
  #on;

  /** `on` is as for one hit, and can `turn` to a page. */
  constructor(on) {
    this.#on = on;
  }

  /** `trail`: buttons for the levels above these findings. `actions`: controls for the topic or the list. */
  show(findings, topic, wantedPage, { root, trail, actions }) {
    const count = topic?.count ?? findings.total;
    const pageCount = Math.ceil(Math.min(count, findings.reachable) / PAGE_SIZE);
    const page = Math.max(1, Math.min(wantedPage, pageCount));
    const listed = this.#listed;
    if (listed?.findings === findings && listed.topic === topic && listed.page === page) return listed.done;
    // The control that was used is about to go, and the keyboard should not start again from the top.
    const focused = this.element.querySelector(":focus");
    setChildren(
      this.#heading,
      this.#breadcrumb(topic, root, trail),
      el("span", { class: "tally" }, tallyOf(findings, topic)),
      el("div", { class: "actions" }, actions),
    );
    if (focused)
      (document.getElementById(focused.id || "none") ?? this.#heading).focus({ preventScroll: true });
    this.#listed = {
      findings,
      topic,
      page,
      pageCount,
      isCut: count > findings.reachable && page === pageCount,
    };
    return (this.#listed.done = this.#list(this.#listed));
  }

  /** Draws the eye to one hit of the page. */
  point(key) {
    for (const item of this.#body.querySelectorAll(".hit"))
      item.classList.toggle("pointed", item.dataset.hit === key);
    this.#body.querySelector(".pointed")?.scrollIntoView({ block: "nearest" });
  }

  async #list(listed) {
    const { findings, topic, page, pageCount, isCut } = listed;
    this.#body.ariaBusy = "true";
    let content, failure;
    try {
      const hits = await findings.hits(topic, (page - 1) * PAGE_SIZE, PAGE_SIZE);
      content = [
        el(
          "ol",
          { class: "hits" },
          hits.map((hit) => hitItem(hit, this.#on)),
        ),
        !hits.length && page > 1 && placard("No more hits", "The list ends before this page."),
        isCut &&
          el(
            "p",
            { class: "notice" },
            `The list ends at ${counted(findings.reachable, "hit")}. Narrow the search to see others.`,
          ),
        pager(page, pageCount, this.#on.turn),
      ];
    } catch (error) {
      failure = error;
      content =
        !isCancelled(error) &&
        failurePlacard(
          error,
          button("Try again", () => this.#on.turn(page)),
        );
    }
    if (listed !== this.#listed) return;
    if (failure) this.#listed = null;
    setChildren(this.#body, content).ariaBusy = "false";
    if (this.element.getBoundingClientRect().top < 0) this.element.scrollIntoView();
  }

  #breadcrumb(topic, root, trail) {
    const crumbs = [null, ...lineage(topic)].map((step) => {
      const label = step?.label ?? root;
      return step === topic
        ? el("h2", { "aria-current": "location", dir: "auto" }, label)
        : button(label, () => this.#on.select(step), { dir: "auto" });
    });
    const items = [...trail, ...crumbs].map((crumb) => el("li", {}, crumb));
    return el("nav", { class: "breadcrumb", "aria-label": "Breadcrumb" }, el("ol", {}, items));
  }
}
