// Lets the reader choose which providers' keys to trust, beside the built-in ones. Only what they type counts: no link
// and no published file can add a key.

import { fill, h } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { codeField, fold, note } from "../lib/parts.js";

const storageKey = "sealbook:trust-keys";

/** A page may have several, and they all show the same. @type {(() => void)[]} */
const choosers = [];

let typed = "";
try {
  typed = sessionStorage.getItem(storageKey) ?? "";
} catch {
  // Without storage the choice lasts for this page.
}

/** The field takes what `sealbook provider-key` prints, flags and all. */
export const trustedKeys = () => typed.split(/[\s,=]+|--trust-key/).filter(Boolean);

/**
 * A place to make the choice, which lasts for the tab.
 * @param {string} [id]
 */
export function keyChooser(id = "trust-key") {
  const title = h("span");
  const { input, element } = codeField(id, "The provider’s key", "64 hex digits");
  const draw = () => {
    const { length } = trustedKeys();
    if (input.value !== typed) input.value = typed;
    fill(title, length > 0 ? `Trusting ${plural(length, "key")} that you chose` : "Trust a provider’s key");
  };
  input.addEventListener("input", () => {
    typed = input.value;
    for (const redraw of choosers) redraw();
    try {
      sessionStorage.setItem(storageKey, typed);
    } catch {
      // Without storage the choice lasts for this page.
    }
  });
  choosers.push(draw);
  draw();
  return fold(title, [
    note(
      "Some providers of AI models sign each answer. A few of their keys are built in, and you can add others here before you check. ",
      "Get a key from the provider itself, with ",
      h("code", null, "sealbook provider-key"),
      ". Never take one from this site or from the agent’s operator, who could then sign anything.",
    ),
    element,
  ]);
}
