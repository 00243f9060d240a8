// The answers of Anthropic's messages API.

import { itemAt, Joiner } from "./events.js";
import { isEmpty, isObject, leftOver, optionalText, parse, sum, TwoReadings } from "./json.js";
import { ended, messageTurns } from "./turns.js";

/** @import { API, Json } from "./types.js" */

/** @type {Omit<API, "isRequest" | "readRequest">} */
export const anthropic = {
  isAnswer: (body) => Array.isArray(body.content),

  readAnswer({ role, content, model, stop_reason: stop, ...rest }) {
    const { usage } = rest;
    const tokens = {
      // Anthropic counts cached tokens beside the others, and the rest count them among the others.
      input: sum(usage?.input_tokens, usage?.cache_read_input_tokens, usage?.cache_creation_input_tokens),
      cached: sum(usage?.cache_read_input_tokens),
      output: sum(usage?.output_tokens),
    };
    const turns = ended(messageTurns({ role, content }, "assistant"), stop);
    return { turns, model: optionalText(model), tokens, rest: leftOver(rest) };
  },

  isEvent: ({ type }) => type === "message_start" || type === "content_block_start",

  isLast: ({ type }) => type === "message_stop",

  join(events) {
    const joiner = new Joiner();
    const blocks = new Map();
    /** @type {Json} */
    const whole = {};
    for (const event of events) {
      const rest = isObject(event) ? addEvent(joiner, whole, blocks, event) : event;
      if (!isEmpty(rest)) joiner.unread.push(rest);
    }
    joiner.extend(whole, { content: [...blocks.values()].map(withInput) });
    whole.content ??= [];
    return { whole, finished: anthropic.isLast(events.at(-1)), unread: joiner.unread };
  },
};

/**
 * @param {Joiner} joiner
 * @param {Json} whole
 * @param {Map<string | undefined, Json>} blocks
 * @param {Json} event
 * @returns {Json} what of it has no place
 */
function addEvent(joiner, whole, blocks, event) {
  const { type, index, ...members } = event;
  if (type === "message_start" && isObject(members.message)) {
    if (!isEmpty(whole)) throw new TwoReadings("It starts twice.");
    const { message, ...rest } = members;
    Object.assign(whole, message);
    return leftOver(rest);
  }
  if (type === "message_delta" && isObject(members.delta)) {
    const { delta, usage, ...rest } = members;
    joiner.repeat(whole, { ...delta, usage: isObject(usage) ? { ...whole.usage, ...leftOver(usage) } : usage });
    return leftOver(rest);
  }
  if (type === "content_block_start" && isObject(members.content_block)) {
    const { content_block: block, ...rest } = members;
    if (itemAt(blocks, index, block) !== block) throw new TwoReadings("Two of its parts have the same place.");
    return leftOver(rest);
  }
  if (type === "content_block_delta" && isObject(members.delta)) {
    const { delta, ...rest } = members;
    const { type: _, citation, ...piece } = delta;
    joiner.extend(itemAt(blocks, index, { type: "text" }), {
      ...piece,
      citations: citation ? [citation] : piece.citations,
    });
    return leftOver(rest);
  }
  return ["ping", "content_block_stop", "message_stop"].includes(type) ? leftOver(members) : event;
}

/** @param {Json} block whose input may have come as pieces of JSON, and be cut short */
function withInput({ partial_json: streamed, ...block }) {
  if (isEmpty(streamed)) return block;
  if (!isEmpty(block.input)) throw new TwoReadings("One of its tool calls has two inputs.");
  return { ...block, input: (typeof streamed === "string" && parse(streamed)) || streamed };
}
