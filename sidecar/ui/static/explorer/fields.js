// What an index holds, learnt by searching it: the caller may have no right to read its mapping.
import { webAddress } from "../views/hits.js";
import { searchPath, send } from "./api.js";

const LINK_NAME = /(^|[._])(url|uri|link|href)$/i;

/** Every `[dotted path, value]` in a document, through objects and arrays. */
export function leavesOf(value, path = "") {
  if (Array.isArray(value)) return value.flatMap((each) => leavesOf(each, path));
  if (value === null || typeof value !== "object") return [[path, value]];
  return Object.entries(value).flatMap(([name, each]) => leavesOf(each, path ? `${path}.${name}` : name));
}

/** `title` and `highlight` are the sidecar's own choice; `names` are all that a few documents have. */
export async function discoverFields(index) {
  const body = { size: 5, track_total_hits: false, aggs: { topics: { shoc: { sample_size: 20, window_size: 20 } } } };
  const { answer, headers } = await send({ path: searchPath(index), body });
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
    // The two servers spell the highlighter's limit differently, and each refuses the other's way.
    offsetOption: headers.has("X-Elastic-Product") ? "max_analyzed_offset" : "max_analyzer_offset",
  };
}
