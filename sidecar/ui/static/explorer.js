// The explorer's page: a change goes into the URL, and the page is drawn from the URL.
import { facetsFor, fieldsOf, forgetSearches, searchFor, stopSearching, turnTo } from "./backend/searches.js";
import { suggestQuery } from "./backend/spelling.js";
import { copyAsCurl } from "./page/curl.js";
import { Filters } from "./page/filters.js";
import {
  didYouMean,
  nothingFound,
  nowhereToSearch,
  skeleton,
  stillSearching,
  stopped,
  welcome,
} from "./page/messages.js";
import { Picker } from "./page/picker.js";
import { refinements, unordered } from "./page/refinements.js";
import { editTopicSet } from "./page/set-editor.js";
import { sourceList } from "./page/source-list.js";
import { surroundings } from "./page/surroundings.js";
import { Tuning } from "./page/tuning.js";
import { readState, UNFILTERED, UNSELECTED, UNTUNED, writeState } from "./state.js";
import { button, failurePlacard, isCancelled, setChildren } from "./views/dom.js";
import { Workspace } from "./views/workspace.js";

const PATIENCE_MS = 4000;
const FEW_HITS = 5; // with fewer, a typo is looked for

const [home, form, queryBox, stage, sourceBar, refinementBar, statusBar, panel, panelToggle] =
  "home search query stage sources refinements status tuning tune"
    .split(" ")
    .map((id) => document.getElementById(id));
const picker = new Picker(moveTo);
const tuning = new Tuning(panel, refine, togglePanel);
const filters = new Filters((changesTo) => refine(changesTo(state)));
const setSaver = button("Save topics", () => workspace.act(editTopicSet), {
  class: "quiet",
  title: "Rename, merge or drop topics, and download them as a topic set",
});
const workspace = new Workspace({
  change,
  firstView: "tree",
  tools: [
    setSaver,
    button("Copy as curl", () => workspace.act(({ request }) => copyAsCurl(request)), { class: "quiet" }),
  ],
  filters: filters.element,
  filter: (tag) => refine({ filters: [...new Set([...state.filters, tag])] }),
  narrow: (from, to, isCompared) =>
    refine({
      from,
      to,
      ...(isCompared && { view: "", options: { ...state.options, scope: "all", order: "lift" } }),
    }),
  settled: () => drawing.then(() => workspace.element.isConnected && stage.ariaBusy === "false"),
});
let state;
let drawing;

function change(changes) {
  const address = `?${writeState({ ...state, ...changes })}`;
  if (address !== location.search) history.pushState(null, "", address);
  redraw();
}

/** A change after which the topics are others. */
function refine(changes) {
  change({ ...UNSELECTED, ...changes });
}

function search(q, changes = {}) {
  queryBox.value = q;
  forgetSearches();
  refine({ within: [], q, ...changes });
}

/** Field names, filters and options suit the place that they were chosen for. */
function moveTo(place) {
  const isOther = Boolean(state.index || state.sources.length) && place.index !== state.index;
  const changes = { ...place, ...(isOther && { ...UNTUNED, ...UNFILTERED, sort: "" }) };
  if (state.q === null && !queryBox.value) change(changes);
  else search(queryBox.value, changes);
  queryBox.focus();
}

async function standingLabels() {
  return (await tuning.defaultOf("exclude_labels").catch(() => null)) ?? [];
}

async function hideLabel(topic) {
  const hidden = state.options.exclude_labels ?? (await standingLabels());
  refine({ options: { ...state.options, exclude_labels: [hidden, topic.label].flat() } });
}

function togglePanel() {
  panel.hidden = !panel.hidden;
  panelToggle.ariaExpanded = String(!panel.hidden);
  (panel.hidden ? panelToggle : panel).focus({ preventScroll: true });
  showTuning();
}

async function showTuning() {
  if (panel.hidden) return;
  const discovered = state.index ? await fieldsOf(state.index).catch(() => null) : null;
  await tuning.show(state, discovered);
}

function present(content) {
  if (content !== workspace.element) workspace.leave();
  if (content.parentNode !== stage) setChildren(stage, content);
}

/** The sources of a meta-search, with how each fared once that is known. */
async function showSources(wanted, reports = []) {
  // After a failure no more is asked, so that a wrong password counts once.
  const mayAsk = wanted.sources.length > 0 && (reports.length > 0 || wanted.q === null);
  const known = mayAsk ? await picker.list("sources").catch(() => null) : null;
  if (wanted !== state) return;
  const names = [...new Set([...(known ?? []), ...state.sources])];
  const focused = sourceBar.querySelector(":focus")?.id;
  const choose = (sources) => refine({ within: [], sources });
  setChildren(sourceBar, sourceList(names, state.sources, reports, choose));
  if (focused) document.getElementById(focused)?.focus();
}

