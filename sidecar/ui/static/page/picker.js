// Where to search: an index from the list, a name typed in, or the sources of a meta-search.
import { ask } from "../backend/api.js";
import { button, el, setChildren } from "../views/dom.js";

const ALL_SOURCES = "All sources";

async function indexNames() {
  const { aliases, data_streams = [], indices } = await ask({ path: "_resolve/index/*" }, { lasting: true });
  const open = indices.filter((index) => !index.attributes.includes("closed"));
  const names = [...aliases, ...data_streams, ...open].map(({ name }) => name);
  return names.filter((name) => !name.startsWith(".")).sort();
}

async function sourceNames() {
  return (await ask({ path: "_shoc/metasearch" }, { lasting: true })).sources;
}

/** A caller may be allowed to search and to list nothing. That is no failure: the name is then typed. */
async function unlessRefused(listing) {
  return listing.catch((error) => {
    if ([403, 404, 405].includes(error.status)) return null;
    throw error;
  });
}

export class Picker {
  #summary = el("summary", { title: "Choose where to search" });
  #typed = el("input", {
    "aria-label": "Index name",
    placeholder: "Name or pattern",
    spellcheck: "false",
    autocapitalize: "off",
    oninput: () => this.#list(),
    onkeydown: (event) => event.key === "Enter" && this.#chooseTyped(event),
  });
  #choices = el("div", { class: "choices" });
  element = el(
    "details",
    { class: "picker", ontoggle: () => this.element.open && this.#opened() },
    this.#summary,
    el("div", { class: "menu" }, this.#typed, this.#choices),
  );
  /** Each list is null if the caller may not see it. */
  places = { indices: null, sources: null };
  #loading = null;
  #choose;

  /** `choose` receives the part of the state that says where to search. */
  constructor(choose) {
    this.#choose = choose;
    const closeUnlessInside = ({ target }) => this.element.contains(target) || (this.element.open = false);
    addEventListener("pointerdown", closeUnlessInside);
    addEventListener("focusin", closeUnlessInside);
    this.element.addEventListener("keydown", (event) => event.key === "Escape" && this.#close());
  }

  /** Listing is refused to many readers, so it waits until it is needed. A failure is not kept. */
  load() {
    this.#loading ??= (async () => {
      const indices = await unlessRefused(indexNames());
      return (this.places = { indices, sources: await unlessRefused(sourceNames()) });
    })();
    this.#loading.catch(() => (this.#loading = null));
    return this.#loading;
  }

  /** The place for a link that names none, or null. */
  async firstPlace() {
    const { indices, sources } = await this.load();
    if (indices?.length) return { index: indices[0], sources: [] };
    if (sources?.length) return { index: "", sources };
    if (indices) this.#loading = null; // an index may be there next time
    return null;
  }

  show({ index, sources }) {
    const name = sources.length ? ALL_SOURCES : index || "Choose an index";
    setChildren(this.#summary, el("span", {}, name)).ariaLabel = `Search in: ${name}`;
  }

  async #opened() {
    this.#typed.value = "";
    if (matchMedia("(pointer: fine)").matches) this.#typed.focus();
    this.#choices.ariaBusy = "true";
    await this.load().then(
      () => this.#list(),
      (error) => setChildren(this.#choices, el("p", {}, `${error.heading}. ${error.message}`)),
    );
    this.#choices.ariaBusy = "false";
  }

  #list() {
    const { indices, sources } = this.places;
    const typed = this.#typed.value.trim();
    const choice = (label, place) => button(label, () => this.#pick(place), { class: "quiet" });
    const fitting = (indices ?? []).filter((name) => name.includes(typed.toLowerCase()));
    setChildren(
      this.#choices,
      !typed && sources?.length > 0 && choice(ALL_SOURCES, { index: "", sources }),
      fitting.map((index) => choice(index, { index, sources: [] })),
      typed && !fitting.includes(typed) && choice(`Search in “${typed}”`, { index: typed, sources: [] }),
      !typed && !fitting.length && el("p", {}, "Type the name of an index, and press Enter."),
    );
  }

  #chooseTyped(event) {
    event.preventDefault(); // or the search form would be sent too
    const index = this.#typed.value.trim();
    if (index) this.#pick({ index, sources: [] });
  }

  #pick(place) {
    this.#close();
    this.#choose(place);
  }

  #close() {
    this.element.open = false;
    this.#summary.focus();
  }
}
