// What an index holds, learnt by searching it: the caller may have no right to read its mapping.
import { webAddress } from "../views/hits.js";
import { ask, searchPath } from "./api.js";

const LINK_NAME = /(^|[._])(url|uri|link|href)$/i;
// Without such a limit, one very long document fails the search. Each product refuses the other's
// spelling, and their old versions refuse both.
const HIGHLIGHT_LIMITS = [{ max_analyzer_offset: 100_000 }, { max_analyzed_offset: 100_000 }, {}];

/** Every `[dotted path, value]` in a document, through objects and arrays. */
export function leavesOf(value, path = "") {
  if (Array.isArray(value)) return value.flatMap((each) => leavesOf(each, path));
  if (value === null || typeof value !== "object") return [[path, value]];
  return Object.entries(value).flatMap(([name, each]) => leavesOf(each, path ? `${path}.${name}` : name));
}

async function probe(index, [highlightLimit, ...others]) {
  const aggs = { topics: { shoc: { sample_size: 20, window_size: 20 } } };
  const body = { size: 5, track_total_hits: false, highlight: highlightLimit, aggs };
  try {
    return { answer: await ask({ path: searchPath(index), body }), highlightLimit };
  } catch (error) {
    if (others.length && error.message.includes("max_analyze")) return probe(index, others);
    throw error;
  }
}

/** `title` and `highlight` are the sidecar's own choice; `names` are all that a few documents have. */
export async function discoverFields(index) {
  const { answer, highlightLimit } = await probe(index, HIGHLIGHT_LIMITS);
  const { title = [], highlight = [] } = answer.aggregations?.topics.meta.shoc ?? {};
  const leaves = answer.hits.hits.flatMap((hit) => leavesOf(hit._source ?? {}));
  const addresses = leaves.filter(([, value]) => webAddress(value)).map(([path]) => path);
  // `url` before `image_url`
  const [link = "url"] = addresses.filter((path) => LINK_NAME.test(path)).sort((a, b) => a.length - b.length);
  return {
    title,
    highlight,
    link,
    names: [...new Set([...title, ...highlight, ...leaves.map(([path]) => path)])].sort(),
    highlightLimit,
  };
}
