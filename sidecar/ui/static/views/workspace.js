// The three views beside the results, linked by one selection. The explorer and the report both show this.
import { button, counted, el, setChildren } from "./dom.js";
import { saveFindings } from "./export.js";
import { topicAt } from "./findings.js";
import { MapView } from "./map.js";
import { PAGE_SIZE, ResultsView } from "./results.js";
import { linkOnHover } from "./spotlight.js";
import { TreeView } from "./tree.js";
import { TreemapView } from "./treemap.js";

export const VIEW_NAMES = { tree: "Tree", treemap: "Treemap", map: "Map" };

function factsLine({ facts: { sampled, folded_in, language, took }, topics, total }) {
  if (!topics.length) return "";
  const found = counted(topics.filter((topic) => !topic.other).length, "topic");
  return [
    `${found} in ${sampled + folded_in < total ? "the top " : ""}${counted(sampled + folded_in, "hit")}`,
    folded_in > 0 && `${sampled.toLocaleString("en")} sampled`,
    language,
    took !== undefined && `${took} ms`,
  ]
    .filter(Boolean)
    .join(" · ");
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
  #findings = null;
  #topic = null;
  #view = "tree";

  /** `change` receives what the reader asked for: some of `view`, `topic` (a path of labels) and `page`. */
  constructor(change, tools = []) {
    const select = (topic, point) => change({ topic: topic?.path ?? [], page: this.#pageOf(topic, point) });
    this.#tree = new TreeView(select);
    this.#pictures = { treemap: new TreemapView(select), map: new MapView(select) };
    this.#results = new ResultsView(select, (page) => change({ page }));
    setChildren(
      this.#switch,
      Object.entries(VIEW_NAMES).map(([view, name]) => button(name, () => change({ view }), { value: view })),
    );
    const exporter = (extension) =>
      button(extension.toUpperCase(), () => this.#save(extension), {
        class: "quiet download",
        "aria-label": `Export ${extension.toUpperCase()}`,
        title: "Save the chosen topic, or all clustered hits",
      });
    setChildren(
      this.element,
      el(
        "div",
        { class: "toolbar" },
        this.#switch,
        this.#facts,
        el("div", { class: "tools" }, tools, exporter("json"), exporter("csv")),
      ),
      this.#notices,
      el(
        "div",
        { class: "panes" },
        el("nav", { class: "tree-pane" }, this.#tree.element),
        this.#picture,
        this.#results.element,
      ),
    );
    new ResizeObserver(() => this.#drawPicture()).observe(this.#picture);
    linkOnHover(this.element);
  }

  /** `root` names these findings in the breadcrumb, `trail` precedes it, and `actionsFor(topic)` gives buttons. */
  show(
    findings,
    { view, topic: path, page },
    { root = "All results", trail = [], actionsFor = () => [] } = {},
  ) {
    const topic = topicAt(findings.topics, path);
    const [isNew, moved, switched] = [
      findings !== this.#findings,
      topic !== this.#topic,
      view !== this.#view,
    ];
    [this.#findings, this.#topic, this.#view] = [findings, topic, view];
    this.element.dataset.view = view;
    for (const choice of this.#switch.children) choice.ariaPressed = String(choice.value === view);
    const lost = path.length > 0 && !topic && `“${path.at(-1)}” is not a topic of this search.`;
    this.#notify([...findings.warnings, lost]);
    setChildren(this.#facts, factsLine(findings));
    if (isNew) this.#tree.draw(findings, root);
    this.#tree.mark(topic);
    if (isNew || switched) this.#drawPicture();
    else if (moved) this.#pictures[view]?.mark(topic);
    return this.#results.show(findings, topic, page, {
      root,
      trail,
      actions: topic ? actionsFor(topic) : [],
    });
  }

  #drawPicture() {
    const picture = this.#pictures[this.#view];
    const { clientWidth: width, clientHeight: height } = this.#picture;
    if (!picture || !width) return;
    if (!picture.element.isConnected) setChildren(this.#picture, picture.element);
    picture.draw(this.#findings, { width, height });
    picture.mark(this.#topic);
  }

  /** The page of `topic` that shows the hit at `point`; the map's points are in rank order. */
  #pageOf(topic, point) {
    if (!point) return 1;
    const listed = this.#findings.map.points.filter((each) => !topic || each.topics.includes(topic));
    return Math.floor(listed.indexOf(point) / PAGE_SIZE) + 1;
  }

  #notify(messages) {
    setChildren(
      this.#notices,
      messages.filter(Boolean).map((message) => el("p", { class: "notice" }, message)),
    );
  }

  #save(extension) {
    saveFindings(this.#findings, this.#topic, extension).catch((error) => {
      this.#notify([`The export failed. ${error.message}`]);
    });
  }
}
