// Draws the turns of a conversation.

import { parseJSON } from "../../lib/data.js";
import { h } from "../../lib/dom.js";
import { indented, plural, spaced } from "../../lib/format.js";
import { fold, note, tag } from "../../lib/parts.js";
import { lookUp } from "../../lib/words.js";
import { mediaView } from "./media.js";
import { codeBlock, paragraph } from "./text.js";

/** @import { Json, Part, Turn } from "../../conversation/types.js" */
/** @import { Child } from "../../lib/dom.js" */

/** How many of a conversation's last turns are open at first. */
const openTurns = 4;

/** Text up to this length takes no more room than a fold for it would. */
const short = 160;

const speakers = { system: "Instructions", user: "User", assistant: "Model", tool: "Tool" };

/**
 * Members that have no form of their own here.
 * @param {string} title
 * @param {Json} members
 */
export function restView(title, members) {
  if (!members) return null;
  const text = JSON.stringify(members);
  const keys = Object.keys(members).join(", ").slice(0, short);
  return text.length <= short
    ? h("p", { class: "note rest" }, `${title}: `, h("code", null, text))
    : fold(`${title}: ${keys}`, () => codeBlock(title, indented(text)));
}

/** @type {(kind: string, label: Child, content: Child) => Child} */
const labelled = (kind, label, content) => h("div", { class: `part ${kind}` }, note(label), content);

/** @param {string | undefined} text */
const code = (text) => text && [" ", h("code", null, text)];

/** @param {string | undefined} id */
const idView = (id) => id && h("span", { class: "call-id" }, ` · id ${id}`);

/** @type {(part: Part) => Child} */
function resultView({ name, id, parts = [], failed, answers }) {
  const given = answers?.text ?? "";
  const label = [
    "Result of the tool",
    code(name ?? answers?.name),
    given && [" for", code(given.length > short ? `${given.slice(0, short)}…` : given)],
    idView(id),
    failed && [" ", tag("Marked as an error", "warn")],
  ];
  return labelled("result", label, parts.length > 0 ? parts.map(partView) : note("It is empty."));
}

/** @type {(part: Part) => Child} */
function contentView(part) {
  const { type, text = "", name, id, url } = part;
  switch (type) {
    case "text":
      return /^\s*[{[]/.test(text) && parseJSON(text) ? codeBlock("The text", indented(text)) : paragraph(text);
    case "reasoning":
      return text ? fold("Its reasoning", paragraph(text)) : note("It reasoned here, in words that are not given.");
    case "refusal":
      return labelled(type, "It refused:", paragraph(text));
    case "call":
      return labelled(
        type,
        ["Calls the tool", code(name), idView(id)],
        text && codeBlock("Its arguments", indented(text)),
      );
    case "result":
      return resultView(part);
    case "media":
      return mediaView(part);
    case "citation":
      return labelled(type, ["Cites", name && ` “${name}”`, code(url)], text && paragraph(text));
    default:
      return labelled(type, "Other content, as it came", codeBlock("Other content", indented(text)));
  }
}

/** @type {(part: Part) => Child} */
const partView = (part) => [contentView(part), restView("Also", part.rest)];

/**
 * @param {Turn} turn
 * @param {boolean} sent by the agent, which can put any words in the model's mouth
 */
function speaker({ role, name }, sent) {
  const unnamed = sent ? "Sent by the agent" : "Sent by the provider";
  const who = role === null ? unnamed : (lookUp(speakers, role) ?? `Role: ${role}`);
  return h("p", { class: "speaker" }, who, sent && role === "assistant" && ", as the agent quotes it", code(name));
}

/**
 * @param {Turn[]} turns
 * @param {boolean} sent whether they are a request's
 */
export function turnsView(turns, sent) {
  const seen = new Set();
  const repeated = new Set();
  for (const turn of turns) {
    const text = JSON.stringify(turn);
    if (text.length > 2 * short && seen.has(text)) repeated.add(turn);
    seen.add(text);
  }
  /** @type {(turn: Turn) => Child} */
  const said = ({ parts, rest, stop }) => [
    parts.length > 0 ? parts.map(partView) : note("It has no content."),
    restView("Also", rest),
    stop && note(`Ended by: ${spaced(stop)}`),
  ];
  /** @type {(turn: Turn) => Child} */
  const item = (turn) =>
    h(
      "li",
      { class: `turn stack tight ${turn.role === "assistant" ? "model" : ""}` },
      speaker(turn, sent),
      repeated.has(turn) ? fold("The same as an earlier turn", () => said(turn)) : said(turn),
    );
  const list = (/** @type {Turn[]} */ some) => h("ol", { class: "turns" }, some.map(item));

  if (!sent || turns.length <= openTurns + 3) return list(turns);
  const middle = turns.slice(1, -openTurns);
  return [
    list(turns.slice(0, 1)),
    fold(plural(middle.length, "more turn"), () => list(middle)),
    list(turns.slice(-openTurns)),
  ];
}
