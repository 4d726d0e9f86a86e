// "Did you mean": the query with its typos mended from the index's own words.
import { splitAtMarks } from "../findings/marks.js";
import { wantedTerms } from "../query/syntax.js";
import { editDistance } from "../query/word-forms.js";
import { ask } from "./api.js";

const MOST_WORDS = 6;
const MOST_FIELDS = 4;
const MOST_STEMS = 3;
// A typo that documents make too is mended only by a word this many times as common.
const LEAST_GAIN = 10;
// A typo in a word's ending keeps the stemmer from removing it, so the word is also tried without.
const ENDING_LENGTH = 3;

/** `{q, total}` for a query that finds far more than the `total` of this one, or null. */
export async function suggestQuery(search, total) {
  const words = wantedTerms(search.parsed)
    .filter((term) => term.kind === "word" && !term.field && /^\p{L}{3,30}$/u.test(term.text))
    .slice(0, MOST_WORDS);
  const fields = search.searched.filter((field) => field.main).slice(0, MOST_FIELDS);
  if (!words.length || !fields.length) return null;
  const candidates = await candidateStems(search, words, fields);
  const mended = await Promise.all(
    words.map((word, position) => bestSpelling(search, word.text, candidates[position])),
  );
  const q = words.reduceRight((text, { start, text: typed }, position) => {
    return text.slice(0, start) + (mended[position] ?? typed) + text.slice(start + typed.length);
  }, search.state.q);
  if (q === search.state.q) return null;
  const query = search.query(search.filters(), search.textClause(search.parse(q)));
  const { hits } = await ask({ path: search.path, body: { size: 0, track_total_hits: true, query } });
  return hits.total.value > total ? { q, total: hits.total.value } : null;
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
    query: { bool: { should: filters } },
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
async function bestSpelling(search, typed, stems) {
  const spellings = await Promise.all(
    stems.map(async ({ text, freq, field: { name, nested } }) => {
      const term = { term: { [name]: text } };
      const highlight = { ...search.display().highlight, highlight_query: term, fields: { [name]: {} } };
      const query = nested ? { nested: { path: nested, query: term, ignore_unmapped: true } } : term;
      const { hits } = await ask({ path: search.path, body: { size: 20, _source: false, query, highlight } });
      return hits.hits
        .flatMap((hit) => hit.highlight?.[name] ?? [])
        .flatMap((fragment) => splitAtMarks(fragment.toLowerCase()).filter((_, position) => position % 2))
        .map((word) => ({ word, freq, distance: editDistance(typed.toLowerCase(), word) }));
    }),
  );
  const near = spellings
    .flat()
    .filter(({ distance }) => distance > 0 && distance <= (typed.length > 5 ? 2 : 1));
  return near.sort((a, b) => a.distance - b.distance || b.freq - a.freq)[0]?.word;
}
