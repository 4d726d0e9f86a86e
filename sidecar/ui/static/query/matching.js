// A parsed query against text in memory, where no search server can be asked.
import { wantedTerms } from "./syntax.js";

// Scripts that are written without spaces have no letter case either, so a word may begin anywhere in them.
const WORD_START = "(?<![\\p{Cased}\\p{N}])";
// In place of stemming, a word may go on for a few letters.
const ENDINGS = { word: "\\p{Ll}{0,3}(?![\\p{Cased}\\p{N}])", prefix: "\\p{Cased}*", phrase: "" };

function patternOf({ kind, text }) {
  const literal = text.trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const loose = literal.replace(/\s+/g, "[^\\p{L}\\p{N}]+").replace(/['’]/g, "['’]");
  return /\p{Cased}|\p{N}/u.test(text) ? WORD_START + loose + ENDINGS[kind] : loose;
}

/** A function that tells whether a text matches the query. */
export function matcherFor(node) {
  if (!node) return () => true;
  if (node.text) return RegExp.prototype.test.bind(new RegExp(patternOf(node), "iu"));
  const matchers = (node.parts ?? [node.part]).map(matcherFor);
  if (node.kind === "all") return (text) => matchers.every((matches) => matches(text));
  return (text) => matchers.some((matches) => matches(text)) === (node.kind === "any");
}

/** Finds every wanted term of the query; null if it has none. */
export function wantedPattern(node) {
  const patterns = wantedTerms(node).map(patternOf);
  return patterns.length ? new RegExp(patterns.join("|"), "giu") : null;
}
