// Who said what: messages as turns, and which call each tool's result answers.

import { asReasoning, audio, call, citation, contentParts, embedded, jsonPart, result, take } from "./blocks.js";
import { asText, isEmpty, isObject, leftOver, listOf, optionalText } from "./json.js";

/** @import { Json, Part, Turn } from "./types.js" */

/** @type {Record<string, string>} */
const roles = { developer: "system", model: "assistant", function: "tool" };

/** @param {Json} role */
export const roleOf = (role) =>
  isEmpty(role) ? null : Object.hasOwn(roles, asText(role)) ? roles[role] : asText(role);

/**
 * A message of any API but Gemini's.
 * @param {Json} message
 * @param {string | null} [otherwise] its role, if it names none
 * @returns {Turn[]}
 */
export function messageTurns(message, otherwise = null) {
  if (!isObject(message)) return [{ role: null, parts: [jsonPart(message)] }];
  const { role: named, ...members } = message;
  const role = roleOf(named) ?? otherwise;
  if (role === "tool") {
    const [name, rest] = take(members, "name", "tool_name");
    return [{ role, parts: result(rest, optionalText(name)) }];
  }
  const [thought, spoken] = take(members, "reasoning_content", "reasoning", "thinking");
  const { name, content, refusal, tool_calls, function_call, annotations, audio: sound, images, ...rest } = spoken;
  if (rest.type === "message") delete rest.type;
  /** @type {Part[]} */
  const parts = [
    ...contentParts(thought).map(asReasoning),
    ...contentParts(content),
    ...listOf(sound).flatMap((each) => (isObject(each) ? audio(each) : jsonPart(each))),
    ...listOf(images).flatMap((each) => (typeof each === "string" ? embedded("image", each) : contentParts([each]))),
    ...listOf(annotations).map(citation),
    ...(isEmpty(refusal) ? [] : contentParts({ type: "refusal", refusal })),
    ...[...listOf(tool_calls), ...listOf(function_call).map((made) => ({ function: made }))].flatMap(toolCall),
  ];
  return splitResults({ role, name: optionalText(name), parts, rest: leftOver(rest) });
}

/** @type {(made: Json) => Part[]} */
function toolCall(made) {
  if (!isObject(made)) return [jsonPart(made)];
  const [inner, { id, type, ...outer }] = take(made, "function", "custom");
  if (!isObject(inner)) return [jsonPart(made)];
  const [part] = call(inner);
  const other = leftOver({
    ...outer,
    type: ["function", "custom"].includes(type) ? undefined : type,
    id: part.id && id,
  });
  return [{ ...part, id: part.id ?? optionalText(id) }, ...(other ? [jsonPart(other)] : [])];
}

/**
 * Gives a tool's results turns of their own, where an API puts them in the user's or the model's.
 * @param {Turn} turn
 * @returns {Turn[]}
 */
export function splitResults({ parts, ...turn }) {
  if (parts.length === 0 || (turn.role !== "user" && turn.role !== "assistant")) return [{ ...turn, parts }];
  /** @type {Turn[]} */
  const turns = [];
  for (const part of parts) {
    const role = part.type === "result" ? "tool" : turn.role;
    if (turns.at(-1)?.role !== role) turns.push({ role, name: turn.name, parts: [] });
    turns.at(-1)?.parts.push(part);
  }
  turns[turns.length - 1].rest = turn.rest;
  return turns;
}

/**
 * Notes on the last of an answer's turns why the model ended, and what else came with it.
 * @param {Turn[]} turns
 * @param {Json} stop
 * @param {Json} [members]
 */
export function ended(turns, stop, members = {}) {
  const last = turns.at(-1) ?? { role: "assistant", parts: [] };
  const rest = leftOver(members);
  const parts = rest && last.rest ? [...last.parts, jsonPart(rest)] : last.parts;
  return [...turns.slice(0, -1), { ...last, parts, rest: last.rest ?? rest, stop: optionalText(stop) }];
}

/**
 * Ties each result to its call. Ids are often used again, so only the newest calls with that id count, and where
 * several of those are open, the result is tied to none. Without ids, results come in the order of their calls.
 * @param {Turn[]} turns
 */
export function matchResults(turns) {
  /** @type {Map<string, { turn: Turn, calls: Part[], answered: number }>} */
  const newest = new Map();
  const keyOf = (/** @type {Part} */ { id, name }) => (id ? `id ${id}` : `name ${name}`);
  for (const turn of turns) {
    for (const part of turn.parts) {
      const open = newest.get(keyOf(part));
      if (part.type === "call" && open?.turn === turn) open.calls.push(part);
      else if (part.type === "call") newest.set(keyOf(part), { turn, calls: [part], answered: 0 });
      else if (part.type === "result" && open && !part.id) part.answers = open.calls[open.answered++];
      else if (part.type === "result" && open) {
        const meant = open.calls.filter(({ name }) => !part.name || name === part.name);
        if (meant.length === 1) part.answers = meant[0];
      }
    }
  }
}
