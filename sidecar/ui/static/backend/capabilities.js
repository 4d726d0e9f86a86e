/**
 * The fields of an index, from its field capabilities. The stock `read` role may ask for those,
 * and not for a mapping.
 *
 * @typedef {object} Field
 * @property {string} name
 * @property {"text" | "keyword" | "date" | "number" | "boolean" | "flat" | "set"} kind
 * @property {?string} parent  the field that it is a second reading of, as `title` is of `title.keyword`
 * @property {?string} nested  the innermost nested path above it
 * @property {boolean} countable  it can be aggregated, in every index that has it
 * @property {string[]} indices  those that have it
 * @property {string[]} marks  what its mapping says that it is to the sidecar, such as `url`
 * @property {"common" | "rare"} [byWord]  its values are few enough to look for a word inside them
 * @property {boolean} [main]  topics are read from it
 * @property {number | string} [boost]
 */
import { ask, indexPath } from "./api.js";

// In order of precedence, for a name that has several types across indices.
const KINDS = Object.entries({
  text: /^(text|match_only_text|search_as_you_type|annotated_text)$/,
  keyword: /^(keyword|constant_keyword|wildcard)$/,
  date: /^date(_nanos)?$/,
  number: /^(long|integer|short|byte|double|float|half_float|scaled_float|unsigned_long)$/,
  boolean: /^boolean$/,
  flat: /^(flat_object|flattened)$/,
});
export const SET_PREFIX = "_shoc.";
// The backend's own fields, and the one in which `shoc index` notes a document's file.
const INTERNAL = /^_|\._|^loaded_from$/;

// A refusal is audited, so it is provoked only once.
const refused = new Set();

/** Null for a caller who may only search. */
export async function readCapabilities(index) {
  if (refused.has(index)) return null;
  try {
    return fieldsIn(await ask({ path: indexPath(index, "_field_caps?fields=*&include_unmapped=true") }));
  } catch (error) {
    if (![403, 404, 405].includes(error.status) || error.detail.includes("index_not_found")) throw error;
    refused.add(index);
    return null;
  }
}

function fieldsIn({ fields: all, indices = [] }) {
  const fields = Object.entries(all).flatMap(([name, { unmapped, ...types }]) => {
    const searchable = Object.keys(types).filter((type) => types[type].searchable);
    const [kind, pattern] = KINDS.find(([, each]) => searchable.some((type) => each.test(type))) ?? [];
    const isSet = name.startsWith(SET_PREFIX);
    if (!kind || (INTERNAL.test(name) && !isSet)) return [];
    const above = [...name.matchAll(/\./g)].map((dot) => name.slice(0, dot.index)).reverse();
    const isLeaf = (path) => all[path] && !all[path].object && !all[path].nested;
    return {
      name,
      kind: isSet ? "set" : kind,
      parent: !isSet && isLeaf(above[0]) ? above[0] : null,
      nested: above.find((path) => all[path]?.nested) ?? null,
      countable: Object.entries(types).every(([type, each]) => each.aggregatable && pattern.test(type)),
      marks: Object.values(types).flatMap((each) => each.meta?.shoc ?? []),
      indices: indices.filter((each) => !unmapped?.indices?.includes(each)),
    };
  });
  return { fields: fields.sort((a, b) => a.name.localeCompare(b.name, "en")), indices };
}
