// Findings from several sources. The answer holds every hit, so digging deeper needs no further search.
import { heldFindings } from "../views/held-findings.js";
import { ask } from "./api.js";

function digging(findings, documents, q, inside) {
  findings.within = async (topic, { window_size, ...options }) => {
    const members = new Set(topic.members);
    const held = documents.filter((document) => members.has(document.id));
    const labels = [...inside, ...topic.path];
    const body = {
      ...options,
      query_hint: [options.query_hint ?? q, ...labels].join(" "),
      map: true,
      documents: held.map(({ id, title, snippet }) => ({ id, title, snippet })),
    };
    const request = { path: "_shoc/cluster", body };
    const inner = { ...heldFindings(held, await ask(request), q), request, sources: findings.sources };
    return digging(inner, held, q, labels);
  };
  return findings;
}

export async function searchSources({ sources, q, options }) {
  const request = { path: "_shoc/metasearch", body: { ...options, query: q, sources, map: true } };
  const answer = await ask(request);
  const warnings = [
    answer.error && `There are no topics this time. ${answer.error}`,
    ...answer.sources.flatMap(({ name, error, warnings = [] }) =>
      (error ? [error] : warnings).map((text) => `${name}: ${text}`),
    ),
  ].filter(Boolean);
  const findings = {
    ...heldFindings(answer.documents, answer, q),
    request,
    warnings,
    sources: answer.sources,
  };
  return digging(findings, answer.documents, q, []);
}
