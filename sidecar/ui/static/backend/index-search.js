// One search of an index, as the parts from which its requests are made.
import { MARK_END, MARK_START } from "../findings/marks.js";
import { anyOf, dateClause, queryClause } from "../query/clauses.js";
import { parseQuery } from "../query/syntax.js";
import { filterParts } from "../state.js";
import { indexPath } from "./api.js";
import { SET_PREFIX } from "./capabilities.js";

const TITLE_BOOST = 3;
const MOST_HIGHLIGHTED = 20;
// Without such a limit, one very long document fails the search. Each product refuses the other's
// spelling, and their old versions refuse both.
const HIGHLIGHT_LIMITS = ["max_analyzer_offset", "max_analyzed_offset"];
const HIGHLIGHTED_CHARACTERS = 100_000;
const EXPENSIVE_QUERIES = "allow_expensive_queries";
const SORT_ORDERS = { newest: "desc", oldest: "asc" };
const INDEX_FACET = { name: "_index", kind: "keyword" };

function listed(names) {
  return names.split(",").flatMap((name) => name.trim() || []);
}

/** `Tag`, `tags` and `meta.tags` are one name to a reader. */
function spoken(name) {
  return name
    .toLowerCase()
    .replace(/[\s_-]/g, "")
    .replace(/ies$/, "y")
    .replace(/s$/, "");
}

/** The name that a reader knows a field by. */
export function shownName({ name, parent }) {
  return parent ?? (name.startsWith(SET_PREFIX) ? name.slice(SET_PREFIX.length) : name);
}

