// A dialog in which topics are renamed, merged or dropped, and then downloaded as a topic set.
import { ask } from "../backend/api.js";
import { readBucket, topicOptions } from "../backend/index-findings.js";
import { everyTopic, topicTree } from "../findings/findings.js";
import { anyOf } from "../query/clauses.js";
import {
  button,
  closeButton,
  counted,
  el,
  failurePlacard,
  isCancelled,
  number,
  openDialog,
  placard,
  saveFile,
  setChildren,
} from "../views/dom.js";
import { Draft } from "./set-draft.js";

const MOST_WORDS_SHOWN = 8;

/** A set has to take in new documents, so the topics are asked for as rules on the text. */
async function readRules({ search, request }) {
  const shoc = { ...topicOptions(search), scope: "all", rules: true };
  const body = { size: 0, query: request.body.query, aggs: { topics: { shoc } } };
  const { buckets = [], meta } =
    (await ask({ ...request, body }, { lane: "rules" })).aggregations?.topics ?? {};
  return { topics: topicTree(buckets, readBucket), ...meta?.shoc };
}

/** The search that the topics were found in, without the dates and other sets, which would age. */
function withinOf(search) {
  const filters = [...search.filters()].filter(
    ([name, { terms }]) => name && !Object.keys(terms)[0].startsWith("_shoc"),
  );
  const query = search.query(new Map(filters));
  return query.match_all || JSON.stringify(query).includes('"_shoc.') ? undefined : query;
}

export async function editTopicSet(findings) {
  const body = el(
    "section",
    { "aria-busy": "true" },
    el("p", { class: "hint" }, "Writing each topic as a rule…"),
  );
  const heading = el("h2", { id: "set-editor-heading" }, "Save as a topic set");
  const dialog = openDialog("set-editor", el("header", {}, heading, closeButton()), body);
  try {
    const rules = await readRules(findings);
    const draft = new Draft(rules.topics, `topic set ${findings.search.state.index}`);
    if (draft.topics.length) {
      const editor = new Editor(draft, findings, rules.fields);
      setChildren(body, editor.content);
      dialog.append(editor.footer);
    } else setChildren(body, placard("No topics to save", rules.error ?? "Try a search with more hits."));
  } catch (error) {
    if (isCancelled(error)) dialog.close();
    else setChildren(body, failurePlacard(error));
  }
  body.ariaBusy = "false";
}

class Editor {
  #rows = el("ul", { class: "draft" });
  #name = el("input", {
    required: true,
    pattern: "[A-Za-z0-9_\\-]+",
    title: "Letters, digits, - and _",
    spellcheck: "false",
  });
  #onlyWithin = el("input", { type: "checkbox", checked: true });
  #updaters;
  #draft;
  #findings;

  constructor(draft, findings, fields) {
    [this.#draft, this.#findings] = [draft, findings];
    const { index } = findings.search.state;
    const within = withinOf(findings.search);
    this.#name.value = index.replace(/[^\w-]+/g, "-").replace(/^-|-$/g, "") || "topics";
    const download = (event) => {
      event.preventDefault();
      const about = {
        indices: index.split(","),
        fields,
        within: this.#onlyWithin.checked ? within : undefined,
      };
      saveFile(`${this.#name.value}.json`, "application/json", draft.write(about));
    };
    const reset = () => {
      draft.reset();
      this.#update();
    };
    this.content = [
      el(
        "p",
        { class: "hint" },
        `These topics were found among all ${counted(findings.total, "hit")}. Rename, merge or untick them. Served with `,
        el("code", {}, "shoc serve --topic-sets FOLDER"),
        ", the file becomes a filter that also takes in new documents.",
      ),
      this.#rows,
    ];
    this.footer = el(
      "footer",
      {},
      el(
        "form",
        { onsubmit: download },
        el("label", {}, "Name", this.#name),
        within && el("label", {}, this.#onlyWithin, "Only documents that match this search"),
        button("Undo all edits", reset, { class: "quiet" }),
        el("button", { class: "primary" }, "Download"),
      ),
    );
    this.#updaters = everyTopic(draft.topics).map((topic) => this.#addRow(topic));
    this.#update();
  }

  /** Rows are changed in place: one that was drawn anew would swallow the click that ends a renaming. */
  #addRow(topic) {
    const draft = this.#draft;
    const control = (tag, attributes, edit) => {
      const onchange = ({ target }) => {
        edit(target);
        this.#update();
      };
      return el(tag, { ...attributes, onchange });
    };
    const named = (verb) => ({ "aria-label": `${verb} ${topic.path.join(" › ")}` });
    const keep = control("input", { type: "checkbox", ...named("Keep") }, ({ checked }) =>
      draft.edit(topic, { dropped: !checked }),
    );
    const label = control("input", { dir: "auto", maxlength: 200, ...named("Rename") }, ({ value }) =>
      draft.edit(topic, { label: value }),
    );
    const merge = control("select", named("Merge"), ({ value }) =>
      draft.merge(
        topic,
        draft.siblingsOf(topic).find(({ id }) => id === value),
      ),
    );
    const count = el("span", { class: "count" });
    const style = { ...topic.colour, "--depth": topic.path.length - 1 };
    const row = el(
      "li",
      { class: "coloured", style },
      keep,
      label,
      count,
      merge,
      el("small", { dir: "auto" }, wordsOf(topic.rule)),
    );
    this.#rows.append(row);
    return () => {
      const [isKept, target] = [draft.isKept(topic), draft.targetOf(topic)];
      row.classList.toggle("dropped", !isKept);
      Object.assign(keep, { checked: isKept, disabled: topic.parent && !draft.isKept(topic.parent) });
      Object.assign(label, { value: draft.labelOf(topic), disabled: !isKept || target !== null });
      this.#offerMerges(merge, topic, target);
      this.#showCount(count, topic, isKept && !target ? draft.mergedWith(topic) : [topic]);
    };
  }

  #update() {
    for (const update of this.#updaters) update();
  }

  #offerMerges(list, topic, target) {
    const draft = this.#draft;
    const others = draft
      .siblingsOf(topic)
      .filter((each) => each !== topic && draft.isKept(each) && !draft.targetOf(each));
    setChildren(
      list,
      el("option", { value: "" }, target ? "Keep apart" : "Merge into…"),
      others.map((each) =>
        el("option", { value: each.id, selected: each === target }, `Into ${draft.labelOf(each)}`),
      ),
    ).disabled = !others.length || !draft.isKept(topic);
  }

  /** Topics overlap, so the cluster counts what a merge holds. */
  async #showCount(element, topic, merged) {
    const ids = merged.map(({ id }) => id).join();
    if (element.dataset.of === ids) return;
    element.dataset.of = ids;
    setChildren(element, merged.length > 1 ? "…" : number(topic.count));
    if (merged.length === 1) return;
    const [count] = await this.#findings.count([anyOf(merged.map((each) => each.filter))]).catch(() => []);
    if (element.dataset.of === ids) setChildren(element, count === undefined ? "?" : number(count));
  }
}

/** The words that speak most for a topic, each in its first form. */
function wordsOf({ words }) {
  return Object.entries(words)
    .filter(([, weight]) => weight > 0)
    .sort(([, a], [, b]) => b - a)
    .slice(0, MOST_WORDS_SHOWN)
    .map(([entry]) => entry.split(",")[0])
    .join(", ");
}
