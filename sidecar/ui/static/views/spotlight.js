// Pointing at a topic or a hit in one view lights it in the others.
// An element tells what it stands for by `data-topic` (topic ids with spaces between) and `data-hit`.

export function linkOnHover(root) {
  let lit = [];

  function light(target) {
    for (const element of lit) element.classList.remove("lit");
    const { hit, topic = "" } = target?.closest("[data-topic]")?.dataset ?? {};
    const ofTopics = topic
      .split(" ")
      .filter(Boolean)
      .map((id) => `[data-topic~="${CSS.escape(id)}"]`);
    // A hit lights itself and its topics, not their other hits.
    const selectors =
      hit === undefined
        ? ofTopics
        : [
            `[data-hit="${CSS.escape(hit)}"]`,
            ...ofTopics.map((selector) => `${selector}:not([data-hit], .chip)`),
          ];
    lit = selectors.length ? root.querySelectorAll(selectors.join(",")) : [];
    for (const element of lit) element.classList.add("lit");
  }

  root.addEventListener("pointerover", (event) => light(event.target));
  root.addEventListener("pointerleave", () => light(null));
}
