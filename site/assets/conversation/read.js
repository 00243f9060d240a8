// Reads a model call's request and answer, whichever API they are of, into one typed conversation. Every value of a
// body ends up somewhere in it. Nothing here touches the page.

import { anthropic } from "./anthropic.js";
import { chat } from "./chat.js";
import { done, readEvents } from "./events.js";
import { gemini } from "./gemini.js";
import { isEmpty, isObject, leftOver, parse, TwoReadings } from "./json.js";
import { responses } from "./responses.js";
import { matchResults } from "./turns.js";

/** @import { Answer, Conversation, Json } from "./types.js" */

const answering = [chat, responses, anthropic, gemini];

/**
 * @template T
 * @param {T[]} fitting
 */
function onlyOne(fitting) {
  if (fitting.length > 1) throw new TwoReadings("It has the members of more than one provider’s API.");
  return fitting.at(0);
}

/**
 * @param {string} text
 * @returns {Conversation | null} null unless it is a conversation
 * @throws {TwoReadings}
 */
export function readRequest(text) {
  const body = parse(text);
  const api = isObject(body) && onlyOne([chat, responses, gemini].filter((each) => each.isRequest(body)));
  if (!api) return null;
  const request = api.readRequest(body);
  matchResults(request.turns);
  return request;
}

/**
 * @param {string} text JSON, or a stream
 * @returns {Answer | null} null unless it is a model's answer or an error
 * @throws {TwoReadings}
 */
export function readAnswer(text) {
  const body = parse(text);
  // Gemini streams a list, unless it is asked for events.
  const answer = isObject(body) ? readWhole(body) : readStream(Array.isArray(body) ? body : readEvents(text));
  if (answer) matchResults(answer.turns);
  return answer;
}

/** @type {(body: Json) => Answer | null} */
function readWhole({ error, ...body }) {
  const api = onlyOne(answering.filter((each) => each.isAnswer(body)));
  if (isEmpty(error)) return api?.readAnswer(body) ?? null;
  return { ...(api?.readAnswer(body) ?? { turns: [], rest: leftOver(body) }), error };
}

/** @type {(all: Json[]) => Answer | null} */
function readStream(all) {
  const events = all.filter((event) => event !== null);
  const isError = (/** @type {Json} */ event) => event.type === "error" || !isEmpty(event.error || null);
  const api = onlyOne(answering.filter((each) => events.some((event) => isObject(event) && each.isEvent(event))));
  if (!api) return events.length === 1 && isError(events[0]) ? readWhole(events[0]) : null;

  // A client stops reading at the last event or an error, so what follows was no part of the answer that it had.
  const end = events.findIndex((event) => event === done || api.isLast(event) || isError(event)) + 1 || events.length;
  const failure = events.slice(0, end).find((event) => isError(event) && !api.isEvent(event));
  const read = events.slice(0, end).filter((event) => event !== failure);
  const { whole, finished, unread } = api.join(read.length > 0 ? read : [done]);
  const { error, ...body } = whole;
  if (failure && !isEmpty(error)) unread.push({ error });
  const after = events.slice(end).filter((event) => event !== done);
  const distinct = [...new Map(unread.map((value) => [JSON.stringify(value), value])).values()];
  return {
    ...api.readAnswer(body),
    error: failure ?? error ?? undefined,
    stream: { finished, unread: distinct, after },
  };
}
