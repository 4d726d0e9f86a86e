// Each topic's hits over time, with the rising topics first.
import { lineage } from "../../findings/findings.js";
import { growthOf, recentStart } from "../../findings/trends.js";
import {
  button,
  counted,
  day,
  el,
  failurePlacard,
  isCancelled,
  number,
  placard,
  setChildren,
} from "../dom.js";

const LARGEST_GROWTH_SHOWN = 20;

function growthBadge(growth, since) {
  const text =
    growth === Infinity
      ? "new"
      : growth > LARGEST_GROWTH_SHOWN
        ? `↑ over ${LARGEST_GROWTH_SHOWN}×`
        : `↑ ${growth.toFixed(1)}×`;
  return el(
    "span",
    { class: "badge", title: `Its share of the hits since ${since}, against its share before` },
    text,
  );
}

function periodName({ from, to }) {
  return [...new Set([day(from), day(to)])].join(" to ");
}

export class TrendsView {
  element = el("div", { class: "trends", role: "group", "aria-label": "Topics over time" });
  #findings = null;
  #rows = new Map();
  #selected = null;
  #select;
  #narrow;

  /** `narrow(from, to, isCompared)` limits the search to those days, and may ask what is new in them. */
  constructor(select, narrow) {
    [this.#select, this.#narrow] = [select, narrow];
  }

  async draw(findings) {
    if (findings === this.#findings) return;
    this.#findings = findings;
    this.#rows.clear();
    setChildren(this.element).ariaBusy = "true";
    const outcome = await findings.timeline().catch((error) => error);
    if (findings !== this.#findings) return;
    const failed = outcome instanceof Error;
    if (failed) this.#findings = null;
    const retry = button("Try again", () => this.draw(findings));
    const content = failed
      ? !isCancelled(outcome) && failurePlacard(outcome, retry)
      : this.#chart(outcome, findings);
    setChildren(this.element, content).ariaBusy = "false";
    this.mark(this.#selected);
  }

  mark(selected) {
    const [top] = lineage((this.#selected = selected));
    for (const [topic, row] of this.#rows) row.firstChild.setAttribute("aria-pressed", topic === top);
  }

  #chart({ periods, counts }, findings) {
    if (periods.length < 2) return placard("No trends", "These hits have no dates, or all the same one.");
    const recent = periods[recentStart(periods)].from;
    // By the recent hits that a steady topic would not have had, so that a large rise leads a steep little one.
    const surplusOf = ({ own, growth }) =>
      growth && own.slice(recentStart(periods)).reduce((sum, count) => sum + count) * (1 - 1 / growth);
    const ranked = [...counts]
      .map(([topic, own]) => ({ topic, own, growth: topic.other ? 0 : growthOf(own, periods) }))
      .sort((a, b) => surplusOf(b) - surplusOf(a));
    const rising = ranked.filter(({ growth }) => growth).length;
    const totals = periods.map((period) => period.total);
    const undated = findings.total - totals.reduce((sum, total) => sum + total);
    return [
      el(
        "header",
        {},
        el(
          "p",
          {},
          `${rising ? counted(rising, "topic is", "topics are") : "No topic is"} rising since ${day(recent)}.`,
        ),
        button("What is new since then?", () => this.#narrow(recent.slice(0, 10), "", true), {
          class: "link",
        }),
      ),
      el(
        "div",
        { class: "axis" },
        el("span", {}, day(periods[0].from)),
        el("span", {}, day(periods.at(-1).to)),
      ),
      el(
        "div",
        { class: "trend everything" },
        el("span", { class: "label" }, "All hits"),
        this.#bars(totals, periods),
      ),
      ranked.map(({ topic, own, growth }) =>
        this.#row(topic, this.#bars(own, periods), growth > 0 && growthBadge(growth, day(recent))),
      ),
      el(
        "p",
        { class: "hint" },
        "Each row has its own scale. Click a bar to search that period.",
        undated > 0 && ` ${counted(undated, "hit has", "hits have")} no date in this span.`,
      ),
    ];
  }

  #row(topic, bars, badge) {
    const name = button(
      [
        el("span", { class: "label", dir: "auto" }, topic.label),
        badge,
        el("span", { class: "count" }, number(topic.count)),
      ],
      () => this.#select(topic === this.#selected ? null : topic),
    );
    const row = el(
      "div",
      { class: "trend coloured", style: topic.colour, "data-topic": topic.id },
      name,
      bars,
    );
    this.#rows.set(topic, row);
    return row;
  }

  #bars(counts, periods) {
    const highest = Math.max(1, ...counts);
    const bar = (period, position) =>
      el("i", {
        class: position >= recentStart(periods) && "recent",
        style: { "--share": counts[position] / highest },
        title: `${periodName(period)}: ${counted(counts[position], "hit")}`,
        onclick: () => this.#narrow(period.from.slice(0, 10), period.to.slice(0, 10), false),
      });
    const peak = `Most hits from ${periodName(periods[counts.indexOf(highest)] ?? periods[0])}`;
    return el("div", { class: "bars", role: "img", "aria-label": peak }, periods.map(bar));
  }
}
