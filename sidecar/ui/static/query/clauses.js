/**
 * A parsed query as the backend's query language.
 *
 * @typedef {object} Searched  where a query looks
 * @property {Field[]} fields  for a term that names none, the most important first
 * @property {(name: string) => Field[]} named  for a term that names one
 * @property {boolean} cheapOnly  the cluster refuses what it calls expensive queries
 */
import { simpleTerm } from "./simple-syntax.js";
import { isDate, termCount } from "./syntax.js";
import { apostropheForms, completions } from "./word-forms.js";

// The backend allows 1,024 clauses, and one term can take several in each field.
const MOST_TERMS_BY_FIELDS = 250;
// A document that is named by the query outranks those that mention it.
const WHOLE_VALUE_BOOST = 10;
// Longer values make costly automata, and are pasted in their own letter case anyway.
const LONGEST_LOOSE_VALUE = 48;
// `linux` finds the tag "linux-kernel", and `tag:linux` does not. Both find the author "Ada Linux".
const WORD_BREAKS = { anywhere: "[ -/:-@\\[-`{-~]", inField: "[ ,;<>@/()]" };
const COMPARISONS = { ">": "gt", ">=": "gte", "<": "lt", "<=": "lte" };
const DATE_UNITS = { 4: "y", 7: "M", 10: "d" }; // by the length of the date

export function anyOf(clauses) {
  if (clauses.length === 1) return clauses[0];
  return clauses.length ? { bool: { should: clauses } } : { match_none: {} };
}

/** `bounds` holds `gte`, `lt` and the like, each a year, a month or a day, which counts as a whole. */
export function dateClause(name, bounds) {
  const rounded = Object.entries(bounds).map(([side, date]) => [
    side,
    `${date}||/${DATE_UNITS[date.length]}`,
  ]);
  return { range: { [name]: { ...Object.fromEntries(rounded), format: "yyyy-MM-dd||yyyy-MM||yyyy" } } };
}

export function queryClause(node, searched) {
  if (!node) return { match_all: {} };
  const main = searched.fields.filter((field) => field.main);
  const most = Math.max(1, main.length, Math.floor(MOST_TERMS_BY_FIELDS / termCount(node)));
  return clauseOf(node, { ...searched, fields: searched.fields.slice(0, most) }, node.kind === "all");
}

/** `isOneOfAll`: the node is demanded beside others, so it can be passed over if it is a stop word. */
function clauseOf(node, searched, isOneOfAll) {
  if (node.kind === "not") return { bool: { must_not: clauseOf(node.part, searched, false) } };
  if (node.kind === "any") return anyOf(node.parts.map((part) => clauseOf(part, searched, false)));
  if (node.kind === "all")
    return { bool: { must: node.parts.map((part) => clauseOf(part, searched, isOneOfAll)) } };
  const mayBeStopWord = isOneOfAll && /^[\p{L}\p{M}'’]+$/u.test(node.text);
  const fields = node.field ? searched.named(node.field) : searched.fields;
  const clauses = [...Map.groupBy(fields, (field) => field.nested)].flatMap(([path, together]) => {
    if (path && searched.cheapOnly) return [];
    const query = anyOf(
      apostropheForms(node.text).flatMap((text) =>
        termClauses({ ...node, text, mayBeStopWord, cheapOnly: searched.cheapOnly }, together),
      ),
    );
    return path ? { nested: { path, query, score_mode: "max", ignore_unmapped: true } } : query;
  });
  return anyOf(clauses);
}

function termClauses(term, fields) {
  const texts = fields.filter((field) => field.kind === "text");
  const [main, others] = [true, false].map((isMain) =>
    texts.filter((field) => Boolean(field.main) === isMain),
  );
  return [
    // A word that the main fields drop, as many drop "the", must not be demanded of the others.
    textClauses(term, main, term.mayBeStopWord ? "all" : "none"),
    textClauses(term, others, "none"),
    fields.filter((field) => field.kind !== "text").flatMap((field) => valueClauses(term, field)),
  ].flat();
}

function textClauses(term, among, zero_terms_query) {
  if (!among.length) return [];
  const fields = among.map(({ name, boost }) => (boost ? `${name}^${boost}` : name));
  const words = (query, more) => ({
    multi_match: { query, fields, operator: "and", lenient: true, ...more },
  });
  const asTyped = { query: simpleTerm(term), fields, default_operator: "and", lenient: true };
  if (term.kind === "prefix") {
    // Analysed, `running*` would become `run*` and find "runway". Only a compound has to be split.
    const analyze_wildcard = /[^\p{L}\p{M}\p{N}._'’]/u.test(term.text);
    const begun = term.cheapOnly ? [] : [{ simple_query_string: { ...asTyped, analyze_wildcard } }];
    return [...begun, ...completions(term.text).map((word) => words(word))];
  }
  if (term.leeway) return [{ simple_query_string: asTyped }];
  return [words(term.text, { type: term.kind === "phrase" ? "phrase" : "most_fields", zero_terms_query })];
}

function valueClauses(term, { name, kind, byWord }) {
  const { text } = term;
  const [, sign, value] = /^([<>]=?)?(.*)$/s.exec(text);
  if (kind === "date") {
    const bounds = sign ? { [COMPARISONS[sign]]: value } : { gte: value, lte: value };
    return isDate(value) ? [dateClause(name, bounds)] : [];
  }
  if (kind === "number" && sign) {
    return Number.isFinite(Number(value))
      ? [{ range: { [name]: { [COMPARISONS[sign]]: Number(value) } } }]
      : [];
  }
  if (kind === "set") return [{ term: { [name]: text } }];
  if (kind !== "keyword") return [{ match: { [name]: { query: text, lenient: true } } }];
  if (text.length > LONGEST_LOOSE_VALUE)
    return [{ term: { [name]: { value: text, boost: WHOLE_VALUE_BOOST } } }];
  const loose = { value: text, case_insensitive: true };
  const whole = { term: { [name]: { ...loose, boost: byWord === "common" ? 1 : WHOLE_VALUE_BOOST } } };
  if (term.cheapOnly) return [whole];
  if (byWord) return [whole, { regexp: { [name]: wordInValue(term) } }];
  return term.kind === "prefix" ? [whole, { prefix: { [name]: loose } }] : [whole];
}

/** In Lucene's dialect, whose own way to ignore letter case knows only ASCII. */
function wordInValue({ kind, text, field }) {
  const breaks = WORD_BREAKS[field ? "inField" : "anywhere"];
  const letters = Array.from(text, (letter) => {
    const cases = [letter.toLowerCase(), letter.toUpperCase()].filter(
      (each) => each.length === letter.length,
    );
    return /[\p{L}\p{N}]/u.test(letter) ? `[${[...new Set([letter, ...cases])].join("")}]` : `\\${letter}`;
  });
  return `(.*${breaks})?${letters.join("")}${kind === "prefix" ? ".*" : `(${breaks}.*)?`}`;
}
