// Findings from several sources. The answer holds every hit, so digging deeper needs no further search.
import { HeldFindings } from "../findings/held.js";
import { simpleSyntax } from "../query/simple-syntax.js";
import { parseQuery, wantedTerms } from "../query/syntax.js";
import { ask } from "./api.js";

class SourceFindings extends HeldFindings {
  #documents;
  #q;
  #common;

  /** `common`: the words that all these documents share, which are no topic. */
  constructor(documents, result, { q, common, request, sources }) {
    super(documents, result, q);
    [this.#documents, this.#q, this.#common] = [documents, q, common];
    Object.assign(this, { request, sources });
  }

  async documentAt(key) {
    const document = await super.documentAt(key);
    return document && { ...document, isExcerpt: true };
  }

  async within(topic, { window_size, ...options }) {
    const members = new Set(topic.members);
    const held = this.#documents.filter((document) => members.has(document.key));
    const common = [...this.#common, ...topic.path];
    const body = {
      ...options,
      query_hint: [options.query_hint ?? [], common].flat().join(" "),
      map: true,
      documents: held.map(({ key, title, snippet }) => ({ id: key, title, snippet })),
    };
    const request = { path: "_shoc/cluster", body };
    return new SourceFindings(held, await ask(request), {
      q: this.#q,
      common,
      request,
      sources: this.sources,
    });
  }
}

/** That the caller may not read a source is no trouble. The list of sources shows it. */
function troublesOf({ name, forbidden, error, warnings = [] }) {
  if (forbidden) return [];
  if (error) return `The source “${name}” is left out. Search again, or untick it. ${error}`;
  return warnings.map((warning) => `${name}: ${warning}`);
}

export async function searchSources({ sources, q, options }) {
  const parsed = parseQuery(q);
  const request = {
    path: "_shoc/metasearch",
    body: { ...options, query: simpleSyntax(parsed), sources, map: true },
  };
  const answer = await ask(request);
  const documents = answer.documents.map((document) => ({
    ...document,
    key: String(document.id),
    id: document._id,
    index: document._index,
    origin: document.sources.join(", "),
  }));
  const common = wantedTerms(parsed).map((term) => term.text);
  const findings = new SourceFindings(documents, answer, { q, common, request, sources: answer.sources });
  findings.matches = answer.total;
  findings.warnings = [
    answer.error && `There are no topics this time. ${answer.error}`,
    ...(answer.warnings ?? []),
    ...answer.sources.flatMap(troublesOf),
  ].filter(Boolean);
  return findings;
}
