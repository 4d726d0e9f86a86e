// Elements are built from text nodes, never parsed from strings, so no text can become markup.
import { splitAtMarks } from "../findings/marks.js";

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/gu;

function fillElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") setStyle(element, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return setChildren(element, ...children);
}

/** Children may be nested in arrays; `false`, null and "" are left out. */
export function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** The content security policy forbids style attributes, but not this. */
export function setStyle(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
}

export function el(tag, attributes = {}, ...children) {
  return fillElement(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fillElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(label, onclick, attributes = {}) {
  return el("button", { type: "button", onclick, ...attributes }, label);
}

/** A whole-pane message: nothing found, an error, a welcome. */
export function placard(heading, ...paragraphs) {
  return el(
    "div",
    { class: "placard" },
    el("h2", {}, heading),
    paragraphs.filter(Boolean).map((paragraph) => el("p", {}, paragraph)),
  );
}

/** A request's failure: what to do about it, and the server's own words. */
export function failurePlacard(error, ...buttons) {
  const detail = error.detail && el("p", { class: "detail" }, error.detail);
  const page = placard(error.heading ?? "Something went wrong", error.message, buttons);
  page.append(detail || "");
  page.classList.add("failure");
  page.role = "alert";
  return page;
}

/** True of a request that was ended because nobody waits for it any more. */
export function isCancelled(error) {
  return error.name === "AbortError";
}

/** A modal dialog, which leaves the page when it is closed. */
export function openDialog(name, ...content) {
  const dialog = el("dialog", { class: name, "aria-labelledby": `${name}-heading` }, content);
  dialog.addEventListener("close", () => dialog.remove());
  // A press outside the dialog lands on its backdrop, which counts as the dialog itself.
  dialog.addEventListener("pointerdown", (event) => event.target === dialog && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function closeButton() {
  return button("×", ({ target }) => target.closest("dialog").close(), {
    class: "quiet close",
    "aria-label": "Close",
  });
}

export function saveFile(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  el("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export function markedNodes(text) {
  return splitAtMarks(text).map((part, position) => (position % 2 ? el("mark", {}, part) : part));
}

/** By most of its letters. `dir="auto"` goes by the first, which is often that of a product's name. */
export function directionOf(text) {
  const [backwards, letters] = [RIGHT_TO_LEFT, /\p{L}/gu].map(
    (script) => text.slice(0, 1000).match(script)?.length ?? 0,
  );
  return backwards > letters / 2 ? "rtl" : "ltr";
}

export function number(count) {
  return count.toLocaleString("en");
}

export function counted(count, noun, plural = `${noun}s`) {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

/** In UTC, in which the backend reads a date without a time. */
export function day(date) {
  const time = new Date(date);
  return isNaN(time) ? date : time.toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
}
