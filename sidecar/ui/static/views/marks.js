// Matches travel inside plain text between two private-use characters, so that no tag is ever parsed.
import { el } from "./dom.js";

export const MARK_START = "\uE000";
export const MARK_END = "\uE001";

const MARKED = /\uE000([^\uE000\uE001]*)\uE001/;

export function unmarked(text) {
  return text.replace(/[\uE000\uE001]/g, "");
}

export function markedNodes(text) {
  return text.split(MARKED).map((part, position) => (position % 2 ? el("mark", {}, part) : unmarked(part)));
}

/** A highlighter for hits that no search server has marked: words that begin like a query word. */
export function wordMarker(query) {
  const words = query.match(/[\p{L}\p{M}\p{N}]{2,}/gu);
  if (!words) return unmarked;
  const pattern = new RegExp(`(?<![\\p{Cased}\\p{N}])(?:${words.join("|")})\\p{Ll}{0,3}`, "giu");
  return (text) => unmarked(text).replace(pattern, `${MARK_START}$&${MARK_END}`);
}
