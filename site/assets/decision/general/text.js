// Text of any length from a record's files.

import { h } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { button, verbatim } from "../../lib/parts.js";

/** How many characters show before the reader asks for the rest. A file may have millions. */
const atFirst = 1500;

/**
 * @param {string} text
 * @param {(text: string) => HTMLElement} draw
 */
function clipped(text, draw) {
  if (text.length <= 1.5 * atFirst) return draw(text);
  const all = button(`Show all ${count(text.length)} characters`, () => start.replaceChildren(draw(text)), "small");
  const start = h("div", { class: "stack tight" }, draw(`${text.slice(0, atFirst)}…`), all);
  return start;
}

/**
 * @param {string} label
 * @param {string} text
 */
export const codeBlock = (label, text) => clipped(text, (shown) => verbatim(label, shown));

/** @param {string} text */
export const paragraph = (text) => clipped(text, (shown) => h("p", { class: "spoken" }, shown));
