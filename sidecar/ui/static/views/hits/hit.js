// One hit: its title, address, date, snippet, topics and tags.
import { wordEnd } from "../../findings/marks.js";
import { button, day, directionOf, el, markedNodes } from "../dom.js";

const OPENING_LENGTH = 80;
const LONGEST_WHOLE_OPENING = 140;

/** The address as a URL if it is a whole http(s) one; anything else never becomes a link. */
export function webAddress(text) {
  if (typeof text !== "string" || !/^https?:\/\//i.test(text.trim())) return null;
  return URL.canParse(text) ? new URL(text) : null;
}

/** A hit without a title is headed by the start of its text, which the snippet then continues. */
export function headed({ title, snippet }) {
  if (title.trim()) return { title, snippet };
  if (snippet.length <= LONGEST_WHOLE_OPENING) return { title: snippet.trim() || "Untitled", snippet: "" };
  const sentenceEnd = snippet
    .slice(0, LONGEST_WHOLE_OPENING)
    .search(/(?<=.{20}[.?!])\s|(?<=.{10}[。？！])|(?<=.{20})\n\s*\n/u);
  const cut = sentenceEnd > 0 ? sentenceEnd : wordEnd(snippet, OPENING_LENGTH);
  return { title: snippet.slice(0, cut) + (sentenceEnd > 0 ? "" : "…"), snippet: snippet.slice(cut).trim() };
}

export function hitCard(hit) {
  const { title, snippet } = headed(hit);
  const dir = directionOf(title + snippet);
  return [el("strong", { dir }, markedNodes(title)), snippet && el("p", { dir }, markedNodes(snippet))];
}

function readable({ host, pathname }) {
  const path = new URLSearchParams(`_=${pathname.replace(/[+&]/g, encodeURIComponent)}`).get("_");
  // Decoded control characters could make the address read as another.
  return host + (/[\p{C}\uFFFD]/u.test(path) ? pathname : path).replace(/\/$/, "");
}

/** When and where, each part in its own direction. */
export function whereabouts({ date, origin, url }) {
  const address = webAddress(url);
  return [
    date && el("time", { datetime: date, dir: "ltr" }, day(date)),
    origin && el("bdi", {}, origin),
    address && el("bdi", { class: "address", dir: "ltr" }, readable(address)),
  ];
}

/** `on` has what to do for a click: `select` a topic, and if the page can, `filter` by a tag. */
export function chips({ topics, tags }, on) {
  const topicChip = (topic) =>
    button(topic.label, () => on.select(topic), {
      class: topic.parent ? "chip child coloured" : "chip coloured",
      style: topic.colour,
      dir: "auto",
      title: topic.path.join(" › "),
      "data-topic": topic.id,
    });
  const tagChip = ({ field, value }) =>
    button(value, () => on.filter(`${field}:${value}`), {
      class: "tag",
      dir: "auto",
      title: `Only ${field}: ${value}`,
    });
  return el(
    "div",
    { class: "chips" },
    topics.filter((topic) => !topic.other).map(topicChip),
    tags.map(tagChip),
  );
}

/** `on.open` shows the hit as a document. */
export function hitItem(hit, on) {
  const address = webAddress(hit.url);
  const { title, snippet } = headed(hit);
  const open = () => on.open(hit.key);
  const heading = address
    ? el("a", { href: address.href, rel: "noreferrer" }, markedNodes(title))
    : button(markedNodes(title), open, { class: "link" });
  const topicIds = hit.topics.map((topic) => topic.id).join(" ");
  return el(
    "li",
    { class: "hit", dir: directionOf(title + snippet), "data-hit": hit.key, "data-topic": topicIds },
    el("h3", {}, heading),
    el("p", { class: "where" }, whereabouts(hit), address && button("Read here", open, { class: "link" })),
    snippet && el("p", { class: "snippet" }, markedNodes(snippet)),
    chips(hit, on),
  );
}
