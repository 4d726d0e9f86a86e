// The clustered hits and their topics, as a file to save.
import { el } from "./dom.js";
import { unmarked } from "./marks.js";

// Spreadsheets run a cell that begins like this, quoted or not. Some accept the full-width forms too.
const FORMULA_START = /^(?:[\t\r\n]|[\s\p{C}]*[=+\-@＝＋－＠])/u;
// Where the list separator is a semicolon or a tab, a new cell can begin in the middle of ours.
const INNER_FORMULA_START = /([;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/gu;

function csvCell(value) {
  const text = String(value ?? "").replace(INNER_FORMULA_START, "$1'");
  return `"${FORMULA_START.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function asCsv(hits) {
  const rows = hits.map((hit, rank) => [
    rank + 1,
    hit.key,
    unmarked(hit.title),
    hit.url,
    unmarked(hit.snippet),
    hit.topics.map((topic) => topic.path.join(" > ")).join(" | "),
  ]);
  const lines = [["rank", "id", "title", "url", "snippet", "topics"], ...rows].map((row) =>
    row.map(csvCell).join(","),
  );
  return `\uFEFF${lines.join("\r\n")}\r\n`; // without the byte order mark, Excel guesses the encoding
}

function asJson(hits, topics) {
  const clusterOf = (topic) => ({
    id: topic.id,
    label: topic.label,
    phrases: topic.phrases,
    score: topic.score,
    other_topics: topic.other || undefined,
    documents: hits.filter((hit) => hit.topics.includes(topic)).map((hit) => hit.key),
    clusters: topic.children.map(clusterOf),
  });
  const documents = hits.map(({ key, title, url, snippet }) => ({
    id: key,
    title: unmarked(title),
    url,
    snippet: unmarked(snippet),
  }));
  return JSON.stringify({ clusters: topics.map(clusterOf), documents }, null, 2);
}

const UNCLUSTERED_HITS = 300; // saved when the clustering failed
const EXPORT_FORMATS = {
  csv: { type: "text/csv", write: asCsv },
  json: { type: "application/json", write: asJson },
};

/** Saves the hits of `topic`, or every clustered hit when it is null. */
export async function saveFindings(findings, topic, extension) {
  const { sampled, folded_in } = findings.facts;
  const hits = await findings.hits(topic, 0, topic?.count ?? (sampled + folded_in || UNCLUSTERED_HITS));
  const { type, write } = EXPORT_FORMATS[extension];
  const href = URL.createObjectURL(new Blob([write(hits, topic ? [topic] : findings.topics)], { type }));
  el("a", { href, download: `topics.${extension}` }).click();
  URL.revokeObjectURL(href);
}
