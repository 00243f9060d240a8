// OpenAI's responses API.

import { blockParts } from "./blocks.js";
import { done, itemAt, Joiner } from "./events.js";
import { isEmpty, isObject, leftOver, listOf, optionalText, same, sum, TwoReadings } from "./json.js";
import { ended, messageTurns } from "./turns.js";

/** @import { API, Json, Turn } from "./types.js" */

/** @type {API} */
export const responses = {
  // An embedding's input is text too, and is no conversation where it is a list of texts or of tokens.
  isRequest: ({ input }) => typeof input === "string" || (Array.isArray(input) && input.some(isObject)),

  readRequest({ instructions, input, ...rest }) {
    const preface = isEmpty(instructions) ? [] : [{ role: "system", content: instructions }];
    const items = typeof input === "string" ? [{ role: "user", content: input }] : input;
    return { turns: itemTurns([...preface, ...items], null), rest: leftOver(rest) };
  },

  isAnswer: (body) => Array.isArray(body.output),

  readAnswer({ output, model, ...rest }) {
    const { usage, status, incomplete_details: details } = rest;
    const tokens = {
      input: sum(usage?.input_tokens),
      cached: sum(usage?.input_tokens_details?.cached_tokens),
      output: sum(usage?.output_tokens),
      reasoning: sum(usage?.output_tokens_details?.reasoning_tokens),
    };
    const turns = ended(itemTurns(output, "assistant"), details?.reason ?? status);
    return { turns, model: optionalText(model), tokens, rest: leftOver(rest) };
  },

  isEvent: ({ type }) => typeof type === "string" && type.startsWith("response."),

  isLast: ({ type }) => ["response.completed", "response.incomplete", "response.failed"].includes(type),

  join(events) {
    const joiner = new Joiner();
    const items = new Map();
    /** @type {Json} */
    let whole = {};
    for (const event of events) {
      if (isObject(event.response) && responses.isEvent(event)) {
        const { type: _, sequence_number: __, response, ...rest } = event;
        const earlier = leftOver(whole, (key) => key !== "status" && !same(whole[key], response[key]));
        if (earlier) joiner.unread.push({ earlier });
        whole = response;
        if (leftOver(rest)) joiner.unread.push(rest);
      } else if (event !== done) {
        const used = addEvent(joiner, items, event);
        const rest = used ? leftOver(event, (key) => !used.includes(key) && !placing.has(key)) : event;
        if (!isEmpty(rest)) joiner.unread.push(rest);
      }
    }
    const streamed = [...items.values()];
    const output = isEmpty(whole.output) ? streamed : listOf(whole.output);
    for (const [at, item] of streamed.entries()) agree(item, output[at]);
    return { whole: { ...whole, output }, finished: responses.isLast(events.at(-1)), unread: joiner.unread };
  },
};

/**
 * An item is a message, or a block that stands alone and names no speaker.
 * @param {Json[]} items
 * @param {string | null} otherwise who speaks where the block does not show it
 * @returns {Turn[]}
 */
function itemTurns(items, otherwise) {
  /** @type {Turn[]} */
  const turns = [];
  for (const turn of items.flatMap((item) => (item?.role ? messageTurns(item) : blockTurn(item, otherwise)))) {
    const last = turns.at(-1);
    if (turn.role === "assistant" && last?.role === turn.role && last.name === turn.name && !last.rest) {
      last.parts.push(...turn.parts);
      last.rest = turn.rest;
    } else turns.push(turn);
  }
  return turns;
}

/** @type {(item: Json, otherwise: string | null) => Turn} */
function blockTurn(item, otherwise) {
  const parts = blockParts(item);
  const type = parts[0]?.type;
  if (type === "result") return { role: "tool", parts };
  return { role: type === "call" || type === "reasoning" ? "assistant" : otherwise, parts };
}

/** These only say where an event belongs, or pad it. */
const placing = new Set([
  "type",
  "sequence_number",
  "item_id",
  "output_index",
  "content_index",
  "summary_index",
  "annotation_index",
  "obfuscation",
]);

/** Where each kind of event writes: the list of parts within its item, if any, and the member. */
const places = new Map([
  ["output_text", ["content", "text"]],
  ["refusal", ["content", "refusal"]],
  ["reasoning_text", ["content", "text"]],
  ["reasoning_summary_text", ["summary", "text"]],
  ["function_call_arguments", ["", "arguments"]],
  ["mcp_call_arguments", ["", "arguments"]],
  ["custom_tool_call_input", ["", "input"]],
]);

/**
 * @param {Joiner} joiner
 * @param {Map<string | undefined, Json>} items
 * @param {Json} event
 * @returns {string[] | null} the members that were used, or null if it was not understood
 */
function addEvent(joiner, items, event) {
  const [, kind, step] = /^response\.(.+)\.(\w+)$/.exec(typeof event.type === "string" ? event.type : "") ?? [];
  if (kind === "output_item" && isObject(event.item)) {
    agree(itemAt(items, event.output_index, {}), event.item);
    items.set(JSON.stringify(event.output_index ?? 0), event.item);
    return ["item"];
  }
  const isPart = (kind === "content_part" || kind === "reasoning_summary_part") && isObject(event.part);
  const isNote = kind === "output_text.annotation";
  const [list, member] = places.get(kind) ?? [kind === "reasoning_summary_part" ? "summary" : "content"];
  if (!isPart && !isNote && !member) return null;

  let target = itemAt(items, event.output_index, list ? { role: "assistant" } : { type: "function_call" });
  if (list) {
    target[list] ??= [];
    const at = event.content_index ?? event.summary_index ?? 0;
    if (!Array.isArray(target[list]) || !Number.isInteger(at) || at < 0 || at > target[list].length) return null;
    if (isPart) {
      agree(target[list][at], event.part);
      target[list][at] = event.part;
      return ["part"];
    }
    target[list][at] ??= { type: kind === "refusal" ? kind : "text" };
    target = target[list][at];
  }
  if (!isObject(target)) return null;
  if (isNote) {
    joiner.extend(target, { annotations: [event.annotation] });
    return ["annotation"];
  }
  if (step === "delta") {
    joiner.extend(target, { [member]: event.delta, logprobs: event.logprobs });
    return ["delta", "logprobs"];
  }
  if (step !== "done") return null;
  agree(target[member], event[member]);
  target[member] = event[member];
  joiner.repeat(target, { name: event.name });
  return [member, "name"];
}

/** These change as an item is made, and say nothing of its content. */
const passing = new Set(["status", "type", "role", "encrypted_content", "logprobs"]);

/**
 * A stream says everything in pieces and then again whole. A client may act on either, so they must be the same.
 * @param {Json} pieces
 * @param {Json} whole
 */
function agree(pieces, whole) {
  if (isEmpty(pieces)) return;
  if (Array.isArray(pieces) || isObject(pieces)) {
    for (const [key, value] of Object.entries(pieces)) if (!passing.has(key)) agree(value, whole?.[key]);
  } else if (!same(pieces, whole)) throw new TwoReadings("What it streamed is not what it gave at its end.");
}
