// The explorer's page: a change goes into the URL, and the page is drawn from the URL.
import { copyAsCurl } from "./explorer/curl.js";
import { failure, nothingFound, skeleton, welcome } from "./explorer/messages.js";
import { Picker } from "./explorer/picker.js";
import { fieldsOf, findingsFor, forgetSearches } from "./explorer/searches.js";
import { sourceList } from "./explorer/source-list.js";
import { addressFor, readState } from "./explorer/state.js";
import { Tuning } from "./explorer/tuning.js";
import { button, setChildren } from "./views/dom.js";
import { Workspace } from "./views/workspace.js";

const UNSELECTED = { topic: [], page: 1 };
const UNTUNED = { options: {}, fields: "", link: "", within: [] };

const [form, queryBox, stage, sourceBar, panel, panelToggle] = [
  "search",
  "query",
  "stage",
  "sources",
  "tuning",
  "tune",
].map((id) => document.getElementById(id));
const workspace = new Workspace(change, [
  button("Copy as curl", () => copyAsCurl(shown.request), { class: "quiet" }),
]);
const picker = new Picker((place) => search(place));
const tuning = new Tuning(panel, (changes) => change({ ...UNSELECTED, ...changes }), togglePanel);
let state;
let shown = null; // the findings in the workspace

function change(changes) {
  const address = addressFor({ ...state, ...changes });
  if (address !== location.search) history.pushState(null, "", address);
  draw();
}

function search(place) {
  if (!place.index && !place.sources.length) return picker.focus();
  forgetSearches();
  // Field names and options suit the place that they were chosen for.
  const moved = state.q !== null && place.index !== state.index;
  change({ ...place, ...UNSELECTED, ...(moved && UNTUNED), within: [], q: queryBox.value });
}

async function hideLabel(topic) {
  const hidden = state.options.exclude_labels ?? (await tuning.defaultOf("exclude_labels").catch(() => []));
  change({ ...UNSELECTED, options: { ...state.options, exclude_labels: [hidden, topic.label].flat() } });
}

function actionsFor(topic) {
  const within = [...state.within, { topic: topic.path, options: state.options }];
  return [
    topic.count > 3 &&
      button("Cluster within", () => change({ ...UNSELECTED, within }), {
        title: "Find topics among these hits alone",
      }),
    !topic.other &&
      button("Hide this label", () => hideLabel(topic), { title: "Its hits are grouped again without it" }),
  ].filter(Boolean);
}

/** The breadcrumb's way back up through the topics that were dug into. */
function surroundings() {
  const names = ["All results", ...state.within.map((step) => `Within ${step.topic.at(-1)}`)];
  const trail = state.within.map(({ options }, depth) =>
    button(names[depth], () => change({ ...UNSELECTED, options, within: state.within.slice(0, depth) }), {
      dir: "auto",
    }),
  );
  return { root: names.at(-1), trail, actionsFor };
}

function present(content) {
  if (content.parentNode !== stage) setChildren(stage, content);
}

function showSources(reports = []) {
  const names = state.sources.length ? [...new Set([...picker.sources, ...state.sources])] : [];
  const focused = sourceBar.querySelector(":focus")?.id;
  setChildren(
    sourceBar,
    sourceList(names, state.sources, reports, (sources) => change({ ...UNSELECTED, within: [], sources })),
  );
  if (focused) document.getElementById(focused)?.focus();
}

async function showTuning() {
  if (panel.hidden) return;
  const discovered = state.index ? await fieldsOf(state.index).catch(() => null) : null;
  await tuning.show(state, discovered);
}

function togglePanel() {
  panel.hidden = !panel.hidden;
  panelToggle.ariaExpanded = String(!panel.hidden);
  (panel.hidden ? panelToggle : panel).focus({ preventScroll: true });
  showTuning();
}

async function showFindings(wanted) {
  if (!workspace.element.isConnected) present(skeleton());
  const findings = await findingsFor(wanted);
  if (wanted !== state) return;
  showSources(findings.sources);
  if (!findings.total) return present(nothingFound(state.q, findings.warnings));
  present(workspace.element);
  await workspace.show((shown = findings), state, surroundings());
}

async function draw() {
  const previous = state;
  const wanted = (state = readState());
  if (wanted.q !== previous?.q) queryBox.value = wanted.q ?? "";
  document.title = [wanted.topic.at(-1), wanted.q, "Topic explorer"].filter(Boolean).join(" – ");
  picker.show(wanted);
  showTuning();
  stage.ariaBusy = "true";
  try {
    if (wanted.q !== null && (wanted.index || wanted.sources.length)) await showFindings(wanted);
    else {
      showSources();
      present(welcome());
    }
  } catch (error) {
    if (wanted !== state) return;
    const isTuned = addressFor({ ...state, ...UNTUNED }) !== addressFor(state);
    showSources();
    present(failure(error, draw, isTuned && (() => change({ ...UNSELECTED, ...UNTUNED }))));
  }
  if (wanted === state) stage.ariaBusy = "false";
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  search(picker.choice(state.sources));
});
panelToggle.addEventListener("click", togglePanel);
panel.addEventListener("keydown", (event) => event.key === "Escape" && togglePanel());
addEventListener("popstate", draw);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  queryBox.select();
});

queryBox.before(picker.element);
draw();
if (state.q === null) queryBox.focus();
await picker.load();
picker.show(state);
// A link with a query and no index, such as a browser's search shortcut, means the first place on offer.
if (state.q !== null && !state.index && !state.sources.length) {
  history.replaceState(null, "", addressFor({ ...state, ...picker.choice() }));
}
if (state.q !== null && !state.index) draw();
