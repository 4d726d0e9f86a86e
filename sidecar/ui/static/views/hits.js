// One hit: its title, link, snippet and topics.
import { button, el, setChildren } from "./dom.js";
import { markedNodes } from "./marks.js";

/** The address as a URL if it is a whole http(s) one; anything else never becomes a link. */
export function webAddress(text) {
  if (typeof text !== "string" || !/^https?:\/\//i.test(text.trim())) return null;
  return URL.canParse(text) ? new URL(text) : null;
}

function hitTitle(hit) {
  return hit.title.trim() ? markedNodes(hit.title) : "Untitled";
}

export function hitCard(hit) {
  return [
    el("strong", { dir: "auto" }, hitTitle(hit)),
    hit.snippet && el("p", { dir: "auto" }, markedNodes(hit.snippet)),
  ];
}

function sourceToggle(hit, pane) {
  const toggle = button(
    "Document",
    async () => {
      pane.hidden = !pane.hidden;
      toggle.ariaExpanded = String(!pane.hidden);
      if (pane.hidden) return;
      const text = await hit.source().then(
        (source) => JSON.stringify(source, null, 2),
        (error) => error.message,
      );
      setChildren(pane, text);
    },
    { class: "quiet source-toggle", "aria-expanded": "false" },
  );
  return toggle;
}

export function hitItem(hit, select) {
  const address = webAddress(hit.url);
  const where = [hit.origin, address && (address.host + address.pathname).replace(/\/$/, "")].filter(Boolean);
  const chip = (topic) =>
    button(topic.label, () => select(topic), {
      class: topic.parent ? "chip child coloured" : "chip coloured",
      style: topic.colour,
      dir: "auto",
      title: topic.path.join(" › "),
      "data-topic": topic.id,
    });
  const sourcePane = el("pre", { class: "source", hidden: true, tabindex: 0 });
  const topicIds = hit.topics.map((topic) => topic.id).join(" ");
  return el(
    "li",
    { class: "hit", "data-hit": hit.key, "data-topic": topicIds },
    el(
      "h3",
      { dir: "auto" },
      address ? el("a", { href: address.href, rel: "noreferrer" }, hitTitle(hit)) : hitTitle(hit),
    ),
    el(
      "p",
      { class: "where" },
      el("span", {}, where.join(" · ")),
      hit.source && sourceToggle(hit, sourcePane),
    ),
    hit.snippet && el("p", { class: "snippet", dir: "auto" }, markedNodes(hit.snippet)),
    el("div", { class: "chips" }, hit.topics.map(chip)),
    sourcePane,
  );
}
