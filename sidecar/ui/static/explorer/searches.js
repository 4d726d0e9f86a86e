// From a state to its findings. Answers are kept, so that turning a page or going back searches nothing twice.
import { topicAt } from "../views/findings.js";
import { RequestError } from "./api.js";
import { discoverFields } from "./fields.js";
import { IndexFindings } from "./index-search.js";
import { searchSources } from "./meta-search.js";

const MOST_KEPT = 20;
const kept = new Map();

function remembered(parts, load) {
  const key = JSON.stringify(parts);
  if (!kept.has(key)) {
    const loading = load();
    loading.catch(() => kept.delete(key));
    kept.set(key, loading);
    if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
  }
  return kept.get(key);
}

export function forgetSearches() {
  kept.clear();
}

export function fieldsOf(index) {
  return remembered([index], () => discoverFields(index));
}

export function findingsFor({ index, sources, q, fields, link, options, within }) {
  const search = { index, sources, q, fields, link, options, within };
  return remembered(search, async () => {
    if (within.length) return digInto(search);
    if (sources.length) return searchSources(search);
    return IndexFindings.load({ ...search, discovered: await fieldsOf(index), inside: [] });
  });
}

/** A topic's filter is too long for a URL, so the searches that led to it are run again. */
async function digInto(search) {
  const step = search.within.at(-1);
  const outer = await findingsFor({ ...search, options: step.options, within: search.within.slice(0, -1) });
  const topic = topicAt(outer.topics, step.topic);
  if (topic) return outer.within(topic, search.options);
  throw new RequestError("That topic is gone", `This search no longer has the topic “${step.topic.at(-1)}”.`);
}
