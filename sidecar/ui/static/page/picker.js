// Where to search: an index from the list, a name typed in, or the sources of a meta-search.
import { ask } from "../backend/api.js";
import { button, el, setChildren } from "../views/dom.js";

const ALL_SOURCES = "All sources";

const LISTINGS = {
  async indices() {
    const {
      aliases,
      data_streams = [],
      indices,
    } = await ask({ path: "_resolve/index/*" }, { lasting: true });
    const open = indices.filter((index) => !index.attributes.includes("closed"));
    const names = [...aliases, ...data_streams, ...open].map(({ name }) => name);
    return names.filter((name) => !name.startsWith(".")).sort();
  },
  async sources() {
    return (await ask({ path: "_shoc/metasearch" }, { lasting: true })).sources;
  },
};
// A caller may be allowed to search and to list nothing. That is no failure: the name is then typed.
const REFUSALS = [400, 403, 404, 405];

export class Picker {
  #summary = el("summary", { title: "Choose where to search" });
  #typed = el("input", {
    "aria-label": "Index name",
    placeholder: "Name or pattern",
    spellcheck: "false",
    autocapitalize: "off",
    oninput: () => this.#offer(),
    onkeydown: (event) => event.key === "Enter" && this.#chooseTyped(event),
  });
  #choices = el("div", { class: "choices" });
  element = el(
    "details",
    { class: "picker", ontoggle: () => this.element.open && this.#opened() },
    this.#summary,
    el("div", { class: "menu" }, this.#typed, this.#choices),
  );
  #listings = {};
  #places = {};
  #choose;

  /** `choose` receives the part of the state that says where to search. */
  constructor(choose) {
    this.#choose = choose;
    const closeUnlessInside = ({ target }) => this.element.contains(target) || (this.element.open = false);
    addEventListener("pointerdown", closeUnlessInside);
    addEventListener("focusin", closeUnlessInside);
    this.element.addEventListener("keydown", (event) => event.key === "Escape" && this.#close());
  }

  /**
   * The `indices` or the `sources`, or null if the caller may not see them. Many may not, so they are
   * asked for only when they are needed. A failure or an empty list is asked for again next time.
   */
  list(kind) {
    const forget = () => delete this.#listings[kind];
    return (this.#listings[kind] ??= LISTINGS[kind]().then(
      (names) => {
        if (!names.length) forget();
        return names;
      },
      (error) => {
        if (REFUSALS.includes(error.status)) return null;
        forget();
        throw error;
      },
    ));
  }

  show({ index, sources }) {
    const name = sources.length ? ALL_SOURCES : index || "Choose an index";
    setChildren(this.#summary, el("span", {}, name)).ariaLabel = `Search in: ${name}`;
  }

  async #opened() {
    this.#typed.value = "";
    if (matchMedia("(pointer: fine)").matches) this.#typed.focus();
    this.#choices.ariaBusy = "true";
    try {
      this.#places = { indices: await this.list("indices"), sources: await this.list("sources") };
      this.#offer();
    } catch (error) {
      setChildren(this.#choices, el("p", {}, `${error.heading}. ${error.message}`));
    }
    this.#choices.ariaBusy = "false";
  }

  #offer() {
    const { indices, sources } = this.#places;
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
