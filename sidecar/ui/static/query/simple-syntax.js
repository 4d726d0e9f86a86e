// A parsed query in the syntax of `simple_query_string`, which is what a meta-search takes.
import { apostropheForms, completions } from "./word-forms.js";

export function simpleSyntax(node) {
  if (!node) return "";
  if (node.kind === "not") return `(-${simpleSyntax(node.part)})`;
  if (node.parts) return `(${node.parts.map(simpleSyntax).join(node.kind === "any" ? " | " : " ")})`;
  const forms = apostropheForms(node.text).flatMap((text) => [
    simpleTerm({ ...node, text }),
    ...(node.kind === "prefix" ? completions(text).map(escaped) : []),
  ]);
  return forms.length > 1 ? `(${forms.join(" | ")})` : forms[0];
}

export function simpleTerm({ kind, text, leeway }) {
  if (kind === "phrase") return `"${text.replaceAll("\\", " ")}"${leeway}`;
  return escaped(text) + (kind === "prefix" ? "*" : leeway);
}

function escaped(word) {
  return word.replace(/^-|[\\+*~]/g, "\\$&");
}
