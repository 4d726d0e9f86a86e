// "Did you mean": the query with its typos mended from the index's own words.
import { splitAtMarks } from "../findings/marks.js";
import { anyOf } from "../query/clauses.js";
import { wantedTerms } from "../query/syntax.js";
import { editDistance } from "../query/word-forms.js";
import { ask } from "./api.js";

const MOST_WORDS = 6;
const MOST_FIELDS = 4;
const MOST_STEMS = 5;
const MOST_QUERIES = 6;
// A typo that documents make too is mended only by a word this many times as common.
const LEAST_GAIN = 10;
// A typo in a word's ending keeps the stemmer from removing it, so the word is also tried without.
const ENDING_LENGTH = 3;

/** `{q, total}` for a query that finds more than the `total` of this one, or null. */
export async function suggestQuery(search, total) {
  const words = wantedTerms(search.parsed)
    .filter((term) => term.kind === "word" && !term.field && /^\p{L}{3,30}$/u.test(term.text))
    .slice(0, MOST_WORDS);
  const fields = search.searched.filter((field) => field.main).slice(0, MOST_FIELDS);
  if (!words.length || !fields.length) return null;
  const candidates = await candidateStems(search, words, fields);
  const spellings = await Promise.all(
    words.map((word, at) => nearSpellings(search, word.text, candidates[at])),
  );
  const queries = mendedQueries(search.state.q, words, spellings).filter((q) => q !== search.state.q);
  if (!queries.length) return null;
  // The other words tell "hibernate mapping" from "hibernate making".
  const filters = queries.map((q) => search.textClause(search.parse(q)));
  const body = {
    size: 0,
    query: search.query(search.filters(), anyOf(filters)),
    aggs: { each: { filters: { filters } } },
  };
  const { aggregations } = await ask({ path: search.path, body });
  const [best] = aggregations.each.buckets
    .map(({ doc_count }, at) => ({ q: queries[at], total: doc_count }))
    .sort((a, b) => b.total - a.total);
  return best.total > total ? best : null;
}

/** The query with each choice of spellings. The last word goes first, so that the others stay in place. */
function mendedQueries(q, words, spellings) {
  return words.reduceRight(
    (queries, { start, text }, at) => {
      const choices = spellings[at].length ? spellings[at] : [text];
      const mended = (query) =>
        choices.map((word) => query.slice(0, start) + word + query.slice(start + text.length));
      return queries.flatMap(mended).slice(0, MOST_QUERIES);
    },
    [q],
  );
}

/** For each word, the index's terms that are spelt nearly alike and are far more common. */
async function candidateStems(search, words, fields) {
  const suggesters = words.flatMap(({ text }, position) => {
    const tried = text.length > 2 * ENDING_LENGTH ? `${text} ${text.slice(0, -ENDING_LENGTH)}` : text;
    const term = { suggest_mode: "always", size: MOST_STEMS, min_word_length: 3, max_term_freq: 0.99 };
    return fields.map(({ name }, at) => [
      `${position}-${at}`,
      { text: tried, term: { ...term, field: name } },
    ]);
  });
  const filters = words.map((word) => search.textClause(word));
  const body = {
    size: 0,
    query: anyOf(filters),
    aggs: { own: { filters: { filters } } },
    suggest: Object.fromEntries(suggesters),
  };
  const { aggregations, suggest = {} } = await ask({ path: search.path, body });
  return words.map((_, position) =>
    fields
      .flatMap((field, at) =>
        (suggest[`${position}-${at}`] ?? []).flatMap(({ options }) =>
          options.map((option) => ({ ...option, field })),
        ),
      )
      .filter(({ freq }) => freq >= LEAST_GAIN * aggregations.own.buckets[position].doc_count)
      .sort((a, b) => b.score + Math.log(b.freq) / 20 - a.score - Math.log(a.freq) / 20)
      .filter(({ text }, rank, all) => all.findIndex((other) => other.text === text) === rank)
      .slice(0, MOST_STEMS),
  );
}

/** An index holds stems such as "directori", so the word to offer is read from documents that have the stem. */
async function nearSpellings(search, typed, stems) {
  const spellings = await Promise.all(
    stems.map(async ({ text, field: { name, nested } }) => {
      const term = { term: { [name]: text } };
      const highlight = { ...search.display().highlight, highlight_query: term, fields: { [name]: {} } };
      const query = nested ? { nested: { path: nested, query: term, ignore_unmapped: true } } : term;
      const { hits } = await ask({ path: search.path, body: { size: 20, _source: false, query, highlight } });
      return hits.hits
        .flatMap((hit) => hit.highlight?.[name] ?? [])
        .flatMap((fragment) => splitAtMarks(fragment.toLowerCase()).filter((_, position) => position % 2))
        .map((word) => ({ word, distance: editDistance(typed.toLowerCase(), word) }));
    }),
  );
  const near = spellings
    .flat()
    .filter(({ distance }) => distance > 0 && distance <= (typed.length > 5 ? 2 : 1));
  const least = Math.min(...near.map(({ distance }) => distance));
  return [...new Set(near.filter(({ distance }) => distance === least).map(({ word }) => word))].slice(0, 3);
}
