// What each field of an index is good for: searching, showing, filtering or linking.
import { ask, indexPath } from "./api.js";
import { readCapabilities } from "./capabilities.js";

const LINK_NAME = /(^|[._])(url|uri|link|href|permalink)$/i;
const ID_NAME = /(^|[._ -])(id|uuid|guid|hash|path)s?$/i;
// The most telling names come first.
const FACET_NAMES = [
  "tag",
  "label",
  "categor",
  "type",
  "kind",
  "status",
  "priority",
  "department",
  "author",
  "from",
];
const DATE_NAMES = ["date", "sent", "published", "@timestamp", "created", "modified", "updated"];
const MOST_FACETS = 6;
const MOST_PROFILED = 40;
const PROFILED_DOCUMENTS = 500; // in each shard
const MOST_DISTINCT_SHARE = 0.8;
// Looking for a word inside a keyword reads all the field's values, which only a small index makes cheap.
const SMALL_INDEX = 50_000;

/** Every `[dotted path, value]` in a document, through objects and arrays. */
export function leavesOf(value, path = "") {
  if (Array.isArray(value)) return value.flatMap((each) => leavesOf(each, path));
  if (typeof value !== "object") return [[path, value]];
  return Object.entries(value ?? {}).flatMap(([name, each]) =>
    leavesOf(each, path ? `${path}.${name}` : name),
  );
}

/**
 * `title` and `highlight` name the fields that the sidecar reads topics from. `facets` and `dates` are
 * among `fields`. The search adds to `concessions` what it learns that this cluster refuses.
 */
export async function discoverFields(index) {
  // First and alone, so that a wrong password or index is tried once.
  const capabilities = await readCapabilities(index);
  const mapped = capabilities?.fields ?? [];
  const dates = mapped
    .filter((field) => field.kind === "date" && isFlatCountable(field))
    .slice(0, MOST_PROFILED);
  const [sample, profiles] = await Promise.all([readSample(index, dates), profile(index, mapped, dates)]);
  const { title = [], highlight = [] } = sample.aggregations?.topics.meta.shoc ?? {};
  const leaves = sample.hits.hits.flatMap((hit) => leavesOf(hit._source ?? {}));
  const fields = capabilities?.fields ?? guessedFields([...title, ...highlight], leaves);
  const names = [...new Set([...fields.map((field) => field.name), ...leaves.map(([path]) => path)])].sort();
  const links = bestLinks(fields, names);
  const shown = new Set([...title, ...highlight, ...links]);
  const repeating = fields.filter(
    (field) =>
      field.kind !== "date" && repeats(profiles.get(field)) && !shown.has(field.parent ?? field.name),
  );
  for (const field of fields) {
    if (repeating.includes(field)) field.byWord = "common";
    else if (sample.hits.total.value < SMALL_INDEX && !links.includes(field.name)) field.byWord = "rare";
  }
  return {
    title,
    highlight,
    fields,
    names,
    links,
    facets: [...fields.filter((field) => field.kind === "set"), ...bestFacets(repeating, profiles)],
    dates: bestDates(
      dates.filter((_, at) => sample.aggregations?.[`latest${at}`].value !== null),
      profiles,
    ),
    isSeveral: capabilities?.indices.length > 1,
    concessions: new Set(),
  };
}

function isFlatCountable({ countable, nested }) {
  return countable && !nested;
}

/** The sidecar says which fields it reads, a few documents show what is not mapped, and a date shows if it is used. */
function readSample(index, dates) {
  const aggs = {
    topics: { shoc: { scope: "top", sample_size: 1, window_size: 1 } },
    ...Object.fromEntries(dates.map(({ name }, at) => [`latest${at}`, { max: { field: name } }])),
  };
  return ask({ path: indexPath(index, "_search"), body: { size: 3, track_total_hits: SMALL_INDEX, aggs } });
}

/** Without capabilities, every string that was seen is taken for text, with whatever subfields it has. */
function guessedFields(read, leaves) {
  const seen = leaves.filter(([, value]) => typeof value === "string").map(([path]) => path);
  const names = [...new Set([...read, ...seen])].filter((name) => !LINK_NAME.test(name));
  return [...names.map((name) => [name, null]), ...read.map((name) => [`${name}.*`, name])].map(
    ([name, parent]) => ({ name, parent, kind: "text", nested: null }),
  );
}

/** How many values each keyword and date has in the first documents, and how many of them differ. */
async function profile(index, fields, dates) {
  const keywords = fields.filter(
    (field) => ["keyword", "boolean"].includes(field.kind) && isFlatCountable(field),
  );
  const profiled = [...keywords.sort(byNames(FACET_NAMES)).slice(0, MOST_PROFILED), ...dates];
  if (!profiled.length) return new Map();
  const aggs = Object.fromEntries(
    profiled.flatMap(({ name: field }, at) => [
      [`values${at}`, { value_count: { field } }],
      [`distinct${at}`, { cardinality: { field } }],
    ]),
  );
  const body = { size: 0, terminate_after: PROFILED_DOCUMENTS, aggs };
  const { aggregations } = await ask({ path: indexPath(index, "_search"), body });
  const count = (name) => aggregations?.[name].value ?? 0;
  return new Map(
    profiled.map((field, at) => [field, { values: count(`values${at}`), distinct: count(`distinct${at}`) }]),
  );
}

function repeats(counts) {
  return counts !== undefined && counts.distinct <= MOST_DISTINCT_SHARE * counts.values;
}

function byNames(names) {
  const rank = ({ name }) => {
    const position = names.findIndex((each) => name.toLowerCase().includes(each));
    return position < 0 ? names.length : position;
  };
  return (a, b) => rank(a) - rank(b);
}

/** `url` comes before `image_url`. A hit's link is the first of these that it has. */
function bestLinks(fields, names) {
  const marked = fields.filter((field) => field.marks?.includes("url")).map((field) => field.name);
  const named = names.filter((name) => LINK_NAME.test(name)).sort((a, b) => a.length - b.length);
  return [...new Set([...marked, ...named])];
}

function bestFacets(fields, profiles) {
  const isVaried = (field) => profiles.get(field).distinct > 1;
  return fields
    .filter((field) => !ID_NAME.test(field.parent ?? field.name))
    .sort((a, b) => isVaried(b) - isVaried(a) || byNames(FACET_NAMES)(a, b))
    .slice(0, MOST_FACETS);
}

/** The best date of each index: by its name, unless another is far more often filled. Usually one serves all. */
function bestDates(dates, profiles) {
  const most = Math.max(...dates.map((field) => profiles.get(field).values));
  const isUsual = (field) => profiles.get(field).values >= most / 2;
  const chosen = [];
  dates.sort(
    (a, b) => b.indices.length - a.indices.length || isUsual(b) - isUsual(a) || byNames(DATE_NAMES)(a, b),
  );
  for (const field of dates) {
    if (!chosen.some(({ indices }) => indices.some((index) => field.indices.includes(index))))
      chosen.push(field);
  }
  return chosen;
}
