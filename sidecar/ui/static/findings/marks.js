// Matches travel inside plain text between two private-use characters, so that no tag is ever parsed.

export const MARK_START = "\uE000";
export const MARK_END = "\uE001";

export function unmarked(text) {
  return text.replace(/[\uE000\uE001]/g, "");
}

/** The text in pieces, of which every second is a match. */
export function splitAtMarks(text) {
  return text.split(/\uE000([^\uE000\uE001]*)\uE001/).map(unmarked);
}

export function marked(text, pattern) {
  return pattern ? unmarked(text).replace(pattern, `${MARK_START}$&${MARK_END}`) : unmarked(text);
}

/** About `length` characters of a marked text, from a little before its first match. */
export function excerpt(text, length) {
  const match = text.indexOf(MARK_START);
  const start = match < length * 0.7 ? 0 : wordEnd(text, match - length / 4);
  const end = wordEnd(text, start + length);
  return `${start ? "…" : ""}${text.slice(start, end).trim()}${end < text.length ? "…" : ""}`;
}

/** The first space from `position` on; in a script without spaces, the next whole character. */
export function wordEnd(text, position) {
  const from = Math.floor(position);
  const space = text.slice(from, from + 20).search(/\s|$/);
  return space < 20 ? from + space : from + Number(/[\uDC00-\uDFFF]/.test(text[from]));
}
