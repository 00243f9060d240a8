// Reads a model call's request and answer into turns, for OpenAI's chat and responses APIs and Anthropic's messages.
// What it does not know stays JSON, so that nothing of a turn is hidden.

import { joinStream } from "./stream.js";

/** @import { Unchecked } from "../../../types.js" */

/**
 * @typedef {object} Part
 * @property {"text" | "reasoning" | "refusal" | "call" | "result" | "json"} type
 * @property {string} text
 * @property {string} [name] the tool's, or the type of a part that stays JSON
 * @property {string} [id] ties a tool's result to its call
 */

/** @typedef {{ role: string, parts: Part[] }} Turn */

/** @param {unknown} value */
const asString = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

/**
 * @param {Unchecked} block
 * @returns {Part[]}
 */
function blockParts(block) {
  switch (block?.type) {
    case "text":
    case "input_text":
    case "output_text":
      return [{ type: "text", text: asString(block.text) }];
    case "refusal":
      return [{ type: "refusal", text: asString(block.refusal) }];
    case "thinking":
      return contentParts(block.thinking).map(asReasoning);
    case "summary_text":
    case "reasoning_text":
      return [{ type: "reasoning", text: asString(block.text) }];
    case "reasoning":
      return [...contentParts(block.summary), ...contentParts(block.content)];
    case "tool_use":
    case "server_tool_use":
      return [{ type: "call", name: block.name, id: block.id, text: asString(block.input) }];
    case "function_call":
    case "custom_tool_call":
      return [{ type: "call", name: block.name, id: block.call_id, text: asString(block.arguments ?? block.input) }];
    case "tool_result":
      return [toolResult(block.tool_use_id, block.content)];
    case "function_call_output":
    case "custom_tool_call_output":
      return [toolResult(block.call_id, block.output)];
    default:
      return [{ type: "json", name: block?.type, text: asString(block) }];
  }
}

/** @type {(part: Part) => Part} */
const asReasoning = (part) => ({ ...part, type: "reasoning" });

/**
 * @param {unknown} content text, or a list of blocks
 * @returns {Part[]}
 */
function contentParts(content) {
  if (typeof content === "string") return content ? [{ type: "text", text: content }] : [];
  return [content ?? []].flat().flatMap(blockParts);
}

/** @type {(id: string, content: unknown) => Part} */
const toolResult = (id, content) => ({
  type: "result",
  id,
  text: contentParts(content)
    .map((part) => part.text)
    .join("\n"),
});

/**
 * @param {Unchecked} message
 * @returns {Turn}
 */
function messageTurn(message) {
  const { role, content, refusal, tool_calls: calls, function_call: call } = message;
  if (role === "tool" || role === "function") {
    return { role: "tool", parts: [{ ...toolResult(message.tool_call_id, content), name: message.name }] };
  }
  /** @type {Part[]} */
  const parts = [
    ...contentParts(message.reasoning_content ?? message.reasoning).map(asReasoning),
    ...contentParts(content),
    ...(refusal ? blockParts({ type: "refusal", refusal }) : []),
    ...(calls ?? (call ? [{ function: call }] : [])).flatMap((/** @type {Unchecked} */ made) =>
      blockParts(made.function ? { ...made.function, type: "function_call", call_id: made.id } : made),
    ),
  ];
  return { role: parts.length > 0 && parts.every((part) => part.type === "result") ? "tool" : role, parts };
}

/**
 * An item of the responses API is a message, or a part that stands alone.
 * @param {Unchecked} item
 * @returns {Turn}
 */
function itemTurn(item) {
  if (item?.role) return messageTurn(item);
  const parts = blockParts(item);
  return { role: parts[0]?.type === "result" ? "tool" : "assistant", parts };
}

/**
 * Parses JSON so that a number too long for JavaScript is written out again as it came.
 * @param {string} text
 * @returns {Unchecked} undefined when the text is not JSON
 */
function parse(text) {
  const { rawJSON } = /** @type {Unchecked} */ (JSON);
  /** @type {(key: string, value: unknown, context?: { source: string }) => unknown} */
  const keepDigits = (_, value, context) =>
    typeof value === "number" && context && String(value) !== context.source ? rawJSON(context.source) : value;
  try {
    return JSON.parse(text, keepDigits);
  } catch {
    return undefined;
  }
}

/**
 * @param {string} text
 * @returns {{ turns: Turn[], settings: Record<string, unknown> } | null} null unless it is a conversation
 */
export function readRequest(text) {
  const request = parse(text);
  const [preface, list] = Array.isArray(request?.messages) ? ["system", "messages"] : ["instructions", "input"];
  const { [preface]: system, [list]: said, ...settings } = request ?? {};
  const items = typeof said === "string" ? [{ role: "user", content: said }] : said;
  if (!Array.isArray(items) || !items.every((item) => item?.role || item?.type)) return null;
  return { turns: [...(system ? [{ role: "system", content: system }] : []), ...items].map(itemTurn), settings };
}

/**
 * @typedef {object} Answer
 * @property {Turn[]} turns one for each choice
 * @property {unknown} model
 * @property {unknown} stop why the model ended
 * @property {Unchecked} usage
 * @property {Unchecked} error
 * @property {boolean} streamed
 */

/**
 * @param {string} text JSON, or a stream of server-sent events
 * @returns {Answer | null} null unless it is a model's answer or an error
 */
export function readAnswer(text) {
  const whole = parse(text);
  const answer = whole ?? joinStream(text, parse);
  const { choices, output, content, model, usage, error } = answer ?? {};
  /** @type {Turn[]} */
  let turns = [];
  if (Array.isArray(choices) && choices.every((choice) => choice?.message)) {
    turns = choices.map(({ message }) => messageTurn({ ...message, role: "assistant" }));
  } else if (Array.isArray(output)) {
    turns = [{ role: "assistant", parts: output.flatMap((item) => itemTurn(item).parts) }];
  } else if (Array.isArray(content)) {
    turns = [{ role: "assistant", parts: contentParts(content) }];
  } else if (!error) return null;
  const stop = choices?.[0]?.finish_reason ?? answer.stop_reason ?? answer.incomplete_details?.reason;
  return { turns, model, usage, error, stop, streamed: whole === undefined };
}
