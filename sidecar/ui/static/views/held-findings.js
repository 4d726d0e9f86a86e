// Findings whose hits are all in memory: a report, or a meta-search.
import { everyTopic, topicTree } from "./findings.js";
import { wordMarker } from "./marks.js";

function readCluster({ id, label, phrases, score, documents, clusters, other_topics }) {
  const count = documents.length;
  return {
    id,
    label,
    phrases,
    score,
    count,
    other: Boolean(other_topics),
    members: documents,
    children: clusters,
  };
}

/** `result` has the shape of the Python API's `to_dict()`. */
export function heldFindings(documents, result, query = "") {
  const topics = topicTree(result.clusters, readCluster);
  const byId = new Map(documents.map((document) => [document.id, { ...document, topics: [] }]));
  for (const topic of everyTopic(topics)) {
    for (const id of topic.members) byId.get(id).topics.push(topic);
  }
  const mark = wordMarker(query);
  const ids = [...byId.keys()];

  function hitOf(id) {
    const { title, snippet, url, sources, topics } = byId.get(id);
    return { key: id, title: mark(title), snippet: mark(snippet), url, origin: sources?.join(", "), topics };
  }

  const pointOf = ({ id, x, y }) => ({ key: id, x, y, topics: byId.get(id).topics });
  return {
    topics,
    total: ids.length,
    map: result.map ? { ...result.map, points: result.map.cells.map(pointOf) } : null,
    facts: { sampled: ids.length, folded_in: 0, ...result },
    warnings: [],
    hits: async (topic, from, size) => (topic?.members ?? ids).slice(from, from + size).map(hitOf),
    hitAt: async (point) => hitOf(point.key),
  };
}
