// Findings from one search with the `shoc` aggregation. Further pages are fetched when they are wanted.
import { everyTopic, PAGE_SIZE, setBareShares, topicTree } from "../findings/findings.js";
import { anyOf } from "../query/clauses.js";
import { wantedTerms } from "../query/syntax.js";
import { ask } from "./api.js";
import { documentOf, exactIntegers, hitOf, keyOf, selectorOf } from "./index-hits.js";
import { IndexSearch } from "./index-search.js";
import { readTimeline } from "./summaries.js";

const DEEPEST_HIT = 10_000; // the backend's default `index.max_result_window`
const SAVED_AT_A_TIME = 500;
const SAVED_WITHOUT_TOPICS = 300;

export function readBucket({ key, doc_count, shoc, subtopics }) {
  const other = Boolean(shoc.value.other);
  return { ...shoc.value, label: key, count: doc_count, other, children: subtopics?.buckets };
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

/** The aggregation's options for a search. */
export function topicOptions(search) {
  const { options } = search.state;
  // What was typed is no topic, and inside a topic its label is as common as that.
  const typed = wantedTerms(search.parsed).map((term) => term.text);
  const common = [options.query_hint ?? typed, search.inside.map((topic) => topic.path)].flat(2).join(" ");
  const allTimes = search.filters();
  const isCompared = allTimes.delete(null) && options.order === "lift";
  return {
    ...options,
    query_hint: common || undefined,
    // What is new in a period shows against the same search at all times.
    ...(isCompared
      ? { background_filter: search.query(allTimes) }
      : !options.background_filter && { order: undefined }),
  };
}

export class IndexFindings {
  #firstPage;
  #topicsById;
  #points;
  #previews = new Map();

  static async load(search) {
    // The map is always asked for, because it also tells the topics of the hits on it.
    const aggs = { topics: { shoc: { ...topicOptions(search), map: true } } };
    const body = { size: PAGE_SIZE, track_total_hits: true, query: search.query(), sort: search.sort };
    const request = { path: search.path, body: { ...body, ...search.display(), aggs } };
    try {
      return new IndexFindings(search, request, await ask(request));
    } catch (error) {
      if (search.concede(error)) return IndexFindings.load(search);
      throw error;
    }
  }

  constructor(search, request, answer) {
    const { buckets = [], meta, sum_other_doc_count = 0 } = answer.aggregations?.topics ?? {};
    Object.assign(this, { search, request, facts: meta?.shoc ?? {}, warnings: warningsIn(answer) });
    this.topics = topicTree(buckets, readBucket);
    this.#topicsById = new Map(everyTopic(this.topics).map((topic) => [topic.id, topic]));
    const points = (this.facts.map?.cells ?? []).map((cell) => {
      return { x: cell.x, y: cell.y, key: keyOf(cell), topics: this.#topicsWith(cell.topics) };
    });
    this.#points = new Map(points.map((point) => [point.key, point]));
    setBareShares(this.topics, points);
    this.map = points.length ? { ...this.facts.map, points } : null;
    this.total = answer.hits.total.value;
    this.reachable = DEEPEST_HIT;
    this.counted = this.#coversAll ? this.total : points.length || this.total - sum_other_doc_count;
    this.#firstPage = answer.hits.hits.map((hit) => this.#hitOf(hit));
    if (search.timeField && this.topics.length) this.timeline = () => readTimeline(search, this.topics);
  }

  async hits(topic, from, size) {
    if (!topic && from === 0 && size === PAGE_SIZE) return this.#firstPage;
    // Only the sidecar can place the hits that lie past the window.
    const isPastWindow =
      !topic &&
      !this.#coversAll &&
      this.total > this.counted &&
      (this.search.sort || from + size > this.counted);
    const aggs = isPastWindow ? this.request.body.aggs : undefined;
    return this.#fetch({ from, size, aggs }, topic?.filter, { lane: "hits" });
  }

  /** By the filters of the topics on the screen, so that nothing is clustered again. */
  async hitsToSave(topic) {
    const isWindow = !this.#coversAll && this.topics.length > 0;
    const filter = topic?.filter ?? (isWindow ? anyOf(this.topics.map((each) => each.filter)) : undefined);
    const count = Math.min(
      topic?.count ?? (this.topics.length ? this.counted : SAVED_WITHOUT_TOPICS),
      DEEPEST_HIT,
    );
    const hits = [];
    for (let from = 0; from < count; from += SAVED_AT_A_TIME) {
      hits.push(...(await this.#fetch({ from, size: Math.min(SAVED_AT_A_TIME, count - from) }, filter)));
    }
    return hits;
  }

  async hitAt(key) {
    if (!this.#previews.has(key)) {
      const [hit] = await this.#fetch({ size: 1, query: selectorOf(key) }, undefined, { lane: "preview" });
      this.#previews.set(key, hit);
    }
    return this.#previews.get(key);
  }

  async documentAt(key) {
    const body = {
      query: selectorOf(key),
      post_filter: this.#namingTopics(),
      ...this.search.display({ whole: true }),
    };
    const answer = await ask({ ...this.request, body }, { lane: "document", reviver: exactIntegers });
    const [hit] = answer.hits.hits;
    return hit && documentOf(hit, this.search, this.#topicsOf(hit));
  }

  /** The map lists the window by relevance. */
  rankOf(key, topic) {
    if (this.#coversAll || this.search.sort || !this.search.parsed) return -1;
    return this.map.points
      .filter((point) => !topic || point.topics.includes(topic))
      .findIndex((point) => point.key === key);
  }

  countMatching(text, topics) {
    return this.count(
      topics.map((topic) => topic.filter),
      this.search.textClause(this.search.parse(text)),
    );
  }

  /** The hits that each of `filters` selects, among those that also match `demand`. */
  async count(filters, demand = { match_all: {} }) {
    const query = { bool: { filter: [this.request.body.query, demand] } };
    const answer = await ask({
      ...this.request,
      body: { size: 0, query, aggs: { each: { filters: { filters } } } },
    });
    return answer.aggregations.each.buckets.map((bucket) => bucket.doc_count);
  }

  within(topic, options) {
    const { state, discovered, inside } = this.search;
    return IndexFindings.load(new IndexSearch({ ...state, options }, discovered, [...inside, topic]));
  }

  get #coversAll() {
    return this.facts.scope === "all";
  }

  async #fetch(changes, filter, how) {
    const post_filter = this.#namingTopics(filter);
    const body = { ...this.request.body, track_total_hits: false, aggs: undefined, post_filter, ...changes };
    const answer = await ask({ ...this.request, body }, how);
    return answer.hits.hits.map((hit) => this.#hitOf(hit));
  }

  /** Where the map is only a sample, the backend tells which topics' filters each hit matches. */
  #namingTopics(filter) {
    if (!this.#coversAll || this.#points.size >= this.total) return filter;
    const named = everyTopic(this.topics).filter((topic) => !topic.other);
    const should = named.map((topic) => ({ bool: { filter: topic.filter, _name: topic.id } }));
    return { bool: { filter: filter ?? { match_all: {} }, should } };
  }

  #topicsWith(ids) {
    const topics = [...this.#topicsById.values()].filter((topic) => ids.includes(topic.id));
    return topics.length ? topics : this.topics.filter((topic) => topic.other);
  }

  #topicsOf(hit) {
    const named = hit._shoc?.topics?.map((topic) => topic.id) ?? hit.matched_queries;
    const isSampled = this.#coversAll && this.#points.size < this.total;
    if (isSampled) return this.#topicsWith(named ?? []);
    return this.#points.get(keyOf(hit))?.topics ?? (named?.length ? this.#topicsWith(named) : []);
  }

  #hitOf(hit) {
    return hitOf(hit, this.search, this.#topicsOf(hit));
  }
}
