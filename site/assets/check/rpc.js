// Lets the reader choose which RPCs speak for the blockchain.

import { fill, h } from "../lib/dom.js";
import { codeField, fold, note } from "../lib/parts.js";

/** The choice lasts for the tab and no longer, since an RPC's address may hold a key. */
export class RPCChoice {
  #key;
  #typed = "";
  #offer = "";
  /** @type {(() => void)[]} */
  #listeners = [];

  /** @param {unknown} chainId */
  constructor(chainId) {
    this.#key = `sealbook:rpc:${chainId}`;
    try {
      this.#typed = sessionStorage.getItem(this.#key) ?? "";
    } catch {
      // Without storage the choice lasts for this page.
    }
  }

  get chosen() {
    return this.#typed.split(/\s+/).filter(Boolean);
  }

  /**
   * Takes the RPC that a publisher offers. It is not stored, or it would go on to answer for other sites and chains.
   * @param {string} url
   */
  accept(url) {
    this.#offer = url;
    this.#show(url);
  }

  /** Drops an accepted offer, when the page turns to something else. */
  decline() {
    if (this.#offer && this.#offer === this.#typed) this.#show("");
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /**
   * A place to make the choice. A page may have several, and they all show the same.
   * @param {string} [id]
   */
  chooser(id = "rpc") {
    const title = h("span");
    const { input, element } = codeField(id, "Your RPC’s address", "https://…");
    input.inputMode = "url";
    input.addEventListener("input", () => this.#choose(input.value));
    const draw = () => {
      if (input.value !== this.#typed) input.value = this.#typed;
      fill(title, this.chosen.length > 0 ? "Using the RPC that you chose" : "Choose the RPC");
    };
    draw();
    this.onChange(draw);
    return fold(title, [
      note(
        "An RPC is the service that your browser asks about the blockchain, and the check is only as honest as it is. ",
        "Name one that you trust, or several with spaces between: they must then agree. ",
        "Leave this empty to use the chain’s public RPC, and any that this site offers.",
      ),
      element,
    ]);
  }

  /** @param {string} typed */
  #choose(typed) {
    try {
      sessionStorage.setItem(this.#key, typed);
    } catch {
      // Without storage the choice lasts for this page.
    }
    this.#show(typed);
  }

  /** @param {string} typed */
  #show(typed) {
    this.#typed = typed;
    for (const listener of this.#listeners) listener();
  }
}
