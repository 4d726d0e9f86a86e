// Findings from one search with the `shoc` aggregation. Further pages are fetched when they are wanted.
import { everyTopic, topicTree } from "../views/findings.js";
import { MARK_END, MARK_START } from "../views/marks.js";
import { PAGE_SIZE } from "../views/results.js";
import { ask, searchPath } from "./api.js";
import { leavesOf } from "./fields.js";

function keyOf({ _index, _id, _routing }) {
  return [_index, _id, _routing]
    .filter((part) => part !== undefined)
    .map(encodeURIComponent)
    .join("/");
}

function selectorOf({ _index, _id, _routing }) {
  const routing = _routing === undefined ? [] : [{ term: { _routing } }];
  return { bool: { filter: [{ term: { _index } }, { ids: { values: [_id] } }, ...routing] } };
}

function readBucket({ key, doc_count, shoc, subtopics }) {
  return {
    ...shoc.value,
    label: key,
    count: doc_count,
    other: Boolean(shoc.value.other),
    children: subtopics?.buckets,
  };
}

function queryFor(q, fields, { title, highlight }) {
  if (!q.trim()) return { match_all: {} };
  const read = [
    ...title.flatMap((name) => [`${name}^3`, `${name}.*^3`]),
    ...highlight.flatMap((name) => [name, `${name}.*`]),
  ];
  const searched = fields.trim()
    ? fields
        .split(",")
        .map((name) => name.trim())
        .filter(Boolean)
    : read;
  return { simple_query_string: { query: q, fields: searched, default_operator: "and", lenient: true } };
}

function displayFor({ title, highlight, link, highlightLimit }) {
  const fields = Object.fromEntries([
    ...highlight.map((name) => [name, { number_of_fragments: 2, fragment_size: 120, no_match_size: 220 }]),
    ...title.map((name) => [name, { number_of_fragments: 0 }]),
  ]);
  const marks = { pre_tags: [MARK_START], post_tags: [MARK_END] };
  return {
    _source: [...title, link],
    highlight: { ...marks, require_field_match: false, ...highlightLimit, fields },
  };
}

function warningsIn(answer) {
  const { error, warnings = [] } = answer.aggregations?.topics.meta.shoc ?? {};
  return [
    error && `There are no topics this time. ${error}`,
    ...warnings,
    answer._shards.failed > 0 &&
      `Some results are missing. ${answer._shards.failures?.[0].reason.reason ?? ""}`,
    answer.timed_out && "The search ran out of time, so some results are missing.",
  ].filter(Boolean);
}

export class IndexFindings {
  #search;
  #fields;
  #firstPage;
  #topicsById;
  #points;

  /** `search`: the state's index, q, fields, link and options, `discovered` fields, and the topics to stay `inside`. */
  static async load(search) {
    const findings = new IndexFindings(search);
    findings.#read(await ask(findings.request));
    return findings;
  }

  constructor(search) {
    const { index, q, fields, link, options, discovered, inside } = (this.#search = search);
    this.#fields = {
      ...discovered,
      title: [options.title ?? discovered.title].flat(),
      highlight: [options.highlight ?? discovered.highlight].flat(),
      link: link || discovered.link,
    };
    // The map is always asked for, because it also tells the topics of every hit in the window.
    const shoc = { ...options, map: true };
    // Inside a topic, its label is as common as the query.
    if (inside.length)
      shoc.query_hint = [options.query_hint ?? q, ...inside.flatMap((topic) => topic.path)].join(" ");
    this.request = {
      path: searchPath(index),
      body: {
        size: PAGE_SIZE,
        query: queryFor(q, fields, this.#fields),
        post_filter: inside.at(-1)?.filter,
        ...displayFor(this.#fields),
        aggs: { topics: { shoc } },
      },
    };
  }

  #read(answer) {
    const { buckets = [], meta } = answer.aggregations?.topics ?? {};
    this.facts = { sampled: 0, folded_in: 0, ...meta?.shoc };
    this.topics = topicTree(buckets, readBucket);
    this.#topicsById = new Map(everyTopic(this.topics).map((topic) => [topic.id, topic]));
    const points = (this.facts.map?.cells ?? []).map((cell) => {
      return {
        ...cell,
        key: keyOf(cell),
        topics: this.#topicsWith(cell.topics.length ? cell.topics : ["other"]),
      };
    });
    this.#points = new Map(points.map((point) => [point.key, point]));
    this.map = this.facts.map ? { ...this.facts.map, points } : null;
    this.total = answer.hits.total.value;
    this.more = answer.hits.total.relation === "gte";
    this.warnings = warningsIn(answer);
    this.#firstPage = answer.hits.hits;
  }

  async hits(topic, from, size) {
    if (topic) return this.#fetch({ from, size, post_filter: topic.filter, aggs: undefined });
    if (from === 0 && size === PAGE_SIZE) return this.#firstPage.map((hit) => this.#hitOf(hit));
    // Only hits past the window need the sidecar to fold them in.
    return this.#fetch(from + size <= this.#points.size ? { from, size, aggs: undefined } : { from, size });
  }

  async hitAt(point) {
    point.hit ??= (await this.#fetch({ size: 1, post_filter: selectorOf(point), aggs: undefined }))[0];
    return point.hit;
  }

  within(topic, options) {
    return IndexFindings.load({ ...this.#search, options, inside: [...this.#search.inside, topic] });
  }

  async #fetch(changes) {
    const answer = await ask({ ...this.request, body: { ...this.request.body, ...changes } });
    return answer.hits.hits.map((hit) => this.#hitOf(hit));
  }

  #topicsWith(ids) {
    return ids.map((id) => this.#topicsById.get(id)).filter(Boolean);
  }

  #hitOf(hit) {
    const key = keyOf(hit);
    const leaves = leavesOf(hit._source ?? {});
    const valuesOf = (name) =>
      leaves.filter(([path, value]) => path === name && value !== null).map(([, value]) => value);
    const titles = this.#fields.title.flatMap((name) => hit.highlight?.[name] ?? valuesOf(name));
    // A name may be a pattern, so the fragments are all those that are not a title's.
    const fragments = Object.entries(hit.highlight ?? {}).flatMap(([name, texts]) =>
      this.#fields.title.includes(name) ? [] : texts,
    );
    const matching = fragments.filter((fragment) => fragment.includes(MARK_START));
    const folded = (hit._shoc?.topics ?? []).filter(({ id, key }) => this.#topicsById.get(id)?.label === key);
    return {
      key,
      title: titles.join(" · ") || hit._id,
      snippet: (matching.length ? matching : fragments).slice(0, 2).join(" … "),
      url: valuesOf(this.#fields.link)[0],
      origin: hit._index === this.#search.index ? null : hit._index,
      topics: this.#points.get(key)?.topics ?? this.#topicsWith(folded.map(({ id }) => id)),
      source: async () => {
        const answer = await ask({ path: this.request.path, body: { size: 1, query: selectorOf(hit) } });
        return answer.hits.hits[0]?._source ?? {};
      },
    };
  }
}
