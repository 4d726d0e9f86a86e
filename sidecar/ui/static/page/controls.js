// A form control for one option, chosen by its JSON schema.
// Each gives `{nodes, show(value, fallback)}` and calls `set` with a value, or with undefined for the default.
import { el } from "../views/dom.js";

/** The schema without its `null` branch; of a name or a list of names, the list. */
export function plainSchema(schema) {
  const branches = schema.anyOf?.filter((branch) => branch.type !== "null") ?? [];
  return { ...schema, ...(branches.find((branch) => branch.type === "array") ?? branches[0]) };
}

function choiceControl(id, schema, set) {
  const onchange = () => set(list.value === schema.default ? undefined : list.value);
  const list = el(
    "select",
    { id, onchange },
    schema.enum.map((value) => el("option", {}, value)),
  );
  return { nodes: list, show: (value) => (list.value = value ?? schema.default) };
}

function switchControl(id, schema, set) {
  const box = el("input", {
    id,
    type: "checkbox",
    onchange: () => set(box.checked === schema.default ? undefined : box.checked),
  });
  return { nodes: box, show: (value) => (box.checked = value ?? schema.default) };
}

function numberControl(id, schema, set) {
  const step = schema.type === "integer" ? 1 : 0.01;
  const range = { min: schema.minimum ?? schema.exclusiveMinimum + step, max: schema.maximum, step };
  const commit = () => box.reportValidity() && set(box.value === "" ? undefined : box.valueAsNumber);
  const box = el("input", {
    id,
    type: "number",
    ...range,
    placeholder: schema.default ?? "auto",
    onchange: commit,
  });
  if (step === 1) return { nodes: box, show: (value) => (box.value = value ?? "") };
  const oninput = () => (box.value = slider.value);
  const slider = el("input", {
    type: "range",
    ...range,
    "aria-labelledby": `${id}-label`,
    oninput,
    onchange: commit,
  });
  return {
    nodes: [box, slider],
    show(value) {
      box.value = slider.value = value ?? schema.default ?? "";
      slider.classList.toggle("unset", box.value === "");
    },
  };
}

function linesControl(id, schema, set) {
  const asLines = (entries) =>
    [entries ?? []]
      .flat()
      .map((entry) => [entry].flat().join(", "))
      .join("\n");
  const onchange = () => {
    const lines = box.value
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
    set(lines.length ? lines : undefined);
  };
  const placeholder = asLines(schema.default) || "One a line";
  const box = el("textarea", { id, rows: 2, placeholder, spellcheck: "false", onchange });
  return { nodes: box, show: (value) => (box.value = asLines(value)) };
}

function textControl(id, schema, set, suggestions) {
  const onchange = () => {
    const text = box.value.trim();
    const names = text
      .split(",")
      .map((name) => name.trim())
      .filter(Boolean);
    set(text === "" ? undefined : schema.type === "array" ? names : text);
  };
  const box = el("input", { id, list: suggestions, spellcheck: "false", autocapitalize: "off", onchange });
  return {
    nodes: box,
    show(value, fallback) {
      box.value = [value ?? []].flat().join(", ");
      box.placeholder = [fallback ?? schema.default ?? []].flat().join(", ");
    },
  };
}

/** `suggestions` is the id of a datalist, for an option that names fields. */
export function controlFor(id, schema, set, suggestions) {
  if (schema.enum) return choiceControl(id, schema, set);
  if (schema.type === "boolean") return switchControl(id, schema, set);
  if (schema.type === "integer" || schema.type === "number") return numberControl(id, schema, set);
  if (schema.type === "array" && !suggestions) return linesControl(id, schema, set);
  return textControl(id, schema, set, suggestions);
}
