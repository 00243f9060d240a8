// OpenAI's chat and its older completions, which most providers copy, and Ollama's own form of them.
// An Anthropic request has the same shape, and is read here too.

import { contentParts, jsonPart } from "./blocks.js";
import { done, itemAt, Joiner } from "./events.js";
import { isEmpty, isObject, leftOver, listOf, optionalText, parse, sum, TwoReadings } from "./json.js";
import { ended, messageTurns } from "./turns.js";

/** @import { API, Json, Turn } from "./types.js" */

/** @param {Json} body */
const isOllamas = (body) => typeof body.done === "boolean" && (isObject(body.message) || "response" in body);

/** @type {API} */
export const chat = {
  isRequest: (body) => Array.isArray(body.messages) || typeof body.prompt === "string",

  readRequest({ system, messages, ...members }) {
    const { prompt, ...rest } = members;
    const asked = typeof prompt === "string";
    if (asked && !isEmpty(messages)) throw new TwoReadings("It has both a prompt and messages.");
    const said = asked ? [{ role: "user", content: prompt }] : messages;
    const all = [...(isEmpty(system) ? [] : [{ role: "system", content: system }]), ...said];
    return { turns: all.flatMap((message) => messageTurns(message)), rest: leftOver(asked ? rest : members) };
  },

  isAnswer: (body) => Array.isArray(body.choices) || isOllamas(body),

  readAnswer(body) {
    const { choices, model, ...members } = Array.isArray(body.choices) ? body : withChoice(body, "message");
    const { usage } = members;
    const tokens = {
      input: sum(usage?.prompt_tokens ?? members.prompt_eval_count),
      cached: sum(usage?.prompt_tokens_details?.cached_tokens ?? usage?.prompt_cache_hit_tokens),
      output: sum(usage?.completion_tokens ?? members.eval_count),
      reasoning: sum(usage?.completion_tokens_details?.reasoning_tokens),
    };
    return { turns: choices.flatMap(choiceTurns), model: optionalText(model), tokens, rest: leftOver(members) };
  },

  isEvent: (event) => Array.isArray(event.choices) || isOllamas(event),

  isLast: (event) => event === done || event.done === true,

  join(events) {
    const joiner = new Joiner();
    /** @type {Json} */
    const whole = {};
    const choices = new Map();
    for (const event of events) {
      if (event === done) continue;
      if (!isObject(event)) {
        joiner.unread.push(event);
        continue;
      }
      const { choices: pieces, ...rest } = isOllamas(event) ? withChoice(event, "delta") : event;
      joiner.repeat(whole, rest);
      for (const piece of listOf(pieces)) {
        if (isObject(piece)) addChoice(joiner, itemAt(choices, piece.index, { message: {} }), piece);
        else joiner.unread.push(piece);
      }
    }
    whole.choices = [...choices.values()];
    const stopped = choices.size > 0 && whole.choices.every((/** @type {Json} */ choice) => choice.finish_reason);
    return { whole, finished: stopped || chat.isLast(events.at(-1)), unread: joiner.unread };
  },
};

/** @type {(choice: Json) => Turn[]} */
function choiceTurns(choice) {
  if (!isObject(choice)) return [{ role: null, parts: [jsonPart(choice)] }];
  const { index: _, message, text, finish_reason: stop, ...rest } = choice;
  /** @type {Turn[]} */
  const turns = [
    ...(isEmpty(message) ? [] : messageTurns(message, "assistant")),
    ...(isEmpty(text) ? [] : [{ role: "assistant", parts: contentParts(text) }]),
  ];
  return ended(turns, stop, rest);
}

/**
 * Ollama's answer, or a line of its stream, in OpenAI's form.
 * @type {(body: Json, member: "message" | "delta") => Json}
 */
function withChoice({ message, response, done_reason: stop, choices, ...members }, member) {
  // With no message, its reasoning stands beside its text.
  const { thinking, ...others } = members;
  const [said, rest] = isEmpty(message) ? [leftOver({ thinking }), others] : [message, members];
  return { choices: [{ [member]: said, text: response, finish_reason: stop }, ...listOf(choices)], ...rest };
}

/** @type {(joiner: Joiner, choice: Json, piece: Json) => void} */
function addChoice(joiner, choice, { index: _, delta, text, logprobs, ...rest }) {
  if (!isEmpty(rest.message)) throw new TwoReadings("It is a stream that also holds a whole message.");
  joiner.repeat(choice, rest);
  joiner.extend(choice, { text, logprobs });
  if (!isObject(delta)) return joiner.repeat(choice, { delta });
  const { content, tool_calls: calls, ...members } = delta;
  const { message } = choice;
  joiner.extend(message, members);
  for (const block of listOf(content)) {
    message.content ??= [];
    addBlock(joiner, message.content, block);
  }
  for (const call of listOf(calls)) {
    message.tool_calls ??= [];
    addCall(joiner, message.tool_calls, call);
  }
}

/**
 * Content comes as text, or from Mistral as lists of blocks, which may hold further lists.
 * @type {(joiner: Joiner, blocks: Json[], piece: Json) => void}
 */
function addBlock(joiner, blocks, piece) {
  const block = typeof piece === "string" ? { type: "text", text: piece } : piece;
  const last = blocks.at(-1);
  const goesOn = ["text", "thinking"].includes(block?.type) && last?.type === block.type;
  if (!goesOn) return void blocks.push(block);
  const { thinking, ...rest } = block;
  if (!Array.isArray(thinking) || !Array.isArray(last.thinking)) return joiner.extend(last, block);
  joiner.extend(last, rest);
  for (const inner of thinking) addBlock(joiner, last.thinking, inner);
}

/** The index under which each call came. */
const indexes = new WeakMap();

/**
 * Providers leave out a call's index, or give every call the same one, so a new id or name also starts a new call.
 * @type {(joiner: Joiner, calls: Json[], piece: Json) => void}
 */
function addCall(joiner, calls, piece) {
  if (!isObject(piece)) return void joiner.unread.push(piece);
  const { index, ...members } = piece;
  const { id, function: made } = members;
  const sharing = calls.filter((call) => isEmpty(index) || indexes.get(call) === index);
  const named = isEmpty(id) ? undefined : sharing.findLast((call) => call.id === id);
  const open = named ?? (isEmpty(id) || isEmpty(made?.name) ? sharing.at(-1) : undefined);
  const held = open?.function;
  const complete = isObject(held?.arguments) || (!isEmpty(made?.name) && parse(String(held?.arguments)) !== undefined);
  const renamed = !isEmpty(made?.name) && !isEmpty(held?.name) && made.name !== held.name;
  if (renamed && !complete) throw new TwoReadings("One of its tool calls has two names.");
  if (open && !renamed && !(complete && !isEmpty(made?.arguments))) return joiner.extend(open, members);
  indexes.set(members, index);
  calls.push(members);
}
