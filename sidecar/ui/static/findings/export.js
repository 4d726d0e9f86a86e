// Hits and their topics, as the text of a file.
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
    hit.id,
    unmarked(hit.title),
    hit.url,
    unmarked(hit.snippet),
    hit.topics.map((topic) => topic.path.join(" > ")).join(" | "),
    hit.index,
    hit.date,
  ]);
  const header = ["rank", "id", "title", "url", "snippet", "topics", "index", "date"];
  const lines = [header, ...rows].map((row) => row.map(csvCell).join(","));
  return `\uFEFF${lines.join("\r\n")}\r\n`; // without the byte order mark, Excel guesses the encoding
}

function asJson(hits, topics) {
  // Clusters name their documents by id, and two indices can hold the same one.
  const areDistinct = new Set(hits.map((hit) => hit.id)).size === hits.length;
  const idOf = (hit) => (areDistinct ? hit.id : `${hit.index}/${hit.id}`);
  const clusterOf = (topic) => ({
    id: topic.id,
    label: topic.label,
    phrases: topic.phrases,
    score: topic.score,
    other_topics: topic.other || undefined,
    documents: hits.filter((hit) => hit.topics.includes(topic)).map(idOf),
    clusters: topic.children.map(clusterOf),
  });
  const documents = hits.map((hit) => ({
    id: idOf(hit),
    index: hit.index,
    title: unmarked(hit.title),
    url: hit.url,
    date: hit.date,
    snippet: unmarked(hit.snippet),
  }));
  return JSON.stringify({ clusters: topics.map(clusterOf), documents }, null, 2);
}

export const EXPORT_FORMATS = {
  json: { type: "application/json", write: asJson },
  csv: { type: "text/csv", write: asCsv },
};
