// One hit as a whole document, with its matches marked.
import { unmarked } from "../../findings/marks.js";
import {
  button,
  closeButton,
  counted,
  directionOf,
  el,
  failurePlacard,
  isCancelled,
  markedNodes,
  openDialog,
  placard,
  setChildren,
} from "../dom.js";
import { chips, headed, webAddress, whereabouts } from "./hit.js";

function article(document, on) {
  const { title, texts, fields } = document;
  const address = webAddress(document.url);
  const passages = texts.map(([name, text]) => [
    texts.length > 1 && el("h3", {}, name),
    el("div", { class: "text", dir: directionOf(text) }, markedNodes(text)),
  ]);
  const rows = fields.map(([name, value]) => [
    el("dt", {}, name),
    el("dd", {}, el("bdi", {}, markedNodes(value))),
  ]);
  return el(
    "article",
    { dir: directionOf(title + (texts[0]?.[1] ?? "")) },
    title && el("h2", {}, markedNodes(title)),
    el(
      "p",
      { class: "where" },
      whereabouts(document),
      address && el("a", { href: address.href, rel: "noreferrer" }, "Open the original"),
    ),
    chips(document, on),
    passages,
    document.isExcerpt &&
      el("p", { class: "hint" }, "A search of several sources fetches only this much of a document."),
    rows.length > 0 && el("dl", { dir: "ltr" }, rows),
  );
}

/** A button that goes from match to match, in a document that is too long to see them at once. */
function matchStepper(body) {
  const marks = body.querySelectorAll(".text mark");
  let position = -1;
  const step = () => {
    marks[position]?.classList.remove("current");
    position = (position + 1) % marks.length;
    marks[position].classList.add("current");
    marks[position].scrollIntoView({ block: "center" });
  };
  const isLong = body.scrollHeight > body.clientHeight;
  return (
    isLong &&
    marks.length > 0 &&
    button(`Next of ${counted(marks.length, "match", "matches")}`, step, { class: "quiet" })
  );
}

export class Reader {
  #dialog = null;
  #key = "";
  #on;

  /** `on` is as for a hit in a list. */
  constructor(on) {
    this.#on = on;
  }

  /** An empty key closes it. */
  async show(findings, key) {
    if (key === this.#key) return;
    this.#key = key;
    this.#dialog?.close();
    this.#dialog = null;
    if (!key) return;
    const heading = el("p", { id: "reader-heading", dir: "auto" }, "Document");
    const body = el("section", { "aria-busy": "true", tabindex: -1, autofocus: true });
    const dialog = (this.#dialog = openDialog("reader", el("header", {}, heading, closeButton()), body));
    dialog.addEventListener("close", () => dialog === this.#dialog && this.#on.open(""));
    try {
      const document = await findings.documentAt(key);
      if (document) setChildren(heading, unmarked(headed(document).title));
      setChildren(
        body,
        document
          ? article(document, this.#on)
          : placard("This document is gone", "Close it, and search again."),
      );
      heading.after(matchStepper(body) || "");
    } catch (error) {
      if (isCancelled(error)) return;
      const retry = () => {
        this.#key = "";
        this.show(findings, key);
      };
      setChildren(body, failurePlacard(error, button("Try again", retry)));
    }
    body.ariaBusy = "false";
  }
}
