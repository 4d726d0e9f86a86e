// The script of a saved report. Its data is in the page, and the reader's place is after the `#` of its address.
import { HeldFindings, textOf } from "./findings/held.js";
import { matcherFor } from "./query/matching.js";
import { parseQuery } from "./query/syntax.js";
import { readState, UNSELECTED, writeState } from "./state.js";
import { counted, placard, setChildren } from "./views/dom.js";
import { Workspace } from "./views/workspace.js";

const [data, form, queryBox, stage] = ["report", "search", "query", "stage"].map((id) =>
  document.getElementById(id),
);
const { documents, result } = JSON.parse(data.textContent);
const rows = documents.map((row, key) => ({ ...row, key, origin: `id ${row.id}` }));
const workspace = new Workspace({ change, firstView: "treemap" });
let state;
let found = { q: null };

function change(changes) {
  const fragment = `#${writeState({ ...state, ...changes })}`;
  if (fragment !== location.hash) history.pushState(null, "", fragment);
  draw();
}

/** The topics stay as they were found, and count the rows that match. */
function findingsFor(q) {
  if (q !== found.q) {
    const matches = matcherFor(parseQuery(q));
    found = {
      q,
      findings: new HeldFindings(q ? rows.filter((row) => matches(textOf(row))) : rows, result, q),
    };
  }
  return found.findings;
}

function draw() {
  state = readState(location.hash.slice(1));
  const findings = findingsFor(state.q ?? "");
  stage.ariaBusy = "false";
  if (state.q && !findings.total) {
    workspace.leave();
    const searched = `Searched the ids, titles, text and other columns of ${counted(rows.length, "row")}.`;
    return setChildren(stage, placard(`Nothing matches “${state.q}”`, searched));
  }
  if (!workspace.element.isConnected) setChildren(stage, workspace.element);
  workspace.show(findings, state);
}

function arrive() {
  draw();
  queryBox.value = state.q ?? "";
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  change({ ...UNSELECTED, q: queryBox.value || null });
});
addEventListener("popstate", arrive);
arrive();
