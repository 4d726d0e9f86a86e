/**
 * What the views show, wherever it came from: an index, a meta-search or a report.
 *
 * @typedef {object} Findings
 * @property {Topic[]} topics  the top level
 * @property {number} total  the hits
 * @property {number} reachable  how far they can be paged through
 * @property {number} counted  the hits that the topics cover
 * @property {number} [matches]  more than `total` when only the best matches were fetched
 * @property {?{width: number, height: number, u_matrix: number[][], points: Point[]}} map
 * @property {{took?: number, estimated?: boolean, scope?: string}} facts
 * @property {string[]} warnings
 * @property {(topic: ?Topic, from: number, size: number) => Promise<Hit[]>} hits
 * @property {(topic: ?Topic) => Promise<Hit[]>} hitsToSave  those of the topic, or all that were counted
 * @property {(key: string) => Promise<?Hit>} hitAt
 * @property {(key: string) => Promise<?Document>} documentAt
 * @property {(key: string, topic: ?Topic) => number} rankOf  its place among `hits`, or -1 if that is unknown
 * @property {(query: string, topics: Topic[]) => Promise<number[]>} countMatching  the matches in each topic
 * @property {() => Promise<Timeline>} [timeline]
 *
 * @typedef {{key: string, x: number, y: number, topics: Topic[]}} Point
 *
 * @typedef {object} Hit
 * @property {string} key  tells it from all other hits
 * @property {string | number} id  its own
 * @property {?string} index
 * @property {string} title  matches stand between the marks of marks.js, as in `snippet`
 * @property {string} snippet
 * @property {?string} url  unchecked
 * @property {?string} date  in ISO 8601
 * @property {?string} origin  its index, its sources or its row
 * @property {{field: string, value: string}[]} tags
 * @property {Topic[]} topics
 *
 * @typedef {Hit & {texts: [string, string][], fields: [string, string][], isExcerpt?: boolean}} Document
 *
 * @typedef {object} Topic
 * @property {string} id
 * @property {string} label
 * @property {number} count
 * @property {string[]} phrases
 * @property {number} score
 * @property {number} [lift]  its share of these hits over its share of all times
 * @property {boolean} other
 * @property {Topic[]} children
 * @property {number} bareShare  of its hits, those in no subtopic
 * @property {?Topic} parent
 * @property {string[]} path  labels from the top level down
 * @property {object} colour  custom properties for the style sheets
 */

export const PAGE_SIZE = 10;

const GOLDEN_ANGLE = 137.508;
const FIRST_HUE = 255;
// A topic stands in for a lost one only if this share of its hits has the lost label's words.
const LEAST_SHARE_OF_NEAREST = 0.25;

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

/** Subtopics overlap, so their counts do not tell what is in none of them. Each hit's topics do. */
export function setBareShares(topics, hits) {
  for (const topic of everyTopic(topics).filter((each) => each.children.length)) {
    const own = hits.filter((hit) => hit.topics.includes(topic));
    const bare = own.filter((hit) => !hit.topics.some((each) => each.parent === topic));
    topic.bareShare = bare.length < own.length ? bare.length / own.length : 0;
  }
}

function topicAt(topics, [label, ...below]) {
  const topic = topics.find((candidate) => candidate.label === label);
  return topic && below.length ? topicAt(topic.children, below) : (topic ?? null);
}

/**
 * The topic that a link names, and a `note` if it has to be another. Topics change with the documents,
 * so a link can outlive its label. The nearest topic is then the one whose hits use that label's words.
 */
export async function findTopic(findings, path) {
  const exact = topicAt(findings.topics, path);
  if (exact || !path.length) return { topic: exact };
  const lost = `“${path.at(-1)}” is no longer a topic of this search`;
  for (const label of path.toReversed()) {
    const topic = await nearestTopic(findings, label);
    if (topic?.label === path.at(-1)) return { topic };
    if (topic) return { topic, note: `${lost}. The nearest is “${topic.label}”.` };
  }
  return { topic: null, note: `${lost}, so the results around it are shown.` };
}

async function nearestTopic(findings, label) {
  const topics = everyTopic(findings.topics).filter((topic) => !topic.other);
  const namesake = topics.find((topic) => topic.label.toLowerCase() === label.toLowerCase());
  const phrases = label.split(", ").map((phrase) => phrase.toLowerCase().match(/[\p{L}\p{M}\p{N}_.']+/gu));
  const query = phrases.flatMap((words) => (words ? `(${words.join(" ")})` : [])).join(" OR ");
  if (namesake || !query || !topics.length) return namesake;
  const matches = await findings.countMatching(query, topics);
  const [best] = topics
    .map((topic, position) => ({ topic, found: matches[position], share: matches[position] / topic.count }))
    .filter(({ share }) => share >= LEAST_SHARE_OF_NEAREST)
    .sort((a, b) => b.found * b.share - a.found * a.share);
  return best?.topic;
}
