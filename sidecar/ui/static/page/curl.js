// The request behind the page, as a command for a POSIX shell.
import { addressOf } from "../backend/api.js";
import { closeButton, el, openDialog } from "../views/dom.js";

function shellWord(text) {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

function curlCommand({ path, body }) {
  // JSON escapes only the oldest control characters; the rest could still act on a terminal.
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const json = JSON.stringify(body).replace(/\p{C}/gu, (character) =>
    character.split("").map(escaped).join(""),
  );
  return `curl -sS ${shellWord(addressOf(path))} \\\n  -H 'Content-Type: application/json' \\\n  --data-binary ${shellWord(json)}`;
}

/** Shows the command too: a page served over plain http has no access to the clipboard. */
export async function copyAsCurl(request) {
  const command = curlCommand(request);
  const copied = await navigator.clipboard?.writeText(command).then(
    () => true,
    () => false,
  );
  const text = el("textarea", { readonly: true, rows: 10, "aria-label": "The command" }, command);
  openDialog(
    "curl",
    el(
      "header",
      {},
      el("h2", { id: "curl-heading" }, copied ? "Copied to the clipboard" : "Copy this command"),
      closeButton(),
    ),
    el("section", {}, text),
    el(
      "footer",
      {},
      el("p", {}, "It holds no credentials. Add ", el("code", {}, "-u USER"), " if you need them."),
    ),
  );
  text.select();
  text.scrollTop = 0;
}
