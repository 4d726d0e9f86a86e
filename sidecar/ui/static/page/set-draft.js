/**
 * A topic set in the making: the topics that were found, and the reader's edits to them.
 *
 * @typedef {{label?: string, dropped?: boolean, into?: string}} Edit  `into` is the id of a sibling
 */

const FORMAT = 1;

export class Draft {
  #storageKey;
  #edits;

  /** Edits last as long as the browser's tab, so that the reader can leave to look at a topic's hits. */
  constructor(topics, storageKey) {
    this.topics = topics.filter((topic) => !topic.other);
    this.#storageKey = storageKey;
    this.#edits = JSON.parse(sessionStorage.getItem(storageKey) ?? "{}");
  }

  edit(topic, changes) {
    this.#edits[topic.id] = { ...this.#edits[topic.id], ...changes };
    sessionStorage.setItem(this.#storageKey, JSON.stringify(this.#edits));
  }

  reset() {
    this.#edits = {};
    sessionStorage.removeItem(this.#storageKey);
  }

  siblingsOf(topic) {
    return topic.parent?.children ?? this.topics;
  }

  isKept(topic) {
    return !this.#edits[topic.id]?.dropped && (!topic.parent || this.isKept(topic.parent));
  }

  /** The kept sibling that it was merged into, or null. */
  targetOf(topic) {
    const target = this.siblingsOf(topic).find((each) => each.id === this.#edits[topic.id]?.into);
    return target && this.isKept(target) ? target : null;
  }

  /** What had been merged into `topic` follows it, so there is never a chain. */
  merge(topic, target) {
    const followers = target
      ? this.siblingsOf(topic).filter((each) => this.#edits[each.id]?.into === topic.id)
      : [];
    for (const each of [topic, ...followers]) this.edit(each, { into: target?.id });
  }

  labelOf(topic) {
    const named = this.targetOf(topic) ?? topic;
    return this.#edits[named.id]?.label?.trim() || named.label;
  }

  /** In a set, siblings with one label are one topic. That is all there is to a merge. */
  mergedWith(topic) {
    return this.siblingsOf(topic).filter(
      (each) => this.isKept(each) && this.labelOf(each) === this.labelOf(topic),
    );
  }

  /** The file's text. `about` has its `indices`, `fields` and `within`. */
  write(about) {
    const entry = (topic, label, subtopics) => ({
      id: topic.id,
      label,
      ...topic.rule,
      subtopics: subtopics.length ? subtopics : undefined,
    });
    const edited = (topics) =>
      topics
        .filter((topic) => this.isKept(topic))
        .map((topic) => entry(topic, this.labelOf(topic), edited(topic.children)));
    const asFound = (topics) => topics.map((topic) => entry(topic, topic.label, asFound(topic.children)));
    // `found` tells `shoc topics fit --update` which topics were dropped on purpose.
    return `${JSON.stringify({ format: FORMAT, ...about, topics: edited(this.topics), found: asFound(this.topics) }, null, 2)}\n`;
  }
}
