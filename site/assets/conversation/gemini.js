// Gemini's generateContent, which takes each member's name in camel case or with underscores.

import { call, embedded, jsonPart, take } from "./blocks.js";
import { itemAt, Joiner } from "./events.js";
import { asText, isEmpty, isObject, leftOver, listOf, optionalText, sum } from "./json.js";
import { ended, roleOf, splitResults } from "./turns.js";

/** @import { API, Json, Part, Turn } from "./types.js" */

/** @param {Json} body */
const isAnswer = (body) => Array.isArray(body.candidates) || "promptFeedback" in body || "usageMetadata" in body;

/** @type {API} */
export const gemini = {
  isRequest: ({ contents }) => Array.isArray(contents) || isObject(contents),

  readRequest({ contents, ...members }) {
    const [system, rest] = take(members, "systemInstruction", "system_instruction");
    const preface = listOf(system).flatMap((content) => contentTurns(content, "system"));
    const said = listOf(contents).flatMap((content) => contentTurns(content, "user"));
    // Google's own client gives the instructions the role "user".
    const asInstructions = (/** @type {Turn} */ turn) => (turn.role === "user" ? { ...turn, role: "system" } : turn);
    return { turns: [...preface.map(asInstructions), ...said], rest: leftOver(rest) };
  },

  isAnswer,

  readAnswer({ candidates, modelVersion, ...rest }) {
    const usage = rest.usageMetadata;
    const tokens = {
      input: sum(usage?.promptTokenCount),
      cached: sum(usage?.cachedContentTokenCount),
      output: sum(usage?.candidatesTokenCount, usage?.thoughtsTokenCount),
      reasoning: sum(usage?.thoughtsTokenCount),
    };
    const turns = isEmpty(candidates)
      ? ended([], rest.promptFeedback?.blockReason)
      : listOf(candidates).flatMap(candidateTurns);
    return { turns, model: optionalText(modelVersion), tokens, rest: leftOver(rest) };
  },

  isEvent: isAnswer,

  isLast: () => false,

  join(events) {
    const joiner = new Joiner();
    const candidates = new Map();
    /** @type {Json} */
    const whole = {};
    for (const event of events) {
      const { candidates: pieces, ...rest } = isObject(event) ? event : {};
      if (!isObject(event)) joiner.unread.push(event);
      joiner.repeat(whole, rest);
      for (const piece of listOf(pieces)) {
        if (!isObject(piece) || !isObject(piece.content ?? {})) joiner.unread.push(piece);
        else addCandidate(joiner, itemAt(candidates, piece.index, { content: { parts: [] } }), piece);
      }
    }
    whole.candidates = [...candidates.values()];
    const stopped = whole.candidates.every((/** @type {Json} */ candidate) => candidate.finishReason);
    const finished = candidates.size > 0 ? stopped : Boolean(whole.promptFeedback);
    return { whole, finished, unread: joiner.unread };
  },
};

/** @type {(joiner: Joiner, candidate: Json, piece: Json) => void} */
function addCandidate(joiner, candidate, { index: _, content, ...rest }) {
  const { parts, ...members } = content ?? {};
  joiner.repeat(candidate, rest);
  joiner.repeat(candidate.content, members);
  for (const part of listOf(parts)) {
    const last = candidate.content.parts.at(-1);
    const goesOn = typeof part?.text === "string" && typeof last?.text === "string" && part.thought === last.thought;
    if (goesOn) joiner.extend(last, part);
    else candidate.content.parts.push(part);
  }
}

/** @type {(candidate: Json) => Turn[]} */
function candidateTurns(candidate) {
  if (!isObject(candidate)) return [{ role: null, parts: [jsonPart(candidate)] }];
  const { index: _, content, finishReason, ...rest } = candidate;
  return ended(isEmpty(content) ? [] : contentTurns(content, "assistant"), finishReason, rest);
}

/** @type {(content: Json, otherwise: string) => Turn[]} */
function contentTurns(content, otherwise) {
  if (!isObject(content)) return [{ role: null, parts: [jsonPart(content)] }];
  const { role, parts, ...rest } = content;
  return splitResults({ role: roleOf(role) ?? otherwise, parts: listOf(parts).flatMap(partOf), rest: leftOver(rest) });
}

/** @type {[camel: string, underscored: string, read: (inner: Json) => Part][]} */
const readers = [
  ["functionCall", "function_call", (inner) => call(inner)[0]],
  [
    "functionResponse",
    "function_response",
    ({ id, name, response, ...rest }) => ({
      type: "result",
      id: optionalText(id),
      name: optionalText(name),
      parts: [{ type: "text", text: asText(response) }],
      rest: leftOver(rest),
    }),
  ],
  [
    "inlineData",
    "inline_data",
    ({ data, ...members }) => {
      const [mediaType, rest] = take(members, "mimeType", "mime_type");
      return embedded(mediaType, data, rest);
    },
  ],
  ["executableCode", "executable_code", (inner) => ({ type: "call", name: "code_execution", text: asText(inner) })],
  [
    "codeExecutionResult",
    "code_execution_result",
    (inner) => ({ type: "result", name: "code_execution", parts: [{ type: "text", text: asText(inner) }] }),
  ],
];

/** @type {(part: Json) => Part[]} */
function partOf(part) {
  if (!isObject(part)) return [jsonPart(part)];
  if (typeof part.text === "string") {
    const { text, ...members } = part;
    const { thought, ...rest } = members;
    return [
      thought === true
        ? { type: "reasoning", text, rest: leftOver(rest) }
        : { type: "text", text, rest: leftOver(members) },
    ];
  }
  for (const [camel, underscored, read] of readers) {
    const [inner, members] = take(part, camel, underscored);
    if (!isObject(inner)) continue;
    const [known, rest] = [read(inner), leftOver(members)];
    return known.rest && rest ? [known, jsonPart(rest)] : [{ ...known, rest: known.rest ?? rest }];
  }
  return [jsonPart(part)];
}