export class IndexSearch {
  /** `state`: see state.js. `discovered`: see fields.js. `inside`: the topics to stay within. */
  constructor(state, discovered, inside = []) {
    Object.assign(this, { state, discovered, inside });
    this.title = [state.options.title ?? discovered.title].flat();
    this.prose = [state.options.highlight ?? discovered.highlight].flat();
    this.links = state.link ? [state.link] : discovered.links;
    this.dates = state.date ? [state.date] : discovered.dates.map((field) => field.name);
    this.facets = state.facets
      ? listed(state.facets).map((name) => this.#countable(name))
      : [...discovered.facets, ...(discovered.isSeveral ? [INDEX_FACET] : [])];
    this.searched = state.fields.trim()
      ? listed(state.fields).map((name) => this.#chosen(name))
      : this.#everything();
    this.parsed = this.parse(state.q);
    // Copies of a shard order ties differently, so every page has to come from the same copies.
    const hash = [...state.q].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 1000, 0);
    this.path = indexPath(state.index, `_search?preference=explorer-${hash}`);
  }

  parse(text) {
    return parseQuery(text, (name) => this.#named(name).length > 0);
  }

  textClause(node = this.parsed) {
    const cheapOnly = this.discovered.concessions.has(EXPENSIVE_QUERIES);
    return queryClause(node, { fields: this.searched, named: (name) => this.#named(name), cheapOnly });
  }

  /** The reader's filters by field, and the dates under null. Values of one field are alternatives. */
  filters() {
    const byField = Map.groupBy(this.state.filters.map(filterParts), ([name]) => name);
    const clauses = [...byField].map(([name, chosen]) => {
      return [name, { terms: { [this.#countable(name).name]: chosen.map(([, value]) => value) } }];
    });
    const bounds = Object.entries({ gte: this.state.from, lte: this.state.to }).filter(([, day]) => day);
    const inRange = anyOf(this.dates.map((name) => dateClause(name, Object.fromEntries(bounds))));
    return new Map(bounds.length ? [...clauses, [null, inRange]] : clauses);
  }

  query(filters = this.filters(), text = this.textClause()) {
    const filter = [...this.inside.map((topic) => topic.filter), ...filters.values()];
    return filter.length ? { bool: { must: text, filter } } : text;
  }

  /** Dates in several fields have no common order. */
  get timeField() {
    return this.dates.length === 1 ? this.dates[0] : null;
  }

  get sort() {
    if (!this.timeField || !Object.hasOwn(SORT_ORDERS, this.state.sort)) return undefined;
    return [{ [this.timeField]: { order: SORT_ORDERS[this.state.sort], unmapped_type: "date" } }];
  }

  /** The keys of a request that say what to return of each hit: enough for a list, or the `whole` of it. */
  display({ whole = false } = {}) {
    const fragments = whole ? { number_of_fragments: 0 } : { number_of_fragments: 2, fragment_size: 120 };
    const others = this.searched
      .filter(({ kind, parent }) => kind === "text" && !parent)
      .slice(0, MOST_HIGHLIGHTED);
    const fields = Object.fromEntries([
      ...others.map(({ name }) => [name, fragments]),
      ...this.prose.map((name) => [name, whole ? fragments : { ...fragments, no_match_size: 240 }]),
      ...this.title.map((name) => [name, { number_of_fragments: 0 }]),
    ]);
    const limit = HIGHLIGHT_LIMITS.find((name) => !this.discovered.concessions.has(name));
    return {
      _source: whole || [...this.title, ...this.links, ...this.facets.map(shownName)],
      docvalue_fields: this.dates.map((field) => ({ field, format: "strict_date_optional_time" })),
      highlight: {
        pre_tags: [MARK_START],
        post_tags: [MARK_END],
        require_field_match: false,
        highlight_query: this.textClause(),
        ...(limit && { [limit]: HIGHLIGHTED_CHARACTERS }),
        fields,
      },
    };
  }

  /** True if the error names something that searches can do without, as they will from now on. */
  concede(error) {
    const { concessions } = this.discovered;
    const refused = [...HIGHLIGHT_LIMITS, EXPENSIVE_QUERIES].find((name) => error.detail?.includes(name));
    return Boolean(refused && !concessions.has(refused) && concessions.add(refused));
  }

  /** The main fields, then other text, then keywords. A keyword that repeats a text adds nothing. */
  #everything() {
    const { fields } = this.discovered;
    const isLink = ({ name, parent }) => this.links.includes(parent ?? name);
    const texts = fields
      .filter((field) => field.kind === "text" && !isLink(field))
      .map((field) => ({
        ...field,
        main: [...this.title, ...this.prose].includes(field.name),
        boost: this.title.includes(field.parent ?? field.name) && TITLE_BOOST,
      }));
    const worded = new Set(texts.map((field) => field.parent ?? field.name));
    const values = fields.filter(
      ({ name, parent, kind }) => ["keyword", "flat"].includes(kind) && !worded.has(parent ?? name),
    );
    return [...texts.sort((a, b) => b.main - a.main), ...values];
  }

  #chosen(typed) {
    const [name, boost] = typed.split("^");
    const known = this.discovered.fields.find((field) => field.name === name);
    const isSearchable = ["text", "keyword", "flat"].includes(known?.kind);
    const field = isSearchable ? known : { name, kind: "text", nested: null };
    return { ...field, boost, main: known?.kind === "text" };
  }

  /** The fields behind a name in a query, each with its other readings. */
  #named(typed) {
    const ways = [
      (name) => name === typed,
      (name) => spoken(name) === spoken(typed),
      (name) => spoken(name.split(".").at(-1)) === spoken(typed),
    ];
    const found = ways.map((fits) =>
      this.discovered.fields.filter((field) => field.name === typed || fits(shownName(field))),
    );
    const fields = found.find((each) => each.length) ?? [];
    const isKeyword = (name) =>
      fields.some((field) => field.name === name && field.kind === "keyword" && field.byWord);
    return fields.filter((field) => !isKeyword(field.parent));
  }

  #countable(name) {
    const fits = (field) => field.countable && (field.name === name || shownName(field) === name);
    return this.discovered.fields.find(fits) ?? { name, kind: "keyword" };
  }
}
