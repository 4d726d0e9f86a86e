// Where to search: an index from the list, a name typed in, or the sources of a meta-search.
import { el, setChildren } from "../views/dom.js";
import { ask } from "./api.js";

// No index name begins with an underscore.
const ALL_SOURCES = "_sources";
const TYPED = "_typed";

async function indexNames() {
  const { aliases, data_streams = [], indices } = await ask({ path: "_resolve/index/*" });
  const open = indices.filter((index) => !index.attributes.includes("closed"));
  return [...aliases, ...data_streams, ...open]
    .map(({ name }) => name)
    .filter((name) => !name.startsWith("."));
}

export class Picker {
  #list = el("select", { "aria-label": "Index", hidden: true, onchange: () => this.#picked() });
  #typed = el("input", {
    "aria-label": "Index name",
    placeholder: "Index",
    spellcheck: "false",
    autocapitalize: "off",
  });
  element = el("div", { class: "picker" }, this.#list, this.#typed);
  indices = [];
  sources = [];
  #choose;

  constructor(choose) {
    this.#choose = choose;
  }

  /** A caller may be allowed to search and to list nothing; then the name is typed. */
  async load() {
    [this.indices, this.sources] = await Promise.all([
      indexNames().catch(() => []),
      ask({ path: "_shoc/metasearch" }).then(
        ({ sources }) => sources,
        () => [],
      ),
    ]);
    setChildren(
      this.#list,
      this.indices.sort().map((name) => el("option", { value: name }, name)),
      this.sources.length > 0 && el("option", { value: ALL_SOURCES }, "All sources"),
      el("option", { value: TYPED }, "Another index…"),
    );
    this.#list.hidden = this.#list.length === 1;
  }

  show({ index, sources }) {
    const listed = sources.length ? ALL_SOURCES : index || this.indices[0] || ALL_SOURCES;
    this.#list.value = listed;
    if (this.#list.value !== listed) this.#list.value = TYPED;
    if (document.activeElement !== this.#typed) this.#typed.value = index;
    this.#typed.hidden = this.#isListed();
  }

  /** The part of the state that says where to search. Of the sources, those `chosen` before are kept. */
  choice(chosen = []) {
    if (!this.#isListed()) return { index: this.#typed.value.trim(), sources: [] };
    if (this.#list.value === ALL_SOURCES)
      return { index: "", sources: chosen.length ? chosen : this.sources };
    return { index: this.#list.value, sources: [] };
  }

  focus() {
    this.#typed.focus();
  }

  #isListed() {
    return !this.#list.hidden && this.#list.value !== TYPED;
  }

  #picked() {
    this.#typed.hidden = this.#isListed();
    if (this.#isListed()) this.#choose(this.choice());
    else this.#typed.select();
  }
}
