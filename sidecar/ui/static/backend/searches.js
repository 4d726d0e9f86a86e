// From a state to its findings. Answers are kept, so that turning a page or going back searches nothing twice.
import { findTopic } from "../findings/findings.js";
import { UNSELECTED, writeState } from "../state.js";
import { cancelRequests } from "./api.js";
import { discoverFields } from "./fields.js";
import { IndexFindings } from "./index-findings.js";
import { IndexSearch } from "./index-search.js";
import { searchSources } from "./meta-search.js";
import { readFacets } from "./summaries.js";

const MOST_KEPT = 40;
const FIELDS_LIFETIME_MS = 5 * 60_000;

const kept = new Map();
let current = null;

function remembered(key, load) {
  if (!kept.has(key)) {
    const entry = { answer: load(), since: Date.now(), isPending: true };
    entry.answer.then(
      () => (entry.isPending = false),
      () => kept.get(key) === entry && kept.delete(key),
    );
    kept.set(key, entry);
    if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
  }
  return kept.get(key).answer;
}

function searchKey(state) {
  return writeState({ ...state, ...UNSELECTED, view: "" });
}

/** Cancels what is still under way. */
export function stopSearching() {
  cancelRequests();
  for (const [key, { isPending }] of kept) if (isPending) kept.delete(key);
}

/** Tells which search the page shows now, so that work for any other ends. */
export function turnTo(state) {
  if (searchKey(state) !== current) stopSearching();
  current = searchKey(state);
}

/** The next search asks the server again. What is known of fields stays a while, unless there were none. */
export function forgetSearches() {
  stopSearching();
  for (const [key, { since }] of kept) {
    if (!key.startsWith("fields ") || Date.now() - since > FIELDS_LIFETIME_MS) kept.delete(key);
  }
}

export async function fieldsOf(index) {
  const discovered = await remembered(`fields ${index}`, () => discoverFields(index));
  if (!discovered.title.length && !discovered.highlight.length) kept.delete(`fields ${index}`);
  return discovered;
}

/**
 * The `findings` of a state, with `notes` on topics that its link names and that have gone. The `trail`
 * has, for each topic dug into, its `label` and the change of state that leads `back` out of it.
 */
export function searchFor(state) {
  return remembered(`search ${searchKey(state)}`, async () => {
    if (state.within.length) return digInto(state);
    const findings = state.sources.length
      ? await searchSources(state)
      : await IndexFindings.load(new IndexSearch(state, await fieldsOf(state.index)));
    return { findings, trail: [], notes: [] };
  });
}

/** Asked for once the hits have come, so that they do not wait behind it. */
export function facetsFor(findings) {
  return remembered(`facets ${JSON.stringify(findings.request)}`, () => readFacets(findings.search));
}

/** A topic's filter is too long for a URL, so the searches that led to it are run again. */
async function digInto(state) {
  const { topic: path, options } = state.within.at(-1);
  const back = { options, within: state.within.slice(0, -1) };
  const outer = await searchFor({ ...state, ...back });
  const { topic, note } = await findTopic(outer.findings, path);
  const notes = [...outer.notes, note].filter(Boolean);
  if (!topic) return { ...outer, notes };
  const findings = await outer.findings.within(topic, state.options);
  return { findings, trail: [...outer.trail, { label: topic.label, back }], notes };
}