async function showRefinements(wanted) {
  const standing = wanted.options.exclude_labels ? await standingLabels() : [];
  if (wanted !== state) return;
  const hadFocus = refinementBar.querySelector(":focus-visible");
  setChildren(refinementBar, state.q !== null && refinements(state, standing, refine));
  if (hadFocus) (refinementBar.firstChild ?? queryBox).focus();
}

/** Filters and a suggestion follow the hits, and their failure takes nothing from them. */
async function showExtras(findings, wanted) {
  if (!findings.search) return filters.show({ facets: [], span: null }, { ...wanted, ...UNFILTERED });
  const isCurrent = () => wanted === state;
  await Promise.all([
    findings.total > 0 &&
      facetsFor(findings).then(
        (summary) => isCurrent() && filters.show(summary, wanted),
        (error) => isCurrent() && !isCancelled(error) && filters.fail(error, redraw),
      ),
    findings.total < FEW_HITS &&
      suggestQuery(findings.search, findings.total).then(
        (found) => found && isCurrent() && setChildren(statusBar, didYouMean(found, search)),
        () => {},
      ),
  ]);
}

/** Resolves to the findings that it shows, if any. */
async function showSearch(wanted) {
  if (!wanted.index && !wanted.sources.length) return showFirstPlace(wanted);
  if (wanted.q === null) return present(welcome(() => search("")));
  if (!workspace.element.isConnected) present(skeleton());
  const found = await searchFor(wanted);
  if (wanted !== state) return;
  const { findings } = found;
  setSaver.hidden = !findings.search || !findings.topics.length;
  const unfilter = () => refine({ ...UNFILTERED, options: unordered(state.options) });
  present(findings.total ? workspace.element : nothingFound(state, findings, unfilter));
  if (findings.total)
    await workspace.show(findings, state, surroundings(found, state, { change, hideLabel }));
  return findings;
}

/** A link without a place, such as a browser's search shortcut, means the first on offer. */
async function showFirstPlace(wanted) {
  const indices = await picker.list("indices");
  const sources = indices?.length ? [] : ((await picker.list("sources")) ?? []);
  if (wanted !== state) return;
  const place = { index: indices?.[0] ?? "", sources };
  const typeName = () => (picker.element.open = true);
  if (!place.index && !sources.length) return present(nowhereToSearch(indices !== null, redraw, typeName));
  history.replaceState(null, "", `?${writeState({ ...state, ...place })}`);
  redraw();
}

function showFailure(error) {
  if (isCancelled(error)) return present(stopped(redraw));
  const plain = { ...UNSELECTED, ...UNTUNED, ...UNFILTERED, within: [] };
  const mayBeOurs =
    error.status === 400 && writeState({ ...state, ...plain }) !== writeState({ ...state, ...UNSELECTED });
  const startOver = mayBeOurs && button("Search without filters and tuning", () => change(plain));
  present(failurePlacard(error, button("Try again", redraw, { class: "primary" }), startOver));
}

async function draw() {
  const wanted = (state = readState(location.search));
  turnTo(wanted);
  document.title = [wanted.topic.at(-1), wanted.q, "Topic explorer"].filter(Boolean).join(" – ");
  // The way home keeps all that makes this a team's own page.
  const options = unordered(wanted.within[0]?.options ?? wanted.options);
  home.search = writeState({ ...wanted, ...UNSELECTED, ...UNFILTERED, options, within: [], q: null });
  picker.show(wanted);
  if (!wanted.sources.length) setChildren(sourceBar);
  showRefinements(wanted);
  showTuning();
  setChildren(statusBar);
  document.body.ariaBusy = stage.ariaBusy = "true";
  const timer = setTimeout(
    () => wanted === state && setChildren(statusBar, stillSearching(stopSearching)),
    PATIENCE_MS,
  );
  const findings = await showSearch(wanted).catch((error) => void (wanted === state && showFailure(error)));
  clearTimeout(timer);
  if (wanted !== state) return;
  setChildren(statusBar);
  stage.ariaBusy = "false";
  const extras = [showSources(wanted, findings?.sources), findings && showExtras(findings, wanted)];
  Promise.all(extras).then(() => wanted === state && (document.body.ariaBusy = "false"));
}

function redraw() {
  drawing = draw();
}

/** On arriving, and on Back, the box shows the query of the results and nothing that was typed since. */
function arrive() {
  redraw();
  queryBox.value = state.q ?? "";
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  search(queryBox.value);
});
panelToggle.addEventListener("click", togglePanel);
panel.addEventListener("keydown", (event) => event.key === "Escape" && togglePanel());
addEventListener("popstate", arrive);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input:not([type=checkbox]), textarea, select, dialog"))
    return;
  event.preventDefault();
  queryBox.focus();
  queryBox.select();
});

form.prepend(picker.element);
arrive();
if (state.q === null) queryBox.focus();
