// The script of a saved report. Its data is in the page.
import { heldFindings } from "./views/held-findings.js";
import { Workspace } from "./views/workspace.js";

const report = JSON.parse(document.getElementById("report").textContent);
const reportFindings = heldFindings(report.documents, report.result);
const reportState = { view: "treemap", topic: [], page: 1 };
const reportWorkspace = new Workspace((changes) => {
  reportWorkspace.show(reportFindings, Object.assign(reportState, changes));
});

document.querySelector("main").append(reportWorkspace.element);
reportWorkspace.show(reportFindings, reportState);
