/**
 * Where the treemap's tiles go. Each has room for its whole label: topics too small for that share one tile.
 *
 * @typedef {object} Tile
 * @property {Topic} [topic]
 * @property {Topic[]} [pooled]  in place of `topic`
 * @property {string} label
 * @property {{x: number, y: number, width: number, height: number}} box
 * @property {number} fontSize
 * @property {string[]} lines
 * @property {Tile[]} children
 */
import { squarify } from "./squarify.js";

export const TILE_GAP = 3;
export const LINE_HEIGHT = 1.2;
const PADDING = 3;
const HEADING = { height: 26, fontSize: 13, besideLabel: 60 };
const INSET = 4;
const FONT_SIZES = [17, 15, 14, 13, 12, 11, 10];
const LARGEST_CHILD_FONT = 13;
const SMALLEST_POOL = 56 * 36;

const sumOf = (topics) => topics.reduce((sum, topic) => sum + topic.count, 0);
const words = new Intl.Segmenter(undefined, { granularity: "word" });

/** `measure(text, fontSize)` gives a width in pixels. */
export function layOutTiles(topics, box, measure) {
  const room = { box, bareShare: 0, largestFont: FONT_SIZES[0], measure };
  // Where not even one label fits, there is nothing to gain by pooling.
  const squeezed = () =>
    tilesFor(topics, [], room).map((tile) => ({ fontSize: FONT_SIZES.at(-1), lines: [tile.label], ...tile }));
  return (fittingTiles(topics, room) ?? squeezed()).map((tile) => opened(tile, measure));
}

/** Pools the smallest topics, one more each time, until every label fits. Null if that never happens. */
function fittingTiles(topics, room) {
  const ordered = topics.toSorted((a, b) => b.count - a.count);
  for (let kept = ordered.length; kept > 0; kept--) {
    const tiles = tilesFor(ordered.slice(0, kept), ordered.slice(kept), room);
    if (tiles.every((tile) => tile.lines)) return tiles;
  }
  return null;
}

function tilesFor(kept, pooled, { box, bareShare, largestFont, measure }) {
  const entries = kept
    .toSorted((a, b) => a.other - b.other)
    .map((topic) => ({ topic, label: topic.label, weight: topic.count }));
  if (pooled.length) {
    const least = (sumOf(kept) * SMALLEST_POOL) / (box.width * box.height);
    entries.push({ pooled, label: `${pooled.length} more`, weight: Math.max(least, sumOf(pooled)) });
  }
  const weights = entries.map((entry) => entry.weight);
  const bare = (weights.reduce((sum, weight) => sum + weight, 0) * bareShare) / (1 - bareShare);
  const boxes = squarify(bare ? [...weights, bare] : weights, box);
  return entries.map((entry, at) => {
    return { ...entry, box: boxes[at], ...fitted(entry.label, boxes[at], measure, largestFont) };
  });
}

/** The tile with its subtopics inside, where there is room. Its hits in no subtopic stay bare. */
function opened(tile, measure) {
  const { topic, box } = tile;
  const closed = { ...tile, children: [] };
  if (!topic?.children.length || box.height < 2.5 * HEADING.height) return closed;
  if (measure(topic.label, HEADING.fontSize) > box.width - HEADING.besideLabel) return closed;
  const inside = {
    x: box.x + INSET,
    y: box.y + HEADING.height,
    width: box.width - 2 * INSET,
    height: box.height - HEADING.height - INSET,
  };
  const room = { box: inside, bareShare: topic.bareShare, largestFont: LARGEST_CHILD_FONT, measure };
  const children = fittingTiles(topic.children, room)?.map((child) => opened(child, measure));
  return children ? { ...tile, fontSize: HEADING.fontSize, lines: [topic.label], children } : closed;
}

/** The largest type in which the label fits the box, and its lines; null if none does. */
function fitted(label, { width, height }, measure, largest) {
  const [across, down] = [width, height].map((side) => side - TILE_GAP - 2 * PADDING);
  const suitable = Math.max(FONT_SIZES.at(-1), Math.min(largest, Math.sqrt(width * height) / 7));
  for (const fontSize of FONT_SIZES.filter((size) => size <= suitable)) {
    // Larger type wants a wider margin.
    const fits = (line) => measure(line.trim(), fontSize) + (fontSize - FONT_SIZES.at(-1)) * 2 <= across;
    const lines = wrapped(label, fits);
    if (lines.every(fits) && lines.length * fontSize * LINE_HEIGHT <= down) return { fontSize, lines };
  }
  return null;
}

/** Breaks only before a word, also in scripts that have no spaces. */
function wrapped(label, fits) {
  const pieces = [];
  for (const { segment, isWordLike } of words.segment(label)) {
    if (isWordLike || !pieces.length) pieces.push(segment);
    else pieces.push(pieces.pop() + segment);
  }
  return pieces.reduce(
    (lines, piece) =>
      lines.length && fits(lines.at(-1) + piece)
        ? [...lines.slice(0, -1), lines.at(-1) + piece]
        : [...lines, piece],
    [],
  );
}
