// Findings whose hits are all in memory: a report, or a meta-search.
import { matcherFor, wantedPattern } from "../query/matching.js";
import { parseQuery } from "../query/syntax.js";
import { everyTopic, setBareShares, topicTree } from "./findings.js";
import { excerpt, marked } from "./marks.js";

const SNIPPET_LENGTH = 300;

/** All that a search in memory reads of a document. */
export function textOf({ id, title, snippet, fields = {} }) {
  return [id, title, snippet, ...Object.values(fields)].join("\n");
}

/** A search in a report changes the counts, and leaves some topics empty. */
function bySize(topics) {
  for (const topic of topics) topic.children = bySize(topic.children);
  return topics.filter((topic) => topic.count > 0).sort((a, b) => a.other - b.other || b.count - a.count);
}

export class HeldFindings {
  warnings = [];
  #byKey;
  #keys;
  #pattern;

  /**
   * `result` has the shape of the Python API's `to_dict()`, and names each document by its `key`.
   * Those of its documents that are not given are left out. Matches of `query` are marked.
   */
  constructor(documents, result, query) {
    this.#byKey = new Map(documents.map((document) => [String(document.key), { document, topics: [] }]));
    this.#keys = [...this.#byKey.keys()];
    this.#pattern = wantedPattern(parseQuery(query));
    this.topics = bySize(topicTree(result.clusters, (cluster) => this.#readCluster(cluster)));
    for (const topic of everyTopic(this.topics)) {
      for (const key of topic.members) this.#byKey.get(key).topics.push(topic);
    }
    setBareShares(this.topics, [...this.#byKey.values()]);
    const points = (result.map?.cells ?? [])
      .map(({ id, x, y }) => ({ key: String(id), x, y, topics: this.#byKey.get(String(id))?.topics }))
      .filter((point) => point.topics);
    this.map = points.length ? { ...result.map, points } : null;
    this.total = this.reachable = this.counted = documents.length;
    this.facts = { took: result.took };
  }

  async hits(topic, from, size) {
    return (topic?.members ?? this.#keys).slice(from, from + size).map((key) => this.#hitOf(key));
  }

  async hitsToSave(topic) {
    return (topic?.members ?? this.#keys).map((key) => this.#hitOf(key, Infinity));
  }

  async hitAt(key) {
    return this.#hitOf(key);
  }

  async documentAt(key) {
    if (!this.#byKey.has(key)) return null;
    const hit = this.#hitOf(key, Infinity);
    const fields = Object.entries(this.#byKey.get(key).document.fields ?? {});
    return {
      ...hit,
      texts: [["text", hit.snippet]],
      fields: fields.map(([name, value]) => [name, marked(value, this.#pattern)]),
    };
  }

  rankOf(key, topic) {
    return (topic?.members ?? this.#keys).indexOf(key);
  }

  async countMatching(query, topics) {
    const matches = matcherFor(parseQuery(query));
    const found = new Set(this.#keys.filter((key) => matches(textOf(this.#byKey.get(key).document))));
    return topics.map((topic) => topic.members.filter((key) => found.has(key)).length);
  }

  #readCluster({ id, label, phrases, score, documents, clusters, other_topics }) {
    const members = documents.map(String).filter((key) => this.#byKey.has(key));
    const count = members.length;
    return { id, label, phrases, score, count, other: Boolean(other_topics), members, children: clusters };
  }

  #hitOf(key, length = SNIPPET_LENGTH) {
    const { document, topics } = this.#byKey.get(key);
    const [title, text] = [document.title, document.snippet].map((each) => marked(each, this.#pattern));
    return {
      ...document,
      key,
      title,
      snippet: text.length > length ? excerpt(text, length) : text,
      tags: [],
      topics,
    };
  }
}
