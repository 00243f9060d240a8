// All that a page knows is in one state, and each part of the page is a function of some of its members.

import { refill } from "./dom.js";

/** @import { Child } from "./dom.js" */

/** @template {object} S */
export class Store {
  /** @type {{ keys: (keyof S)[], listener: (state: S) => unknown }[]} */
  #watchers = [];

  /** @param {S} state */
  constructor(state) {
    /** Replaced by set(), and never changed in place. */
    this.state = state;
  }

  /** @param {Partial<S>} changes which are drawn together */
  set(changes) {
    const before = this.state;
    this.state = { ...before, ...changes };
    for (const { keys, listener } of this.#watchers) {
      if (keys.some((key) => before[key] !== this.state[key])) listener(this.state);
    }
  }

  /**
   * Calls a listener now, and whenever one of these members changes.
   * @template {keyof S} K
   * @param {K[]} keys
   * @param {(state: Pick<S, K>) => unknown} listener
   */
  watch(keys, listener) {
    this.#watchers.push({ keys, listener });
    listener(this.state);
  }

  /**
   * Keeps an element filled with what a view makes of these members.
   * @template {Element} E
   * @template {keyof S} K
   * @param {E} element
   * @param {K[]} keys
   * @param {(state: Pick<S, K>) => Child} view
   */
  draw(element, keys, view) {
    this.watch(keys, (state) => refill(element, view(state)));
    return element;
  }
}
