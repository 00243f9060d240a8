// Text of any length from a record's files, and the turns of a conversation.

import { parseJSON } from "../../lib/data.js";
import { h } from "../../lib/dom.js";
import { count, indented, plural } from "../../lib/format.js";
import { button, fold, verbatim } from "../../lib/parts.js";
import { lookUp } from "../../lib/words.js";

/** @import { Part, Turn } from "./conversation.js" */

/** How many characters show before the reader asks for the rest. A file may have millions. */
const atFirst = 6000;

/** How many of a conversation's last turns are open at first. */
const openTurns = 6;

/**
 * @param {string} text
 * @param {(text: string) => HTMLElement} draw
 */
function clipped(text, draw) {
  if (text.length <= atFirst) return draw(text);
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
const paragraph = (text) => clipped(text, (shown) => h("p", { class: "spoken" }, shown));

/**
 * @param {Part} part
 * @param {Map<unknown, unknown>} tools the name of the tool behind each call's id
 */
function partView({ type, text, name, id }, tools) {
  /** @type {(label: string, tool: unknown) => HTMLElement} */
  const labelled = (label, tool) =>
    h(
      "div",
      { class: `part ${type}` },
      h("p", { class: "note" }, label, Boolean(tool) && [" ", h("code", null, String(tool))]),
      codeBlock(label, indented(text)),
    );
  switch (type) {
    case "text":
      return /^\s*[{[]/.test(text) && parseJSON(text) ? codeBlock("The text", indented(text)) : paragraph(text);
    case "reasoning":
      return fold("Its reasoning", paragraph(text));
    case "refusal":
      return [h("p", { class: "note" }, "It refused:"), paragraph(text)];
    case "call":
      return labelled("Calls the tool", name);
    case "result":
      return labelled("Result of the tool", name ?? tools.get(id));
    default:
      return labelled("Other content", name);
  }
}

const speakers = { system: "Instructions", developer: "Instructions", user: "User", assistant: "Model", tool: "Tool" };

/** @param {Turn[]} turns */
export function turnsView(turns) {
  const calls = turns.flatMap((turn) => turn.parts).filter((part) => part.type === "call");
  const tools = new Map(calls.map((call) => [call.id, call.name]));
  /** @param {Turn[]} some */
  const list = (some) =>
    h(
      "ol",
      { class: "turns" },
      some.map(({ role, parts }) =>
        h(
          "li",
          { class: `turn stack tight ${role === "assistant" ? "model" : ""}` },
          h("p", { class: "speaker" }, lookUp(speakers, role) ?? `Role: ${role}`),
          parts.length > 0 ? parts.map((part) => partView(part, tools)) : h("p", { class: "note" }, "Nothing."),
        ),
      ),
    );
  if (turns.length <= openTurns + 2) return list(turns);
  const middle = turns.slice(1, -openTurns);
  return [
    list(turns.slice(0, 1)),
    fold(plural(middle.length, "more turn"), () => list(middle)),
    list(turns.slice(-openTurns)),
  ];
}
