// The explorer's own controls inside the workspace: see `Surroundings` in workspace.js.
import { UNSELECTED } from "../state.js";
import { button, counted, el } from "../views/dom.js";

const FEWEST_TO_CLUSTER = 4;
const SORT_NAMES = [
  ["", "Best match"],
  ["newest", "Newest first"],
  ["oldest", "Oldest first"],
];

/** `hideLabel` and `change` are the page's. */
export function surroundings({ findings, trail, notes }, state, { change, hideLabel }) {
  const names = ["All results", ...trail.map((step) => `Within ${step.label}`)];
  const within = (topic) => [
    ...state.within.slice(0, trail.length),
    { topic: topic.path, options: state.options },
  ];
  const isCut = state.view === "trends" && findings.timeline && findings.counted < findings.total;
  return {
    root: names.at(-1),
    trail: trail.map(({ back }, depth) =>
      button(names[depth], () => change({ ...UNSELECTED, ...back }), { dir: "auto" }),
    ),
    coverage: coverage(findings, change),
    notes: [...notes, isCut && ["These trends cover only the best hits. ", coverage(findings, change)]],
    actionsFor: (topic) => [
      topic?.count >= FEWEST_TO_CLUSTER &&
        button("Cluster within", () => change({ ...UNSELECTED, within: within(topic) }), {
          title: "Find topics among these hits alone",
        }),
      topic &&
        !topic.other &&
        button("Hide this label", () => hideLabel(topic), { title: "Its hits are grouped again without it" }),
      findings.search?.timeField && sorter(state.sort, change),
    ],
  };
}

/** Switches between topics of the best hits and topics of every match, where the two differ. */
function coverage({ search, topics, counted: covered, total }, change) {
  if (!search || !topics.length) return null;
  const { scope, ...options } = search.state.options;
  const switcher = (label, changed) =>
    button(label, () => change({ ...UNSELECTED, options: changed }), { class: "link" });
  if (covered < total) return switcher(`Count all ${counted(total, "hit")}`, { ...options, scope: "all" });
  return scope === "all" && search.parsed && switcher("Only the best hits", options);
}

function sorter(sort, change) {
  return el(
    "select",
    { id: "sort", "aria-label": "Sort", onchange: ({ target }) => change({ sort: target.value, page: 1 }) },
    SORT_NAMES.map(([value, name]) => el("option", { value, selected: value === sort }, name)),
  );
}
