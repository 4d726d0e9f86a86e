// Draws a specification with the real Vega, set up as OpenSearch Dashboards sets it up.
// Standard input: the specification, with its data in place. Standard output: what was drawn.
import { json } from "node:stream/consumers";
import * as vega from "vega";
import { expressionInterpreter } from "vega-interpreter";

const filters = [];
vega.expressionFunction("opensearchDashboardsAddFilter", (query, index, alias) =>
  filters.push({ query, alias }),
);

const complaints = [];
const logger = vega.logger(vega.Warn, undefined, (method, level, details) =>
  complaints.push([...details].join(" ")),
);
const fitted = { autosize: { type: "fit", contains: "padding" }, width: "container", height: "container" };
const runtime = vega.parse({ ...(await json(process.stdin)), ...fitted }, {}, { ast: true });
const view = new vega.View(runtime, { renderer: "none", expr: expressionInterpreter, logger });
await view.width(900).height(500).runAsync();

const shapes = view.scenegraph().root.items[0].items.find((mark) => mark.name === "topic").items;
const report = {
  svg: await view.toSVG(),
  shapes: shapes.map(({ datum: { label, hits, depth, time }, y, width, height }) => ({
    label,
    hits,
    depth,
    time,
    y,
    width,
    height,
  })),
};
if (shapes.length) {
  // With no screen, the click goes straight to where the renderer would send it.
  for (const { handler } of view._handler.handlers("click")) handler(new Event("click"), shapes[0]);
  await view.runAsync();
}
console.log(JSON.stringify({ ...report, filters, complaints }));
