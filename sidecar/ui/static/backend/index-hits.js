// A backend's hits, as the views' hits and documents.
import { MARK_START, unmarked } from "../findings/marks.js";
import { leavesOf } from "./fields.js";
import { shownName } from "./index-search.js";

const MOST_TAGS = 6;
// Under a hit, where no field is named, a recipient would pass for the author.
const RECIPIENTS = /^(to|cc|bcc|recipients?)$/i;
const LONGEST_LIST_OF_NUMBERS = 20;

export function keyOf({ _index, _id, _routing }) {
  return [_index, _id, _routing]
    .filter((part) => part !== undefined)
    .map(encodeURIComponent)
    .join("/");
}

/** A query for the one document with that key. A link may hold a key that was cut short. */
export function selectorOf(key) {
  const [_index, id = "", _routing] = key.split("/").map((part) => new URLSearchParams(`_=${part}`).get("_"));
  const routing = _routing === undefined ? [] : [{ term: { _routing } }];
  return { bool: { filter: [{ term: { _index } }, { ids: { values: [id] } }, ...routing] } };
}

/** A reviver that keeps the digits of a long id, which a JavaScript number would round. */
export function exactIntegers(_, value, context) {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
}

/** Each field's values, marked where the backend found a match in them. */
function valuesByField(hit) {
  const byField = Map.groupBy(leavesOf(hit._source ?? {}), ([path]) => path);
  const withMarks = (name, value) => {
    // Of a very long text, the backend marks and returns only the beginning.
    const text = String(value).trim();
    const match = hit.highlight?.[name]?.findLast((each) => {
      const plain = unmarked(each).trim();
      return plain === text || (plain.length > 50_000 && text.startsWith(plain));
    });
    return match ? match.trim() + text.slice(unmarked(match).trim().length) : unmarked(text);
  };
  return new Map(
    [...byField].map(([name, leaves]) => [name, leaves.map(([, value]) => withMarks(name, value))]),
  );
}

/** Fragments with a match come first, and among them those of the main text. */
function snippetOf(hit, { title, prose }) {
  const fragments = Object.entries(hit.highlight ?? {})
    .filter(([name]) => !title.includes(name))
    .sort(([a], [b]) => prose.includes(b) - prose.includes(a))
    .flatMap(([, texts]) => texts);
  const matching = fragments.filter((fragment) => fragment.includes(MARK_START));
  return (matching.length ? matching : fragments).slice(0, 2).join(" … ");
}

export function hitOf(hit, search, topics) {
  const values = valuesByField(hit);
  const valuesOf = (name) => (values.get(name) ?? []).filter(Boolean);
  const links = search.links.flatMap(valuesOf).map(unmarked);
  const tags = search.facets
    .filter((facet) => facet.kind === "keyword")
    .map(shownName)
    .filter((field) => !RECIPIENTS.test(field))
    .flatMap((field) => [...new Set(valuesOf(field))].map((value) => ({ field, value: unmarked(value) })));
  return {
    key: keyOf(hit),
    id: hit._id,
    index: hit._index,
    title: search.title
      .flatMap((name) => (values.has(name) ? valuesOf(name) : (hit.highlight?.[name] ?? [])))
      .join(" · "),
    snippet: snippetOf(hit, search),
    url: links.find((link) => /^https?:/i.test(link)) ?? links[0],
    date: search.dates.flatMap((name) => hit.fields?.[name] ?? [])[0],
    origin: search.discovered.isSeveral ? hit._index : null,
    tags: tags.slice(0, MOST_TAGS),
    topics,
  };
}

export function documentOf(hit, search, topics) {
  const entries = [...valuesByField(hit)].filter(
    ([name, values]) => !search.title.includes(name) && values.some(Boolean),
  );
  const isText = ([name, values]) =>
    search.prose.includes(name) || values.some((value) => value.length > 200);
  const inOneLine = (values) =>
    values.length > LONGEST_LIST_OF_NUMBERS && values.every(isFinite)
      ? `${values.length} numbers`
      : values.join(", ");
  return {
    ...hitOf(hit, search, topics),
    texts: entries.filter(isText).map(([name, values]) => [name, values.join("\n\n")]),
    fields: [
      ...entries.filter((entry) => !isText(entry)).map(([name, values]) => [name, inOneLine(values)]),
      ["_id", hit._id],
    ],
  };
}
