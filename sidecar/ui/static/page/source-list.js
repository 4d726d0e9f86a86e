// How each source of a meta-search fared, with a box to leave it out.
import { counted, el } from "../views/dom.js";

function outcomeOf({ forbidden, error, hits, total = hits }) {
  if (forbidden) return "no access";
  return error ? "no answer" : counted(total, "hit");
}

export function sourceList(names, chosen, reports, choose) {
  return names.map((name) => {
    const report = reports.find((each) => each.name === name);
    const checked = chosen.includes(name);
    const onchange = () => choose(names.filter((each) => (each === name) !== chosen.includes(each)));
    return el(
      "label",
      { class: report?.error && !report.forbidden ? "source-status failed" : "source-status" },
      el("input", {
        type: "checkbox",
        id: `source-${name}`,
        checked,
        disabled: checked && chosen.length === 1,
        onchange,
      }),
      name,
      report && el("small", { title: `${report.took} ms` }, outcomeOf(report)),
    );
  });
}
