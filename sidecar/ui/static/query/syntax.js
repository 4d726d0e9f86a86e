/**
 * A query as people type it. Nothing is a syntax error: what cannot be read as an operator is a word.
 *
 * @typedef {Term | {kind: "all" | "any", parts: Node[]} | {kind: "not", part: Node}} Node
 *
 * @typedef {object} Term
 * @property {"word" | "prefix" | "phrase"} kind
 * @property {string} text
 * @property {?string} field  as typed before a colon
 * @property {string} leeway  `~1` after a word allows a typo, and `~3` after a phrase lets its words move
 * @property {number} start  where it stands in the query
 */

// Word processors and phones turn straight quotes into those of their language.
const QUOTES = '"“”„‟«»＂「」『』';
const PHRASE = `[${QUOTES}](?<phrase>[^${QUOTES}]*)[${QUOTES}]?|‘(?<single>.*?)’(?!\\p{L})`;
const TOKEN = new RegExp(
  `(?<sign>[()]|\\|+|[-+](?=[^\\s-]))` +
    `|(?:(?<field>[\\p{L}_@][\\p{L}\\p{N}_.@-]*):)?` +
    `(?:(?:${PHRASE})(?<slop>~\\d{1,2})?|(?<word>[^\\s()|${QUOTES}]+))`,
  "gu",
);
const OPERATORS = new Map([
  ["OR", "|"],
  ["NOT", "-"],
  ["AND", "+"],
]);
const SEARCHABLE = /[\p{L}\p{N}\p{Extended_Pictographic}]/u;
const DEEPEST_GROUP = 10;

/** `isField` tells `tag:linux` from `error:404`. A query without a word gives null. */
export function parseQuery(text, isField = () => false) {
  const tokens = [...text.matchAll(TOKEN)].flatMap((match) => tokensOf(match, isField));
  const groups = [];
  while (tokens.length) groups.push(readAll(tokens, 0)); // goes on after a stray closing bracket
  return joined("all", groups);
}

/** The terms that a hit should have, without those that it must not. */
export function wantedTerms(node) {
  if (!node || node.kind === "not") return [];
  return node.parts ? node.parts.flatMap(wantedTerms) : [node];
}

export function termCount(node) {
  return (
    node?.parts?.reduce((sum, part) => sum + termCount(part), 0) ?? (node?.part ? termCount(node.part) : 1)
  );
}

/** A real year, month or day in ISO 8601. */
export function isDate(text) {
  return /^\d{4}(-\d\d){0,2}$/.test(text) && new Date(text).toJSON()?.startsWith(text);
}

function tokensOf({ 0: whole, index: start, groups }, isField) {
  const { sign, field, phrase = groups.single, slop = "", word } = groups;
  if (sign) return [sign[0]];
  if (OPERATORS.has(whole)) return [OPERATORS.get(whole)];
  const known = field && isField(field) ? field : null;
  const terms =
    phrase === undefined
      ? [wordTerm(known ? word : whole, known)]
      : [
          field && !known && wordTerm(field, null),
          { kind: "phrase", text: phrase, field: known, leeway: slop },
        ];
  return terms.filter((term) => term && SEARCHABLE.test(term.text)).map((term) => ({ ...term, start }));
}

function wordTerm(typed, field) {
  const [, text, star, leeway = ""] = /^\**(.*?)(\*?)(~[012])?$/s.exec(typed);
  return { kind: star ? "prefix" : "word", text, field, leeway: star ? "" : leeway };
}

function joined(kind, nodes) {
  const parts = nodes.filter(Boolean);
  return parts.length > 1 ? { kind, parts } : (parts[0] ?? null);
}

/** As on the web, OR binds more tightly than a space: `driver vista OR xp` needs `driver`. */
function readAll(tokens, depth) {
  const parts = [];
  while (tokens.length && tokens[0] !== ")") {
    const choices = [readOne(tokens, depth)];
    while (tokens[0] === "|" && tokens.shift()) choices.push(readOne(tokens, depth));
    parts.push(joined("any", choices));
  }
  tokens.shift();
  return joined("all", parts);
}

function readOne(tokens, depth) {
  let negated = false;
  while (tokens[0] === "-" || tokens[0] === "+") negated = tokens.shift() === "-" || negated;
  if (tokens[0] === ")" || tokens[0] === "|") return null;
  const token = tokens.shift();
  const node = token === "(" ? depth < DEEPEST_GROUP && readAll(tokens, depth + 1) : token;
  return node && negated ? { kind: "not", part: node } : node;
}
