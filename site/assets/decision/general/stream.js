// Joins a streamed answer into the object that the same API gives when it does not stream. A stream may be cut short.

/** @import { Unchecked } from "../../../types.js" */

/**
 * Items by the index that a stream gives them, which may be any number.
 * @template T
 * @extends {Map<unknown, T>}
 */
class Indexed extends Map {
  /**
   * @param {unknown} index
   * @param {T} initial
   */
  at(index, initial) {
    if (!this.has(index)) this.set(index, initial);
    return /** @type {T} */ (this.get(index));
  }
}

/**
 * @param {Unchecked} target
 * @param {string} key
 * @param {unknown} more
 */
function append(target, key, more) {
  if (typeof more === "string") target[key] = (target[key] ?? "") + more;
}

/** @param {Unchecked[]} chunks of OpenAI's chat API */
function joinChat(chunks) {
  /** @type {Indexed<Unchecked>} */
  const choices = new Indexed();
  for (const { index, delta, finish_reason } of chunks.flatMap((chunk) => chunk.choices ?? [])) {
    const choice = choices.at(index, { message: {}, calls: new Indexed() });
    choice.finish_reason = finish_reason ?? choice.finish_reason;
    for (const key of ["content", "refusal", "reasoning_content", "reasoning"])
      append(choice.message, key, delta?.[key]);
    for (const part of Array.isArray(delta?.content) ? delta.content : []) append(choice.message, "content", part.text);
    for (const piece of delta?.tool_calls ?? (delta?.function_call ? [{ function: delta.function_call }] : [])) {
      const call = choice.calls.at(piece.index ?? piece.id, { id: piece.id, function: {} });
      call.function.name ||= piece.function?.name;
      append(call.function, "arguments", piece.function?.arguments);
    }
  }
  for (const { message, calls } of choices.values()) message.tool_calls = [...calls.values()];
  return {
    choices: [...choices.values()],
    model: chunks.findLast((chunk) => chunk.model)?.model,
    usage: chunks.findLast((chunk) => chunk.usage)?.usage,
  };
}

/** @param {Unchecked[]} events of OpenAI's responses API */
function joinResponses(events) {
  /** @type {Indexed<Unchecked>} */
  const items = new Indexed();
  for (const { type, output_index: index, item, delta } of events) {
    if (type === "response.output_item.added" || type === "response.output_item.done") items.set(index, item);
    else if (type === "response.output_text.delta") append(items.at(index, { role: "assistant" }), "streamed", delta);
    else if (type === "response.refusal.delta") append(items.at(index, { role: "assistant" }), "refusal", delta);
    else if (type === "response.function_call_arguments.delta") append(items.at(index, {}), "arguments", delta);
  }
  const output = [...items.values()].map((item) => (item?.streamed ? { ...item, content: item.streamed } : item));
  const response = events.findLast((event) => event.response)?.response;
  return { ...response, output: output.length > 0 ? output : (response?.output ?? []) };
}

/** @param {Unchecked[]} events of Anthropic's messages API */
function joinMessages(events) {
  /** @type {Indexed<Unchecked>} */
  const blocks = new Indexed();
  /** @type {Unchecked} */
  let message = {};
  for (const { type, index, delta, usage, ...event } of events) {
    if (type === "message_start") message = { ...event.message };
    else if (type === "message_delta") message = { ...message, ...delta, usage: { ...message.usage, ...usage } };
    else if (type === "content_block_start") blocks.set(index, { ...event.content_block });
    else if (type === "content_block_delta") {
      for (const key of ["text", "thinking", "partial_json"])
        append(blocks.at(index, { type: "text" }), key, delta?.[key]);
    }
  }
  const content = [...blocks.values()].map(({ partial_json: input, ...block }) =>
    input ? { ...block, input } : block,
  );
  return { ...message, content };
}

/**
 * @param {string} text server-sent events
 * @param {(data: string) => Unchecked} parse
 * @returns {Unchecked} undefined unless it is a stream of one of the three APIs
 */
export function joinStream(text, parse) {
  const events = text
    .replace(/\r\n?/g, "\n")
    .split("\n\n")
    .map((event) => parse(Array.from(event.matchAll(/(?:^|\n)data:([^\n]*)/g), ([, data]) => data).join("\n")))
    .filter((data) => data && typeof data === "object");
  const failure = events.find((event) => event.error || event.type === "error");
  const error = failure && { error: failure.error ?? failure };
  if (events.some((event) => Array.isArray(event.choices))) return { ...joinChat(events), ...error };
  if (events.some((event) => String(event.type).startsWith("response."))) return { ...joinResponses(events), ...error };
  if (events.some((event) => event.type === "message_start")) return { ...joinMessages(events), ...error };
  return error;
}
