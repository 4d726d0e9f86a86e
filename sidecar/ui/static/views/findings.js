/**
 * What the views show, wherever it came from.
 *
 * @typedef {object} Findings
 * @property {Topic[]} topics  the top level
 * @property {number} total  hits that can be paged through
 * @property {boolean} [more]  there are hits beyond `total`
 * @property {?{width: number, height: number, u_matrix: number[][], points: Point[]}} map
 * @property {{sampled: number, folded_in: number, language: string, took?: number}} facts
 * @property {string[]} warnings
 * @property {(topic: ?Topic, from: number, size: number) => Promise<Hit[]>} hits
 * @property {(point: Point) => Promise<?Hit>} hitAt
 *
 * @typedef {{key: string, x: number, y: number, topics: Topic[]}} Point
 *
 * @typedef {object} Hit
 * @property {string} key
 * @property {string} title  matches stand between the marks of marks.js, as in `snippet`
 * @property {string} snippet
 * @property {?string} url  unchecked
 * @property {?string} origin  its index or sources
 * @property {Topic[]} topics
 * @property {() => Promise<object>} [source]  the whole document
 *
 * @typedef {object} Topic
 * @property {string} id
 * @property {string} label
 * @property {number} count
 * @property {string[]} phrases
 * @property {number} score
 * @property {boolean} other
 * @property {Topic[]} children
 * @property {?Topic} parent
 * @property {string[]} path  labels from the top level down; unlike the id, it outlives a change of rank
 * @property {object} colour  custom properties for the style sheets
 */

const GOLDEN_ANGLE = 137.508;
const FIRST_HUE = 255;

/** `read` gives a node's own properties, and its child nodes as `children`. */
export function topicTree(nodes, read, parent = null) {
  return nodes.map((node, position) => {
    const topic = { ...read(node), parent };
    topic.path = [...(parent?.path ?? []), topic.label];
    topic.colour = parent?.colour ?? {
      "--hue": (FIRST_HUE + position * GOLDEN_ANGLE) % 360,
      "--vivid": topic.other ? 0 : 1,
    };
    topic.children = topicTree(topic.children ?? [], read, topic);
    return topic;
  });
}

export function everyTopic(topics) {
  return topics.flatMap((topic) => [topic, ...everyTopic(topic.children)]);
}

/** The topic and those above it, from the top level down. */
export function lineage(topic) {
  return topic ? [...lineage(topic.parent), topic] : [];
}

export function topicAt(topics, [label, ...below]) {
  const topic = topics.find((candidate) => candidate.label === label);
  return topic && below.length ? topicAt(topic.children, below) : (topic ?? null);
}
