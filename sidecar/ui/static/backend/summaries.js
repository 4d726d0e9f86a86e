// The counts beside the hits: by facet value, and over time. These requests need nothing of the sidecar.
import { ask } from "./api.js";
import { shownName } from "./index-search.js";

const MOST_VALUES = 30;
const MOST_PERIODS = 40;
// Mail is full of dates in 1970, which would squeeze the real ones into a single bar.
const STRAY_PERCENT = 1;
const LONGEST_STRETCH = 3;
const DATE_SETTERS = { y: "FullYear", M: "Month", d: "Date", h: "Hours", m: "Minutes", s: "Seconds" };

/** Each facet's values, and the span of the dates. A facet is counted without its own choice, so that more can be added. */
export async function readFacets(search) {
  const without = (own, aggs) => {
    const filter = [...search.filters()].flatMap(([name, clause]) => (name === own ? [] : clause));
    return { filter: { bool: { filter } }, aggs };
  };
  const aggs = Object.fromEntries([
    ...search.facets.map((facet, position) => [
      `facet${position}`,
      without(shownName(facet), { values: { terms: { field: facet.name, size: MOST_VALUES } } }),
    ]),
    ...search.dates.map((field, position) => [
      `dates${position}`,
      without(null, { span: { stats: { field } } }),
    ]),
  ]);
  if (!Object.keys(aggs).length) return { facets: [], span: null };
  const { aggregations } = await ask({
    path: search.path,
    body: { size: 0, query: search.query(new Map()), aggs },
  });
  const spans = search.dates
    .map((_, position) => aggregations?.[`dates${position}`].span)
    .filter((span) => span?.count);
  return {
    facets: search.facets.map((facet, position) => ({
      field: shownName(facet),
      isSet: facet.kind === "set",
      values: (aggregations?.[`facet${position}`].values.buckets ?? []).map((bucket) => ({
        value: String(bucket.key_as_string ?? bucket.key),
        count: bucket.doc_count,
      })),
    })),
    span: spans.length
      ? { first: Math.min(...spans.map(({ min }) => min)), last: Math.max(...spans.map(({ max }) => max)) }
      : null,
  };
}

/** See `Timeline` in trends.js. */
export async function readTimeline(search, topics) {
  const field = search.timeField;
  const filters = topics.map((topic) => topic.filter);
  const aggregated = async (filter, aggs) => {
    const body = { size: 0, query: { bool: { filter: [search.query(), ...filter] } }, aggs };
    return (await ask({ path: search.path, body }, { lane: "timeline" })).aggregations;
  };
  const percents = [0, STRAY_PERCENT, 100 - STRAY_PERCENT, 100];
  const { spread } = await aggregated([], { spread: { percentiles: { field, percents, keyed: false } } });
  const [first, early, late, last] = spread.values.map(({ value }) => value);
  const hasStrays = late > early && last - first > LONGEST_STRETCH * (late - early);
  const margin = (late - early) / 2;
  const usual = { gte: Math.round(early - margin), lte: Math.round(late + margin), format: "epoch_millis" };
  const { periods } = await aggregated(hasStrays ? [{ range: { [field]: usual } }] : [], {
    periods: {
      auto_date_histogram: { field, buckets: MOST_PERIODS },
      aggs: { topics: { filters: { filters } } },
    },
  });
  const countsAt = (position) => periods.buckets.map((bucket) => bucket.topics.buckets[position].doc_count);
  return {
    periods: periods.buckets.map(({ key, doc_count }) => ({
      ...periodFrom(key, periods.interval),
      total: doc_count,
    })),
    counts: new Map(topics.map((topic, position) => [topic, countsAt(position)])),
  };
}

/** `interval` is the backend's, such as `3M`. */
function periodFrom(start, interval) {
  const end = new Date(start);
  const unit = DATE_SETTERS[interval.at(-1)];
  end[`setUTC${unit}`](end[`getUTC${unit}`]() + Number.parseInt(interval));
  return { from: new Date(start).toISOString(), to: new Date(end - 1).toISOString() };
}
