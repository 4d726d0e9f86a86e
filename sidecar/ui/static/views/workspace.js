// The views of the topics beside the results, linked by one selection. The explorer and the report both show this.
import { EXPORT_FORMATS } from "../findings/export.js";
import { findTopic, PAGE_SIZE } from "../findings/findings.js";
import { UNSELECTED } from "../state.js";
import { button, counted, el, isCancelled, number, saveFile, setChildren } from "./dom.js";
import { Reader } from "./hits/reader.js";
import { ResultsView } from "./hits/results.js";
import { linkOnHover } from "./spotlight.js";
import { MapView } from "./topics/map.js";
import { TreeView } from "./topics/tree.js";
import { TreemapView } from "./topics/treemap.js";
import { TrendsView } from "./topics/trends.js";

const VIEW_NAMES = { tree: "Tree", treemap: "Treemap", map: "Map", trends: "Trends" };

/**
 * What the page around the workspace adds to it.
 *
 * @typedef {object} Surroundings
 * @property {string} root  names these findings in the breadcrumb
 * @property {Node[]} trail  precedes that name
 * @property {Node} [coverage]  a control for which hits the topics cover
 * @property {(string | Node)[]} notes
 * @property {(topic: ?Topic) => Node[]} actionsFor
 */
const NO_SURROUNDINGS = { root: "All results", trail: [], notes: [], actionsFor: () => [] };

function factsLine({ topics, total, counted: covered, facts }) {
  if (!topics.length) return "";
  const found = counted(topics.filter((topic) => !topic.other).length, "topic");
  const hits =
    covered < total ? `the best ${number(covered)} of ${counted(total, "hit")}` : counted(total, "hit");
  return `${found} in ${hits}${facts.estimated ? ", with estimated counts" : ""}`;
}

export class Workspace {
  element = el("div", { class: "workspace" });
  #switch = el("div", { class: "switch", role: "group", "aria-label": "View" });
  #facts = el("p", { class: "facts", role: "status" });
  #notices = el("div", { class: "notices", role: "alert" });
  #picture = el("div", { class: "picture" });
  #tree;
  #pictures;
  #results;
  #reader;
  #shown = { findings: null, topic: null, view: "" };
  #latest = null;
  #pointed = null;
  #page;

  /**
   * The `page` around it gives:
   * - `change(changes)`, which receives what the reader asked for, as part of a state;
   * - `firstView`, for a state that names none;
   * - optionally `tools` for the toolbar, `filters` for under the tree, `filter(tag)` and `narrow` (see trends.js);
   * - optionally `settled()`, which resolves to whether the last change is on the screen.
   */
  constructor(page) {
    const { change, filter, narrow } = (this.#page = page);
    const select = (topic, key) =>
      change({ ...UNSELECTED, topic: topic?.path ?? [], ...this.#wayTo(key, topic) });
    const on = { select, filter, turn: (number) => change({ page: number }), open: (doc) => change({ doc }) };
    this.#tree = new TreeView(select);
    this.#pictures = {
      treemap: new TreemapView(select),
      map: new MapView(select),
      trends: new TrendsView(select, narrow),
    };
    this.#results = new ResultsView(on);
    this.#reader = new Reader(on);
    setChildren(
      this.#switch,
      Object.entries(VIEW_NAMES).map(([view, name]) => button(name, () => change({ view }), { value: view })),
    );
    const tools = el(
      "div",
      { class: "tools" },
      page.tools,
      Object.keys(EXPORT_FORMATS).map((each) => this.#exporter(each)),
    );
    const side = el(
      "div",
      { class: "side" },
      el("nav", { class: "tree-pane" }, this.#tree.element),
      page.filters,
    );
    setChildren(
      this.element,
      el("div", { class: "toolbar" }, this.#switch, this.#facts, tools),
      this.#notices,
      el("div", { class: "panes" }, side, this.#picture, this.#results.element),
    );
    new ResizeObserver(() => this.#drawPicture()).observe(this.#picture);
    linkOnHover(this.element);
  }

  async show(findings, state, surroundings = NO_SURROUNDINGS) {
    const { root, trail, coverage, notes, actionsFor } = surroundings;
    const finding = (this.#latest = findTopic(findings, state.topic));
    const { topic, note } = await finding;
    if (finding !== this.#latest) return;
    const isOffered = (name) =>
      Object.hasOwn(VIEW_NAMES, name) && (name !== "trends" || Boolean(findings.timeline));
    const view = isOffered(state.view) ? state.view : this.#page.firstView;
    const before = this.#shown;
    this.#shown = { findings, topic, view };
    this.element.dataset.view = view;
    for (const choice of this.#switch.children) {
      Object.assign(choice, { ariaPressed: String(choice.value === view), hidden: !isOffered(choice.value) });
    }
    this.#notify([...findings.warnings, ...notes, note]);
    if (findings !== before.findings) {
      setChildren(this.#facts, el("span", {}, factsLine(findings)), coverage);
      this.#tree.draw(findings, root);
    }
    if (findings !== before.findings || topic !== before.topic) this.#tree.mark(topic);
    if (findings !== before.findings || view !== before.view) this.#drawPicture();
    else if (topic !== before.topic) this.#pictures[view]?.mark(topic);
    this.#reader.show(findings, state.doc);
    await this.#results.show(findings, topic, state.page, { root, trail, actions: actionsFor(topic) });
    this.#results.point(this.#pointed);
    this.#pointed = null;
  }

  /** For when the page shows something else. */
  leave() {
    this.#latest = null;
    this.#reader.show(null, "");
  }

  /** Acts on the findings once a change that the same click set off, such as a typed setting, has come. */
  async act(action) {
    if ((await this.#page.settled?.()) === false) return;
    try {
      await action(this.#shown.findings, this.#shown.topic);
    } catch (error) {
      if (!isCancelled(error)) this.#notify([`${error.heading ?? "Something went wrong"}. ${error.message}`]);
    }
  }

  #drawPicture() {
    const { findings, topic, view } = this.#shown;
    const picture = this.#pictures[view];
    if (!picture) return;
    const { clientWidth: width, clientHeight: height } = this.#picture;
    if (!width) return;
    if (!picture.element.isConnected) setChildren(this.#picture, picture.element);
    picture.draw(findings, { width, height });
    picture.mark(topic);
  }

  /** The page that lists the hit with that key; where that cannot be known, the hit itself. */
  #wayTo(key, topic) {
    if (key === undefined) return {};
    const rank = this.#shown.findings.rankOf(key, topic);
    this.#pointed = key;
    return rank < 0 ? { doc: key } : { page: Math.floor(rank / PAGE_SIZE) + 1 };
  }

  #notify(messages) {
    setChildren(
      this.#notices,
      messages.filter(Boolean).map((message) => el("p", { class: "notice" }, message)),
    );
  }

  #exporter(extension) {
    const { type, write } = EXPORT_FORMATS[extension];
    const save = async (findings, topic) => {
      const hits = await findings.hitsToSave(topic);
      saveFile(`topics.${extension}`, type, write(hits, topic ? [topic] : findings.topics));
      const count = topic?.count ?? findings.counted;
      if (count > findings.reachable)
        this.#notify([`The file holds the first ${number(hits.length)} of ${counted(count, "hit")}.`]);
    };
    const onclick = async () => {
      exporter.ariaBusy = "true";
      await this.act(save);
      exporter.ariaBusy = null;
    };
    const exporter = button(extension.toUpperCase(), onclick, {
      class: "quiet download",
      "aria-label": `Export ${extension.toUpperCase()}`,
      title: "Save the hits of the chosen topic, or of all topics",
    });
    return exporter;
  }
}
